"""Determinization: draws full states that agree with everything that one seat has been sent."""

from typing import Any

from bots.sdk.turn import Turn
from engine import Chance, Seen, State
from engine.catalog import parse_board
from engine.errors import BadInput
from engine.state import can_imagine


class Determinizer:
    """The states that a match may be in at a turn, as far as the turn's seat knows."""

    def __init__(self, turn: Turn) -> None:
        seat = turn.seat
        self.board = parse_board(seat.board_today)
        if not can_imagine(self.board.game.state):
            raise BadInput(
                f"imagine() does not work in {seat.game}, because the game does not define "
                "State.imagine(). Simulation and play() work without it."
            )
        # The bytes are decoded again, because the SDK may have made its own classes from the
        # referee's schema, and because a bot may have changed the messages that it was given.
        decode = self.board.game.decode
        self._seen = Seen(
            self.board,
            seat.number,
            decode("Setup", seat._start.setup),
            [decode("Event", event) for event in turn._history()],
            decode("View", turn._encoded_view()),
        )

    def draw(self, deal: bytes) -> State[Any]:
        """One such state. Its hidden parts and all its future luck come from `deal`."""
        return self.board.game.state.imagine(self._seen, Chance(deal))

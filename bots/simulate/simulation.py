"""Steps through a match turn by turn, from its deal or from the middle."""

from secrets import token_hex
from typing import Any

from bots.sdk.turn import Result, Seat, Turn
from bots.simulate.determinize import Determinizer
from copsarena.v1.referee_pb2 import RefereeMessage
from engine import Chance, Outcome
from engine.catalog import parse_board
from engine.chance import deal_from_seed
from engine.match import Match, play_randomly
from engine.messages import SeatMessages


class Simulation:
    """A match in which you answer for every seat, given the same turns that the referee sends.

    Seats that decide at once get their turns one after another, and learn nothing from the order.
    """

    def __init__(self, board: str) -> None:
        """`board` is written as for the command line, such as `GAME:seats=3`."""
        self._board = parse_board(board)
        self._messages: list[SeatMessages] = []
        self._seats: list[Seat] = []
        self._turn: Turn | None = None
        self._results: list[Result] = []

    def reset(self, seed: str | int | None = None) -> Turn | None:
        """Starts a match and returns its first turn, or None if it ended with no decision.

        A seed gives the deal of `arena match --seed`. Without one, the deal is new each time.
        """
        deal = deal_from_seed(token_hex(16) if seed is None else seed)
        self._begin(Match(self._board, deal), deal)
        return self._next_turn()

    def step(self, answer: Any) -> Turn | None:
        """Plays what a bot's `decide` would return, and returns the next turn or None.

        An illegal answer raises ValueError and changes nothing.
        """
        turn = self._turn
        if turn is None:
            raise RuntimeError("No turn is waiting for an answer. Start a match with reset().")
        self._messages[turn.seat.number].answer(turn._encode(answer))
        return self._next_turn()

    def play_out(self) -> Outcome:
        """Finishes the match with random play in every seat, much faster than `step` could."""
        outcome = play_randomly(self._match, Chance(self._deal)).state.outcome
        assert outcome is not None
        self._turn = None
        return outcome

    def reveal(self) -> Any:
        """The game's View with nothing hidden."""
        view = self._match.state.view(None)
        return view.FromString(view.SerializeToString())  # A copy, as the game may reuse its own.

    @property
    def turn(self) -> Turn | None:
        """The turn that `step` answers. None once the match is over."""
        return self._turn

    @property
    def seats(self) -> list[Seat]:
        """Each seat of the match, as its bot would have it."""
        return self._seats.copy()

    @property
    def outcome(self) -> Outcome | None:
        """How the match ended. None until the end."""
        return self._match.state.outcome if self._messages else None

    @property
    def results(self) -> list[Result]:
        """What each seat's bot would be given at the end. Empty until then."""
        outcome = self.outcome
        if outcome is not None and not self._results:
            message = RefereeMessage()
            for messages in self._messages:
                messages.add_end(message, 0, outcome)
            self._results = list(map(Result, self._seats, message.ended))
        return self._results.copy()

    @property
    def _match(self) -> Match:
        if not self._messages:
            raise RuntimeError("There is no match yet. Start one with reset().")
        return self._messages[0].match

    def _begin(self, match: Match, deal: bytes) -> None:
        self._deal = deal
        self._messages = [SeatMessages(match, seat) for seat in range(self._board.seats)]
        message = RefereeMessage()
        for messages in self._messages:
            messages.add_start(message, 0, with_schema=False)
        self._seats = list(map(Seat, message.started))
        self._results = []

    def _next_turn(self) -> Turn | None:
        self._turn = None
        for seat in self._messages[0].match.waiting:
            message = RefereeMessage()
            self._messages[seat].add_decision(message, 0, 0)
            self._turn = Turn(self._seats[seat], message.decisions[0])
            break
        return self._turn

    def _resume(self, turn: Turn) -> None:
        """Makes `turn` the first turn of an imagined match, with its seat's history."""
        number, message = turn.seat.number, RefereeMessage()
        self._messages[number].add_decision(message, 0, 0)
        (decision,) = message.decisions
        decision.events[:] = turn._decision.events
        seat = self._seats[number]
        seat._history = turn.seat._history[: turn._known - len(decision.events)]
        self._turn = Turn(seat, decision)


def imagine(turn: Turn, seed: str | int | None = None) -> Simulation:
    """A match positioned at `turn`, which agrees with everything that its seat has been sent.

    What the seat can't know, and all future luck, is drawn from `seed`: one seed gives one world.
    Without a seed each call draws another from `turn.random`, so the bot stays reproducible.
    """
    deal = deal_from_seed(f"imagined/{turn.random.getrandbits(64) if seed is None else seed}")
    determinizer = Determinizer(turn)
    simulation = Simulation(turn.seat.board)
    simulation._begin(Match(determinizer.board, deal, determinizer.draw(deal)), deal)
    simulation._resume(turn)
    return simulation

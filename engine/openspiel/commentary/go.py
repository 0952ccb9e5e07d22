"""Go in words."""

from collections.abc import Sequence
from typing import Any

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.openspiel.commentary.base import COLOURS, Commentary, winner_of


class Go(Commentary):
    script = "go.js"

    def sentence(self, move: OpenSpiel.Move) -> str:
        return f"{COLOURS[move.seat]}: {'pass' if _is_pass(move) else move.name[2:].upper()}"

    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        winner, limit = winner_of(spiel_state), spiel_state.get_game().max_game_length()
        # OpenSpiel takes a point from Black for each handicap stone. A handicap of 1 has none.
        handicap = self.parameters["handicap"]
        komi = self.parameters["komi"] + (handicap if handicap > 1 else 0)
        lead = abs(self._area_lead(spiel_state) - komi)
        have_passed = all(map(_is_pass, moves[-2:]))
        if winner is None and (lead or not (have_passed or len(moves) >= limit)):
            return "It is a draw, because the last move repeated an earlier position."
        cause = "Both players passed." if have_passed else f"The limit of {limit} moves is reached."
        result = "it is a draw" if winner is None else f"{COLOURS[winner]} wins by {lead:g}"
        return f"{cause} By area, with a komi of {komi:g}, {result}."

    def _area_lead(self, spiel_state: Any) -> int:
        """Black's. Every stone on the board counts as alive."""
        from sgfmill import boards  # Playing a match does not need it.

        board = boards.Board(self.parameters["board_size"])
        board.apply_setup(stones(spiel_state, "X"), stones(spiel_state, "O"), [])
        return int(board.area_score())


def stones(spiel_state: Any, mark: str) -> list[tuple[int, int]]:
    """The row and column of each X (black) or O (white) in OpenSpiel's drawing of the board."""
    lines = map(str.split, str(spiel_state).splitlines())
    rows = (words for words in lines if len(words) == 2 and words[0].isdecimal())
    return [
        (int(number) - 1, column)
        for number, points in rows
        for column, point in enumerate(points)
        if point == mark
    ]


def _is_pass(move: OpenSpiel.Move) -> bool:
    return move.name.endswith("PASS")

"""The rules of Connect Four, with each colour's discs held as the bits of one number."""

from collections.abc import Sequence
from typing import Self

from connect_four.connect_four_pb2 import ConnectFour
from engine import Board, Chance, Outcome, Question, Seen, State

COLOURS = ("red", "yellow")
COLUMNS, ROWS = 7, 6
STRIDE = ROWS + 1  # The empty bit above each column keeps a line from running on into the next.
DIRECTIONS = (1, STRIDE, STRIDE - 1, STRIDE + 1)  # Up, across, and the two diagonals.

SETUP = ConnectFour.Setup(columns=COLUMNS, rows=ROWS)
DROPS = [[ConnectFour.Event(seat=seat, column=c) for c in range(COLUMNS)] for seat in (0, 1)]


def cell(column: int, row: int) -> int:
    return 1 << (STRIDE * column + row)


def has_four(discs: int) -> bool:
    for step in DIRECTIONS:
        pairs = discs & (discs >> step)
        if pairs & (pairs >> 2 * step):
            return True
    return False


class Grid(State[int]):
    """A move is the number of a column."""

    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.discs = [0, 0]
        self.heights = [0] * COLUMNS
        self.open_columns = tuple(range(COLUMNS))
        self.turns = 0

    def role(self, seat: int) -> str:
        return COLOURS[seat]

    def setup(self, seat: int) -> ConnectFour.Setup:
        return SETUP

    def view(self, seat: int | None) -> ConnectFour.View:
        return ConnectFour.View(red=self.discs[0], yellow=self.discs[1])

    def ask(self) -> list[Question[int]]:
        return [Question(self.turns % 2, self.open_columns)]

    def play(self, answers: Sequence[Sequence[int]]) -> None:
        seat, column = self.turns % 2, answers[0][0]
        self.turns += 1
        self.discs[seat] |= cell(column, self.heights[column])
        self.heights[column] += 1
        if self.heights[column] == ROWS:
            self.open_columns = tuple(each for each in self.open_columns if each != column)
        self.tell(DROPS[seat][column])
        if has_four(self.discs[seat]):
            self.outcome = Outcome(COLOURS, (1, 2) if seat == 0 else (2, 1), self.turns)
        elif not self.open_columns:
            self.outcome = Outcome(COLOURS, (1, 1), self.turns)

    @staticmethod
    def action(move: int) -> ConnectFour.Action:
        return ConnectFour.Action(column=move)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        """Nothing is hidden, so there is one state to imagine: the one that the events lead to."""
        grid = cls(seen.board, chance)
        for event in seen.events:
            grid.play([[event.column]])
        return grid

"""What decides a match besides its rules: a resignation, a forfeit or an adjudication."""

from enum import IntEnum
from typing import NamedTuple

_SEATS = 256
FIRST_CODE = 0x10F000
"""In a replay, a choice from this number on is a ruling. No option has such an index."""


class Ground(IntEnum):
    RESIGNED = 0
    FORFEITED = 1
    """Only under a clock. Otherwise random play finishes the match after a fault."""
    JUDGED_LOST = 2
    JUDGED_DRAWN = 3


class Ruling(NamedTuple):
    ground: Ground
    seat: int = 0
    """The seat that loses by it, if one does."""

    @property
    def code(self) -> int:
        return FIRST_CODE + self.ground * _SEATS + self.seat

    @staticmethod
    def of(code: int) -> "Ruling":
        """Raises ValueError if no ruling has this code."""
        ground, seat = divmod(code - FIRST_CODE, _SEATS)
        return Ruling(Ground(ground), seat)

    def describe(self, name: str) -> str:
        """A sentence, in which the seat is called `name`."""
        return {
            Ground.RESIGNED: f"{name} resigned.",
            Ground.FORFEITED: f"{name} forfeited.",
            Ground.JUDGED_LOST: f"Adjudicated: both bots judged that {name} is lost.",
            Ground.JUDGED_DRAWN: "Adjudicated: both bots judged that it is a draw.",
        }[self.ground]

"""The clocks and evaluations that are written down beside a match's moves, and adjudication."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.rulings import Ground, Ruling

_MATE = 1 << 31
"""More than any score."""


class Evaluation(NamedTuple):
    """The fields of an Evaluation in referee.proto."""

    score: int
    mate: int = 0
    depth: int = 0

    @property
    def value(self) -> int:
        if self.mate:
            return _MATE if self.mate > 0 else -_MATE
        return self.score


@dataclass
class Scoresheet:
    """Each table is by seat, and then by the seat's own decisions, counted from 0."""

    clocks: defaultdict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """The milliseconds that the seat had left after the decision."""
    evaluations: defaultdict[int, dict[int, Evaluation]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def pack(self) -> str:
        tables: dict[str, Mapping[int, Mapping[int, object]]]
        tables = {"clocks": self.clocks, "evaluations": self.evaluations}
        lists = {
            name: {seat: [*map(own.get, range(max(own) + 1))] for seat, own in table.items() if own}
            for name, table in tables.items()
        }
        return json.dumps(lists, separators=(",", ":"), sort_keys=True)

    @staticmethod
    def unpack(text: str) -> "Scoresheet":
        sheet, lists = Scoresheet(), json.loads(text)
        for seat, own in lists["clocks"].items():
            sheet.clocks[int(seat)] = {n: left for n, left in enumerate(own) if left is not None}
        for seat, own in lists["evaluations"].items():
            sheet.evaluations[int(seat)] = {n: Evaluation(*one) for n, one in enumerate(own) if one}
        return sheet


@dataclass(frozen=True)
class Adjudication:
    """Ends a match of two seats once their own evaluations agree on its result."""

    win: int | None = None
    """One seat's scores are at least this, and the other's at most its negative."""
    draw: int | None = None
    """The scores of both are at most this far from 0."""
    moves: int = 4
    """The decisions in a row, of each seat, that must show it."""
    after: int = 30
    """The decisions that each seat must have made before a draw."""

    def __str__(self) -> str:
        return ",".join(f"{key}={value}" for key, value in vars(self).items() if value is not None)

    def ruling(self, sheet: Scoresheet, made: Sequence[int]) -> Ruling | None:
        """`made` is how many decisions each seat has made so far."""
        recent = []
        for seat, count in enumerate(made):
            own = [*map(sheet.evaluations[seat].get, range(count - self.moves, count))]
            if None in own:
                return None
            recent.append([evaluation.value for evaluation in own if evaluation])
        for loser, winner in (0, 1), (1, 0):
            if self.win is not None and min(*recent[winner], -max(recent[loser])) >= self.win:
                return Ruling(Ground.JUDGED_LOST, loser)
        widest = max(abs(value) for own in recent for value in own)
        if self.draw is not None and min(made) >= self.after and widest <= self.draw:
            return Ruling(Ground.JUDGED_DRAWN)
        return None

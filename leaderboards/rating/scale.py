"""The scales that bots are ranked on: Elo, where 400 points are odds of 10 to 1, and scores.

Schedules and their settings work in Elo on every board. A score is converted to the Elo difference
that would take as many matches to detect.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist
from typing import ClassVar, NamedTuple, Self

import numpy as np

from leaderboards.rating.results import Floats

ELO = 400 / math.log(10)
"""Elo points in one unit of log-odds."""
MEAN = 1500.0
Z95 = NormalDist().inv_cdf(0.975)
"""Standard deviations from the middle of a 95% interval to its end."""


class Bound(StrEnum):
    """The results limit a rating on one side only."""

    LOWER = "lower"
    """A perfect score: only the interval's low end comes from the results."""
    UPPER = "upper"
    """A zero score: only its high end does."""


class Rating(NamedTuple):
    """A bot's place on a scale."""

    value: float
    margin: float
    """Half of its 95% interval."""
    bound: Bound | None = None


@dataclass(frozen=True)
class Scale:
    """The Elo scale."""

    measure: ClassVar[str] = "wins"
    title: ClassVar[str] = "Elo"
    per_elo: float = 1.0
    """The difference on this scale that counts as one point of Elo."""
    decimals: int = 0

    def format(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}z.{self.decimals}f}"

    def information(self, lead: Floats, variance: Floats) -> Floats:
        """Returns what one match between two bots adds to the precision of their gap, in Elo."""
        # A lopsided match tells little, but a gap that is in doubt may be smaller than it looks.
        odds = lead / np.sqrt(ELO**2 + math.pi / 8 * variance)
        return 1 / (2 * ELO * np.cosh(odds / 2)) ** 2


class ScoreScale(Scale):
    """The scale of a game's own scores."""

    measure = "score"
    title = "Score"

    @classmethod
    def for_spread(cls, sd: float, decimals: int) -> Self:
        """`sd` is the standard deviation of a seat's score."""
        # With scores of 1 and -1, whose deviation is 1, a small lead of e Elo scores e / (2 ELO).
        return cls((sd or 1) / (2 * ELO), decimals)

    def information(self, lead: Floats, variance: Floats) -> Floats:
        """A score tells as much in a lopsided match as in an even one."""
        return super().information(np.zeros_like(lead), variance)


ELO_SCALE = Scale()


def expected_score(lead: float) -> float:
    return 1 / (1 + math.exp(-lead / ELO))

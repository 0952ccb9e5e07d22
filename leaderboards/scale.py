"""The Elo scale, on which 400 points are odds of 10 to 1."""

import math
from enum import StrEnum
from statistics import NormalDist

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


def expected_score(lead: float) -> float:
    return 1 / (1 + math.exp(-lead / ELO))

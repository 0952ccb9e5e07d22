"""Decide between two bots as early as the evidence allows, by the generalised SPRT."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from scipy.optimize import brentq

from leaderboards.scale import ELO, Z95, Bound, expected_score

# Scores not yet seen are given a trace of weight, so that no hypothesis is ever impossible.
_UNSEEN = dict.fromkeys((0.0, 0.25, 0.5, 0.75, 1.0), 0.001)
_EDGE = 1e-12
_MAX_ELO = 2000


class Verdict(Enum):
    ELO0 = auto()
    """The results favour a difference of `elo0` or less over one of `elo1`."""
    ELO1 = auto()
    """They favour `elo1` or more."""


@dataclass(frozen=True)
class Estimate:
    """The difference in Elo, with its 95% interval."""

    elo: float
    low: float
    high: float
    bound: Bound | None
    """Set for a perfect or a zero score, where only one end of the interval means anything."""


class SPRT:
    """Feed it group scores in the order scheduled, until it has a verdict.

    A group scores (1 + the new bot's mean result − the old one's) / 2, from 0 to 1.
    """

    def __init__(self, elo0: float, elo1: float, error_rate: float = 0.05) -> None:
        if not -_MAX_ELO <= elo0 < elo1 <= _MAX_ELO:
            raise ValueError(f"elo0 must be less than elo1, and both within ±{_MAX_ELO}.")
        if not 0 < error_rate < 0.5:
            raise ValueError("The error rate must be between 0 and 0.5.")
        self.elo0, self.elo1 = elo0, elo1
        upper = math.log((1 - error_rate) / error_rate)
        self.bounds = (-upper, upper)
        self.llr = 0.0
        """The log-likelihood ratio of `elo1` to `elo0`."""
        self.verdict: Verdict | None = None
        """Set when the ratio first reaches a bound. Later scores don't change it."""
        self._counts = Counter[float]()

    @property
    def groups(self) -> int:
        return self._counts.total()

    def add(self, score: float, count: int = 1) -> Verdict | None:
        # Rounding lets scores that differ only by the order of a sum share a count.
        score = round(score, 9)
        if not 0 <= score <= 1:
            raise ValueError(f"A group's score must be from 0 to 1, not {score}.")
        if count:
            self._counts[score] += count
            null, alternative = expected_score(self.elo0), expected_score(self.elo1)
            self.llr = self._log_likelihood(alternative) - self._log_likelihood(null)
        if self.verdict is None and abs(self.llr) >= self.bounds[1]:
            self.verdict = Verdict.ELO1 if self.llr > 0 else Verdict.ELO0
        return self.verdict

    def estimate(self) -> Estimate | None:
        """None before any score. Stopping at a verdict biases it a little towards that verdict.

        The interval holds the differences that the same likelihood doesn't reject, so it has a
        width even when every group scored alike.
        """
        if not self._counts:
            return None
        weights = self._weights()
        mean = sum(score * n for score, n in weights) / sum(n for _, n in weights)

        def slack(score: float) -> float:
            return self._log_likelihood(score) + Z95**2 / 2

        low, high = (
            brentq(slack, mean, end) if slack(end) < 0 else end for end in (_EDGE, 1 - _EDGE)
        )
        only = next(iter(self._counts)) if len(self._counts) == 1 else None
        bound = Bound.LOWER if only == 1 else Bound.UPPER if only == 0 else None
        return Estimate(_elo(mean), _elo(low), _elo(high), bound)

    def _weights(self) -> list[tuple[float, float]]:
        return sorted({**_UNSEEN, **self._counts}.items())

    def _log_likelihood(self, mean: float) -> float:
        """Of the likeliest distribution of scores with this mean, against the one seen."""
        gaps = [(score - mean, n) for score, n in self._weights()]

        def slope(tilt: float) -> float:
            return sum(n * gap / (1 + tilt * gap) for gap, n in gaps)

        tilt = brentq(slope, -(1 - _EDGE) / (1 - mean), (1 - _EDGE) / mean, maxiter=500)
        return -sum(n * math.log1p(tilt * gap) for gap, n in gaps)


def _elo(score: float) -> float:
    return ELO * math.log(score / (1 - score))

"""Decides between two bots as early as the evidence allows, with the generalised SPRT."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import fmean

import numpy as np
from scipy.optimize import brentq

from leaderboards.rating.repeats import Repeats
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import ELO, Z95, Bound, expected_score

# Results that have not been seen get a tiny weight, so that no hypothesis is ever impossible.
_UNSEEN = dict.fromkeys((0.0, 0.25, 0.5, 0.75, 1.0), 0.001)
_EDGE = 1e-12
_MAX_ELO = 2000
_MAX_SURPRISE = 30
"""The largest unseen lead that a test by score allows for, in standard deviations of a score."""


class Verdict(Enum):
    ELO0 = auto()
    """The results favour a difference of `elo0` or less over one of `elo1`."""
    ELO1 = auto()
    """The results favour a difference of `elo1` or more."""


@dataclass(frozen=True)
class Estimate:
    """The new bot's lead in the test's `unit`, with its 95% interval."""

    value: float
    low: float
    high: float
    bound: Bound | None
    """It is set if one bot won every match. Then only one end of the interval means anything."""


class SPRT:
    """The test for a board that is ranked by wins. Add groups in their order until it decides.

    A group's result is (1 + the new bot's mean result − the old one's) / 2, from 0 to 1.
    """

    unit = "Elo"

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
        """It is set when the ratio first reaches a bound. Later groups don't change it."""
        self.repeats = Repeats()
        """Set it before adding a group. It weights that group, and all the earlier ones."""
        self._counts = Counter[float]()
        self._faults = Counter[float]()
        """Counts those of the groups that had a fault."""

    @property
    def groups(self) -> int:
        return self._counts.total()

    def add_group(
        self, new: Sequence[float], old: Sequence[float], *, has_fault: bool = False
    ) -> Verdict | None:
        """Takes the results of the seats that each bot had in one group."""
        return self.add((1 + fmean(new) - fmean(old)) / 2, has_fault=has_fault)

    def add(self, result: float, count: int = 1, *, has_fault: bool = False) -> Verdict | None:
        # After rounding, results that differ only by the order of a sum share a count.
        result = round(result, 9)
        if not 0 <= result <= 1:
            raise ValueError(f"A group's result must be from 0 to 1, not {result}.")
        return self._count(result, count, has_fault)

    def lead_at(self, elo: float) -> float:
        """Returns the lead, in the test's `unit`, that a hypothesis stands for."""
        return elo

    def format(self, lead: float) -> str:
        return f"{lead:+z.0f}"

    def estimate(self) -> Estimate | None:
        """Returns None before any group. Stopping at a verdict biases it a little that way.

        The interval holds the differences that the same likelihood doesn't reject, so it has a
        width even when every group had the same result.
        """
        if not self._counts:
            return None
        results, weights = self._distribution()
        mean = float(np.average(results, weights=weights))

        def slack(result: float) -> float:
            return _log_likelihood(results, weights, result) + Z95**2 / 2

        ends = results.min() + _EDGE, results.max() - _EDGE
        low, high = (brentq(slack, mean, end) if slack(end) < 0 else end for end in ends)
        return Estimate(self._lead(mean), self._lead(low), self._lead(high), self._bound())

    def _count(self, key: float, count: int, has_fault: bool) -> Verdict | None:
        if count:
            self._counts[key] += count
            self._faults[key] += count * has_fault
            self.llr = self._ratio(expected_score(self.elo0), expected_score(self.elo1))
        if self.verdict is None and abs(self.llr) >= self.bounds[1]:
            self.verdict = Verdict.ELO1 if self.llr > 0 else Verdict.ELO0
        return self.verdict

    def _ratio(self, null: float, alternative: float) -> float:
        """Returns the log-likelihood ratio of two mean results."""
        seen = self._distribution()
        return _log_likelihood(*seen, alternative) - _log_likelihood(*seen, null)

    def _weighted(self) -> dict[float, float]:
        weight = self.repeats.weight
        extra = self.repeats.fault_weight - weight
        return {key: weight * n + extra * self._faults[key] for key, n in self._counts.items()}

    def _distribution(self) -> tuple[Floats, Floats]:
        """Returns the possible results of a group, and how often each was seen."""
        results, weights = np.array(sorted({**_UNSEEN, **self._weighted()}.items())).T
        return results, weights

    def _lead(self, result: float) -> float:
        return ELO * math.log(result / (1 - result))

    def _bound(self) -> Bound | None:
        seen = set(self._counts)
        return Bound.LOWER if seen == {1} else Bound.UPPER if seen == {0} else None


class ScoreSPRT(SPRT):
    """The test for a board that is ranked by score.

    Scores are scaled to the standard deviation of a win or a loss, so the hypotheses can stay in
    Elo. If the only scores are 1 and -1, this is the same test as the one for wins.
    """

    unit = "points"

    def __init__(self, elo0: float, elo1: float, lowest_possible: float) -> None:
        super().__init__(elo0, elo1)
        self._lowest_possible = lowest_possible
        self._seats, self._mean, self._squares = 0, 0.0, 0.0
        self._lowest, self._highest = math.inf, -math.inf
        self._spreads = defaultdict[float, float](float)
        """For each lead, the sum over its groups of a score's mean squared deviation."""

    def add_group(
        self, new: Sequence[float], old: Sequence[float], *, has_fault: bool = False
    ) -> Verdict | None:
        for score in (*new, *old):  # Welford's method keeps the variance accurate.
            self._seats += 1
            distance = score - self._mean
            self._mean += distance / self._seats
            self._squares += distance * (score - self._mean)
            self._lowest, self._highest = min(self._lowest, score), max(self._highest, score)
        # With three digits there are few different leads, so each step stays quick.
        lead = float(f"{fmean(new) - fmean(old):.3g}")
        self._spreads[lead] += fmean((score - self._mean) ** 2 for score in (*new, *old))
        return self._count(lead, 1, has_fault)

    def lead_at(self, elo: float) -> float:
        return self._lead(expected_score(elo))

    def format(self, lead: float) -> str:
        decimals = max(2 - math.floor(math.log10(self._sd())), 0)
        return f"{lead:+z.{decimals + 1}f}"

    def _sd(self) -> float:
        return math.sqrt(self._squares / max(self._seats, 1)) or 1.0

    def _ratio(self, null: float, alternative: float) -> float:
        # A hypothesis is a lead in standard deviations, and those are estimated too. One large
        # loss both lowers the mean and raises the deviation. So each result is corrected, to first
        # order, for what it adds to the deviation. Otherwise that loss would count twice.
        seen = self._weighted()
        spreads = np.array([self._spreads[lead] / self._counts[lead] for lead in seen])
        added = (spreads / self._sd() ** 2 - 1) / 2
        results, weights = self._as_results(seen)
        # The unseen results stay as they are, so that every hypothesis remains possible.
        unseen, tiny = self._as_results(self._unseen())
        weights = np.append(weights, tiny)

        def support(mean: float) -> float:
            return _log_likelihood(np.append(results - (mean - 0.5) * added, unseen), weights, mean)

        return support(alternative) - support(null)

    def _distribution(self) -> tuple[Floats, Floats]:
        return self._as_results({**self._unseen(), **self._weighted()})

    def _unseen(self) -> dict[float, float]:
        # Either bot might yet get the lowest possible score while the other gets the highest one
        # seen. Allowing for that keeps a bot with small gains and rare losses from passing early.
        possible = min(self._highest - self._lowest_possible, _MAX_SURPRISE * self._sd())
        largest = max(possible, self._highest - self._lowest, 2 * self._sd())
        return {largest * (2 * result - 1): weight for result, weight in _UNSEEN.items()}

    def _as_results(self, counts: dict[float, float]) -> tuple[Floats, Floats]:
        leads, weights = (np.fromiter(column, np.float64) for column in (counts, counts.values()))
        return 0.5 + leads / (4 * self._sd()), weights

    def _lead(self, result: float) -> float:
        return float(4 * self._sd() * (result - 0.5))

    def _bound(self) -> None:
        return None


def _log_likelihood(results: Floats, weights: Floats, mean: float) -> float:
    """Compares the likeliest distribution that has this mean with the one that was seen."""
    gaps = results - mean
    weighted = weights * gaps

    def slope(tilt: float) -> float:
        return float(weighted @ (1 / (1 + tilt * gaps)))

    tilt = brentq(slope, -(1 - _EDGE) / gaps.max(), -(1 - _EDGE) / gaps.min(), maxiter=500)
    return -float(weights @ np.log1p(tilt * gaps))

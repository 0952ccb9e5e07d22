"""Turns ratings into ranks and points, and says how sure those are."""

from collections.abc import Collection, Sequence
from enum import StrEnum

import numpy as np
from scipy.special import ndtr

from leaderboards.results import Floats
from leaderboards.scale import Z95
from leaderboards.standings import Leaderboard

DRAWS = 2000
"""How many possible outcomes are drawn to find a range of ranks."""
_ROUNDING = 1e-4
"""Figures that differ by less than this are equal."""


class BaselineResult(StrEnum):
    """Whether a bot is stronger than a baseline, by the 95% interval of their difference."""

    YES = "yes"
    NO = "no"
    UNCLEAR = "not yet clear"


class Comparison:
    """Compares some of the rated bots of a board. Its arrays are in the order of `names`.

    Bots of one version have the same files, so any gap between them is luck. They get the mean of
    their ratings, and every figure is exactly the same for each of them.
    """

    def __init__(self, board: Leaderboard, names: Collection[str]) -> None:
        rated = [row for row in board.rows if row.rating]
        rows = [index for index, row in enumerate(rated) if row.bot in names]
        self.names = [rated[index].bot for index in rows]
        identities = [f"{rated[index].pool} {rated[index].version or index}" for index in rows]
        _, first, self._version = np.unique(identities, return_index=True, return_inverse=True)
        self._copies = np.bincount(self._version)
        mean = np.equal.outer(range(len(first)), self._version) / self._copies[:, None]

        strengths = board.strengths()
        self._strength = mean @ np.array([strengths[name] for name in self.names])
        self._covariance = mean @ board.covariance[np.ix_(rows, rows)] @ mean.T
        squares = mean @ board.gap_sd[np.ix_(rows, rows)] ** 2 @ mean.T
        variance = squares - np.add.outer(squares.diagonal(), squares.diagonal()) / 2
        lead = np.subtract.outer(self._strength, self._strength)
        pool = np.array([rated[rows[index]].pool for index in first])
        # This is each version's lead over each other one, in standard deviations.
        self._z = np.equal.outer(pool, pool) * lead / np.sqrt(np.maximum(variance, _ROUNDING))

    def expected_ranks(self) -> Floats:
        """A bot's rank is 1, plus the chance that each other bot is stronger."""
        # The sum includes the bot itself, with a chance of one half.
        ranks: Floats = 0.5 + ndtr(-self._z) @ self._copies
        return ranks[self._version]

    def possible_ranks(self, random: np.random.Generator) -> Floats:
        """Draws ratings that the results allow, and returns a row of ranks for each draw."""
        # Unlike other roots of the covariance, the symmetric one is the same on every machine.
        values, vectors = np.linalg.eigh(self._covariance)
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        drawn = self._strength + random.standard_normal((DRAWS, len(root))) @ root
        best, worst = _rank_limits(drawn[:, self._version])
        return (best + worst) / 2

    def beats(self, name: str, baseline: str) -> BaselineResult:
        z = self._z[tuple(self._version[self.names.index(bot)] for bot in (name, baseline))]
        if abs(z) <= Z95:
            return BaselineResult.UNCLEAR
        return BaselineResult.YES if z > 0 else BaselineResult.NO


def rank_ranges(possible_points: Floats) -> list[tuple[int, int]]:
    """The best and the worst rank of each column, in the middle 95% of the rows of points."""
    best, worst = _rank_limits(possible_points)
    low = np.quantile(best, 0.025, axis=0, method="nearest").astype(int)
    high = np.quantile(worst, 0.975, axis=0, method="nearest").astype(int)
    return list(zip(low.tolist(), high.tolist(), strict=True))


def shared_ranks(values: Sequence[float]) -> list[int]:
    """The highest value has rank 1, and equal values share the best of their ranks."""
    return [int(rank) for rank in _rank_limits(np.array([values]))[0][0]]


def _rank_limits(values: Floats) -> tuple[Floats, Floats]:
    """The rank of each value in its row, if it wins all its ties and if it loses them."""
    best, worst = np.empty(values.shape), np.empty(values.shape)
    for index, (row, ordered) in enumerate(zip(-values, np.sort(-values), strict=True)):
        best[index] = 1 + ordered.searchsorted(row - _ROUNDING)
        worst[index] = ordered.searchsorted(row + _ROUNDING)
    return best, worst

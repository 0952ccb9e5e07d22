"""Turns ratings into ranks and points, and says how sure those are."""

from collections.abc import Collection, Mapping
from enum import StrEnum

import numpy as np
from scipy.special import ndtr

from leaderboards.rating.leaderboard import Leaderboard
from leaderboards.rating.matrices import sparse
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import Z95
from leaderboards.rating.standings import DRAWS

_ROUNDING = 1e-4
"""Figures that differ by less than this are equal."""
_BEHIND_ALL = 1e8
"""More Elo than any gap or margin on a board."""


class BaselineResult(StrEnum):
    """Whether a bot is stronger than a baseline, by the 95% interval of their difference."""

    YES = "yes"
    NO = "no"
    UNCLEAR = "not yet clear"


def strengths_for_ranks(board: Leaderboard) -> dict[str, float]:
    """The rated bots' strengths, with the provisional ones behind all the others."""
    provisional = {row.bot for row in board.rows if row.provisional}
    return {
        name: strength - _BEHIND_ALL * (name in provisional)
        for name, strength in board.strengths().items()
    }


class Comparison:
    """Compares some of the rated bots of a board. `names` has them in its order.

    Bots of one version have the same files, so any gap between them is luck. They get the mean of
    their ratings, and every figure is exactly the same for each of them. A provisional bot is
    behind all those that have a rank, and no result against a baseline is clear for it.
    """

    def __init__(self, board: Leaderboard, names: Collection[str]) -> None:
        rated = [row for row in board.rows if row.rating]
        rows = [index for index, row in enumerate(rated) if row.bot in names]
        self.names = [rated[index].bot for index in rows]
        identities = [f"{rated[index].pool} {rated[index].version or index}" for index in rows]
        _, first, self._version = np.unique(identities, return_index=True, return_inverse=True)
        self._copies = np.bincount(self._version)
        shares = 1 / self._copies[self._version]
        mean = sparse(shares, self._version, np.arange(len(rows)), (len(first), len(rows)))

        strengths = board.strengths()
        self._is_provisional = mean @ np.array([not rated[row].provisional for row in rows]) == 0
        self._strength = mean @ np.array([strengths[name] for name in self.names])
        self._strength -= _BEHIND_ALL * self._is_provisional
        self._covariance = np.asarray(mean @ board.covariance[np.ix_(rows, rows)] @ mean.T)
        squares = mean @ board.gap_sd[np.ix_(rows, rows)] ** 2 @ mean.T
        variance = squares - np.add.outer(squares.diagonal(), squares.diagonal()) / 2
        lead = np.subtract.outer(self._strength, self._strength)
        pool = np.array([rated[rows[index]].pool for index in first])
        # This is each version's lead over each other one, in standard deviations.
        self._z = np.equal.outer(pool, pool) * lead / np.sqrt(np.maximum(variance, _ROUNDING))

    def strengths(self) -> dict[str, float]:
        return self._by_name(self._strength)

    def expected_ranks(self) -> dict[str, float]:
        """A bot's rank is 1, plus the chance that each other bot is stronger."""
        # The sum includes the bot itself, with a chance of one half.
        return self._by_name(0.5 + ndtr(-self._z) @ self._copies)

    def possible_ranks(self, random: np.random.Generator) -> Floats:
        """Draws ratings that the results allow, and returns a row of ranks for each draw."""
        # Unlike other roots of the covariance, the symmetric one is the same on every machine.
        values, vectors = np.linalg.eigh(self._covariance)
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        drawn = self._strength + random.standard_normal((DRAWS, len(root))) @ root
        best, worst = _rank_limits(drawn[:, self._version])
        return (best + worst) / 2

    def beats(self, name: str, baseline: str) -> BaselineResult:
        one, other = (self._version[self.names.index(bot)] for bot in (name, baseline))
        z = self._z[one, other]
        if abs(z) <= Z95 or self._is_provisional[[one, other]].any():
            return BaselineResult.UNCLEAR
        return BaselineResult.YES if z > 0 else BaselineResult.NO

    def _by_name(self, by_version: Floats) -> dict[str, float]:
        return dict(zip(self.names, by_version[self._version].tolist(), strict=True))


def rank_ranges(
    points: Mapping[str, float], luck: Mapping[str, Floats]
) -> Mapping[str, tuple[int, int]]:
    """Returns the best and the worst rank by points that the results allow each bot, at 95%.

    `luck` has each bot's gain in points in every one of the draws of `Comparison.possible_ranks`.
    """
    if not points:
        return {}
    possible = np.column_stack([value + luck[name] for name, value in points.items()])
    best, worst = _rank_limits(possible)
    low = np.quantile(best, 0.025, axis=0, method="nearest")
    high = np.quantile(worst, 0.975, axis=0, method="nearest")
    return {name: (int(low[index]), int(high[index])) for index, name in enumerate(points)}


def shared_ranks(values: Mapping[str, float]) -> dict[str, int]:
    """The highest value has rank 1, and equal values share the best of their ranks."""
    best, _ = _rank_limits(np.array([list(values.values())]))
    return dict(zip(values, map(int, best[0]), strict=True))


def _rank_limits(values: Floats) -> tuple[Floats, Floats]:
    """The rank of each value in its row, if it wins all its ties and if it loses them."""
    best, worst = np.empty(values.shape), np.empty(values.shape)
    for index, (row, ordered) in enumerate(zip(-values, np.sort(-values), strict=True)):
        best[index] = 1 + ordered.searchsorted(row - _ROUNDING)
        worst[index] = ordered.searchsorted(row + _ROUNDING)
    return best, worst

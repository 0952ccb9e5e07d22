"""Turns ratings into ranks and points, and says how sure those are."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple
from weakref import ref

import numpy as np
from scipy.special import ndtr

from leaderboards.matrices import sparse
from leaderboards.results import Floats
from leaderboards.scale import Z95
from leaderboards.standings import Leaderboard

DRAWS = 2000
"""How many possible outcomes are drawn to find a range of ranks."""
_ROUNDING = 1e-4
"""Figures that differ by less than this are equal."""

_Figures = tuple[tuple[str, float], ...]


class BaselineResult(StrEnum):
    """Whether a bot is stronger than a baseline, by the 95% interval of their difference."""

    YES = "yes"
    NO = "no"
    UNCLEAR = "not yet clear"


class Comparison:
    """Compares some of the rated bots of a board. `names` has them in its order.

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
        shares = 1 / self._copies[self._version]
        mean = sparse(shares, self._version, np.arange(len(rows)), (len(first), len(rows)))

        strengths = board.strengths()
        self._strength = mean @ np.array([strengths[name] for name in self.names])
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
        z = self._z[tuple(self._version[self.names.index(bot)] for bot in (name, baseline))]
        if abs(z) <= Z95:
            return BaselineResult.UNCLEAR
        return BaselineResult.YES if z > 0 else BaselineResult.NO

    def _by_name(self, by_version: Floats) -> dict[str, float]:
        return dict(zip(self.names, by_version[self._version].tolist(), strict=True))


class ScoredBoard(NamedTuple):
    """A board that has given points to some of its bots."""

    leaderboard: Leaderboard
    ranks: Mapping[str, float]
    """The rank for which each of them got its points."""
    step: float
    """The points between one rank and the next."""


def rank_ranges(
    points: Mapping[str, float], boards: Sequence[ScoredBoard]
) -> Mapping[str, tuple[int, int]]:
    """Returns the best and the worst rank by points that the results allow each bot, at 95%."""
    # With weak references, the cache keeps no leaderboard in memory after it has been replaced.
    keys = ((ref(board), tuple(ranks.items()), step) for board, ranks, step in boards)
    return _rank_ranges(tuple(points.items()), tuple(keys)) if points else {}


@lru_cache(maxsize=256)
def _rank_ranges(
    points: _Figures, boards: tuple[tuple[ref[Leaderboard], _Figures, float], ...]
) -> dict[str, tuple[int, int]]:
    random = np.random.default_rng(0)
    column = {name: index for index, (name, _) in enumerate(points)}
    possible = np.tile([float(value) for _, value in points], (DRAWS, 1))
    for reference, pairs, step in boards:
        board, ranks = reference(), dict(pairs)
        assert board is not None
        comparison = Comparison(board, ranks)
        gain = [ranks[name] for name in comparison.names] - comparison.possible_ranks(random)
        possible[:, [column[name] for name in comparison.names]] += step * gain
    best, worst = _rank_limits(possible)
    low = np.quantile(best, 0.025, axis=0, method="nearest")
    high = np.quantile(worst, 0.975, axis=0, method="nearest")
    return {name: (int(low[index]), int(high[index])) for name, index in column.items()}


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

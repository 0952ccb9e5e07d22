"""Choose the line-ups that will tell most about the order of a leaderboard."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import blake2b

import numpy as np
from scipy.special import ndtr

from leaderboards.fit import gap_variances
from leaderboards.leaderboard import Leaderboard
from leaderboards.results import Flags, Floats, Ints
from leaderboards.scale import ELO_SCALE, Z95

_UNKNOWN_SD = 400.0
"""The doubt about a bot with no rating, or about where a pool lies."""
_TOP = 10
"""The order at this rank matters half as much as at the very top."""
_TIE = 1e-6
"""Choices this close in worth are equal, so rounding errors don't decide between them."""


def next_round(
    board: Leaderboard | None,
    field: Sequence[str],
    size: int,
    groups: int,
    seed: bytes | str | int,
    *,
    groups_each: int = 4,
    precision: float | None = None,
) -> dict[tuple[str, ...], int]:
    """Share out `groups` among line-ups of `size` bots of the field, named as in `Row.bot`.

    Bots and pools that have not met the rest are joined to it first. Each line-up gets at least
    `groups_each`, since starting its bots has a cost, unless joining needs more line-ups than that
    leaves. The aim is the right order, above all at the top; given `precision`, it is to bring
    every margin within that. The seed only breaks ties, and should differ from round to round.
    """
    if not field or groups < 1:
        return {}
    # Every tie goes to the earliest bot in this order.
    bots = sorted(set(field), key=lambda bot: blake2b(f"{seed!r}/{bot}".encode()).digest())
    if len(bots) <= size:
        return {tuple(bots[seat % len(bots)] for seat in range(size)): groups}
    plan = _Plan(board, bots, precision)
    to_join = math.ceil((len(set(plan.pool.tolist())) - 1) / max(size - 1, 1))
    lineups = min(groups, max(groups // groups_each, to_join, 1))
    chosen = Counter[tuple[str, ...]]()
    for index in range(lineups):
        share = groups // lineups + (index < groups % lineups)
        lineup = plan.best_lineup(size)
        plan.expect(lineup, share)
        chosen[tuple(bots[bot] for bot in lineup)] += share
    return dict(chosen)


def widest_margin(board: Leaderboard, bots: Collection[str] | None = None) -> float:
    """Returns the largest 95% margin, in Elo, that more matches can narrow among these bots.

    It is infinite until they are all rated in one pool. A bot with a perfect or a zero score may
    keep it for ever, so once it is told apart from its neighbours the others are measured alone.
    """
    rows = {index: row for index, row in enumerate(board.rows) if bots is None or row.bot in bots}
    if not rows or any(row.pool != 1 for row in rows.values()):
        return math.inf
    tiers = Counter(row.tier for row in rows.values())
    unsettled = [
        index
        for index, row in rows.items()
        if not (row.rating and row.rating.bound) or tiers[row.tier] > 1
    ]
    if len(unsettled) == len(rows):
        # Margins are taken about the mean, since a weak anchor would add its own to all others.
        return Z95 * math.sqrt(max(np.max(board.covariance.diagonal()[unsettled]), 0))
    if not unsettled:
        return 0.0
    gaps = board.gap_sd[unsettled][:, unsettled] ** 2
    return Z95 * math.sqrt(max(np.max(gaps.mean(axis=1)) - gaps.mean() / 2, 0))


class _Plan:
    """The ratings, with the covariance that they will have once the chosen line-ups have played."""

    def __init__(self, board: Leaderboard | None, bots: list[str], precision: float | None) -> None:
        elo, self.covariance, self.pool = _beliefs(board, bots)
        lead = np.subtract.outer(elo, elo)
        variance = gap_variances(self.covariance)
        self.information = (board.scale if board else ELO_SCALE).information(lead, variance)
        stakes = _stakes(lead, variance) if precision is None else _excess(variance, precision)
        self.loss = np.diag(stakes.sum(axis=1)) - stakes
        """The aim is to shrink trace(loss @ covariance): the gaps' variances, by their stakes."""

    def best_lineup(self, size: int) -> list[int]:
        gain = gap_variances(self.covariance @ self.loss @ self.covariance)
        worth = gain / (1 / self.information + gap_variances(self.covariance))
        bots = len(worth)
        apart = np.not_equal.outer(self.pool, self.pool)
        pairs = apart if apart.any() else ~np.eye(bots, dtype=np.bool_)
        lineup = list(divmod(_best(worth.ravel(), pairs.ravel()), bots))
        while len(lineup) < size:
            allowed = np.logical_and.reduce(apart[lineup])
            if not allowed.any():
                allowed = ~np.isin(np.arange(bots), lineup)
            lineup.append(_best(worth[lineup].sum(axis=0), allowed))
        return sorted(lineup[:size])

    def expect(self, lineup: list[int], groups: int) -> None:
        """Take in the evidence that these groups will bring, whatever their results."""
        self.pool[np.isin(self.pool, self.pool[lineup])] = self.pool[lineup[0]]
        # A group has a match for each of k seats, and each tells 2/k of a duel about every pair.
        pairs = 2 * groups * self.information[lineup][:, lineup]
        added = np.diag(pairs.sum(axis=1)) - pairs
        columns = self.covariance[:, lineup]
        kalman = np.linalg.solve(np.eye(len(lineup)) + added @ columns[lineup], added)
        self.covariance = self.covariance - columns @ kalman @ columns.T


def _beliefs(board: Leaderboard | None, bots: list[str]) -> tuple[Floats, Floats, Ints]:
    """Ratings about their pool's mean, their covariance, and pools. An unrated bot is its own."""
    elo = np.zeros(len(bots))
    covariance = np.zeros((len(bots), len(bots)))
    pool = -1 - np.arange(len(bots))
    if board is not None:
        strengths = board.strengths()
        rated = {row.bot: index for index, row in enumerate(board.rows) if row.bot in strengths}
        known = [index for index, bot in enumerate(bots) if bot in rated]
        rows = [rated[bots[index]] for index in known]
        elo[known] = [strengths[bots[index]] for index in known]
        pool[known] = [board.rows[row].pool or 0 for row in rows]
        covariance[np.ix_(known, known)] = board.covariance[rows][:, rows]
    together = np.equal.outer(pool, pool)
    elo -= together @ elo / together.sum(axis=1)
    return elo, covariance + _UNKNOWN_SD**2 * together, pool


def _stakes(lead: Floats, variance: Floats) -> Floats:
    """How fast each pair's expected Elo of misordering grows with the variance of its gap."""
    sd = np.sqrt(variance + 1)
    z = lead / sd
    # A bot counts as being as high as it plausibly is, so that an unlucky start can be undone.
    rank = ndtr(-z - 1).sum(axis=1)
    weight = 1 / (1 + (rank / _TOP) ** 4)
    # The floor keeps a settled field playing where it is least settled.
    doubt = np.exp(-(z**2) / 2) + 1e-3 / (1 + z**2)
    stakes: Floats = np.minimum.outer(weight, weight) * doubt / sd
    return stakes


def _excess(variance: Floats, precision: float) -> Floats:
    """Stakes that fall on the bots whose margins are furthest from being within the precision."""
    margin_squared = Z95**2 * np.maximum(variance.mean(axis=1) - variance.mean() / 2, 1)
    # The cap keeps a bot with a zero score, which may never be pinned down, from taking it all.
    weight: Floats = np.minimum(margin_squared / precision**2, 2) ** 2
    return weight[:, None] + weight


def _best(worth: Floats, allowed: Flags) -> int:
    return int(np.argmax(allowed & (worth >= (1 - _TIE) * worth[allowed].max())))

"""Chooses the line-ups that will tell the most about the order of a leaderboard."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import blake2b

import numpy as np
from scipy.special import ndtr

from leaderboards.rating.fit import gap_variances
from leaderboards.rating.leaderboard import Leaderboard
from leaderboards.rating.results import Flags, Floats, Ints
from leaderboards.rating.scale import ELO_SCALE, Z95

_UNKNOWN_SD = 400.0
"""The standard deviation that we assume for an unrated bot, or for the level of a pool."""
_TOP = 10
"""The order at this rank matters half as much as at the very top."""
_TIE = 1e-6
"""Choices whose gains are this close count as equal, so rounding errors don't decide."""


def next_round(
    board: Leaderboard | None,
    field: Sequence[str],
    size: int,
    groups: int,
    seed: bytes | str | int,
    *,
    groups_each: int = 4,
    precision: float | None = None,
    top: float = _TOP,
) -> dict[tuple[str, ...], int]:
    """Divides `groups` among line-ups of `size` bots. The bots are named as in `Row.bot`.

    Bots and pools that have not met the others are connected first. Starting bots has a cost, so
    each line-up gets at least `groups_each`, unless connecting them needs more line-ups.

    The aim is the right order, especially down to the rank `top`. If `precision` is given, the aim
    is to bring every margin below it. The seed only breaks ties, and should differ each round.
    """
    if not field or groups < 1:
        return {}
    # Every tie goes to the earliest bot in this order.
    bots = sorted(set(field), key=lambda bot: blake2b(f"{seed!r}/{bot}".encode()).digest())
    if len(bots) <= size:
        return {tuple(bots[seat % len(bots)] for seat in range(size)): groups}
    plan = _Plan(board, bots, size, precision, top)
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

    It is infinite until they are all ranked in one pool. A bot with a perfect or a zero score may
    keep it for ever, so once it is told apart from its neighbours the others are measured alone.
    """
    rows = {index: row for index, row in enumerate(board.rows) if bots is None or row.bot in bots}
    if not rows or any(row.pool != 1 or row.provisional for row in rows.values()):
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


def only_repeating(board: Leaderboard, field: Collection[str], size: int) -> set[str]:
    """Returns the bots that only repeat the same games, in every line-up that the field allows."""
    bots = set(field)
    spent = Counter(
        bot
        for lineup in board.repeats
        if lineup.only_repeats and len(lineup.bots) == size and bots.issuperset(lineup.bots)
        for bot in lineup.bots
    )
    return {bot for bot in spent if spent[bot] >= math.comb(len(bots) - 1, size - 1)}


class _Plan:
    """The ratings, with the covariance that they will have once the chosen line-ups have played."""

    def __init__(
        self,
        board: Leaderboard | None,
        bots: list[str],
        size: int,
        precision: float | None,
        top: float,
    ) -> None:
        elo, self.covariance, self.pool = _current_ratings(board, bots)
        lead = np.subtract.outer(elo, elo)
        variance = gap_variances(self.covariance)
        self.information = (board.scale if board else ELO_SCALE).information(lead, variance)
        self.novelty = _novelty(board, bots, size)
        stale = np.zeros_like(lead)
        for lineup, novelty in self.novelty.items():
            stale[np.ix_(lineup, lineup)] += (1 - novelty) / math.comb(len(bots) - 2, size - 2)
        self.information *= np.maximum(1 - stale, _TIE)
        weights = (
            _order_weights(lead, variance, top)
            if precision is None
            else _margin_weights(variance, precision)
        )
        self.loss = np.diag(weights.sum(axis=1)) - weights
        """We minimise trace(loss @ covariance), which is a weighted sum of the gaps' variances."""

    def best_lineup(self, size: int) -> list[int]:
        gain = gap_variances(self.covariance @ self.loss @ self.covariance)
        value = gain / (1 / self.information + gap_variances(self.covariance))
        bots = len(value)
        apart = np.not_equal.outer(self.pool, self.pool)
        pairs = apart if apart.any() else ~np.eye(bots, dtype=np.bool_)
        lineup = list(divmod(_best(value.ravel(), pairs.ravel()), bots))
        while len(lineup) < size:
            allowed = np.logical_and.reduce(apart[lineup])
            if not allowed.any():
                allowed = ~np.isin(np.arange(bots), lineup)
            novelty = [self.novelty.get(tuple(sorted([*lineup, bot])), 1) for bot in range(bots)]
            lineup.append(_best(value[lineup].sum(axis=0) * novelty, allowed))
        return sorted(lineup[:size])

    def expect(self, lineup: list[int], groups: int) -> None:
        """Updates the covariance for these groups. It does not depend on their results."""
        self.pool[np.isin(self.pool, self.pool[lineup])] = self.pool[lineup[0]]
        # A group of k bots has k matches, and each is worth 2/k two-player matches for every pair.
        pairs = 2 * groups * self.information[lineup][:, lineup]
        added = np.diag(pairs.sum(axis=1)) - pairs
        columns = self.covariance[:, lineup]
        kalman = np.linalg.solve(np.eye(len(lineup)) + added @ columns[lineup], added)
        self.covariance = self.covariance - columns @ kalman @ columns.T


def _novelty(board: Leaderboard | None, bots: list[str], size: int) -> dict[tuple[int, ...], float]:
    """For each line-up that repeats its games, the evidence that one more match would add."""
    place = {bot: index for index, bot in enumerate(bots)}
    return {
        tuple(sorted(map(place.__getitem__, lineup.bots))): (lineup.evidence / lineup.matches) ** 2
        for lineup in (board.repeats if board else ())
        if len(lineup.bots) == size > 1 and place.keys() >= set(lineup.bots)
    }


def _current_ratings(board: Leaderboard | None, bots: list[str]) -> tuple[Floats, Floats, Ints]:
    """Returns the centred ratings, their covariance and pools. An unrated bot is a pool alone."""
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


def _order_weights(lead: Floats, variance: Floats, top: float) -> Floats:
    """Weights each pair by how fast the expected error in its order grows with its variance."""
    sd = np.sqrt(variance + 1)
    z = lead / sd
    # Each bot gets an optimistic rank, so that it can recover from an unlucky start.
    rank = ndtr(-z - 1).sum(axis=1)
    weight = 1 / (1 + (rank / top) ** 4)
    # The small second term still picks the closest pairs when the whole order is certain.
    doubt = np.exp(-(z**2) / 2) + 1e-3 / (1 + z**2)
    weights: Floats = np.minimum.outer(weight, weight) * doubt / sd
    return weights


def _margin_weights(variance: Floats, precision: float) -> Floats:
    """Weights each pair by how far the margins of its bots are above the wanted precision."""
    margin_squared = Z95**2 * np.maximum(variance.mean(axis=1) - variance.mean() / 2, 1)
    # Without the cap, a bot with a zero score, whose margin may stay wide, would get every match.
    weight: Floats = np.minimum(margin_squared / precision**2, 2) ** 2
    return weight[:, None] + weight


def _best(value: Floats, allowed: Flags) -> int:
    return int(np.argmax(allowed & (value >= (1 - _TIE) * value[allowed].max())))

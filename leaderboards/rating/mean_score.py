"""Estimates the mean score that each bot would get in a round robin, with its uncertainty.

A seat's score is the sum of two parts: the mean score of its match, and its lead over that mean.
Each part is fitted by least squares on the bots and the roles of the match. The first part is a
constant in a zero-sum game, and matters in a game where good bots raise the total.

Such effects don't always add up, since a bot may exploit one opponent more than another. So the
matches of a line-up that has played very often get less weight, as they would in a round robin.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import hstack
from scipy.special import stdtrit

from leaderboards.rating.fit import gap_variances
from leaderboards.rating.matrices import Sparse, cross, sparse, times
from leaderboards.rating.outcomes import combine, means, number
from leaderboards.rating.results import BoardResults, Floats, Ints
from leaderboards.rating.scale import Z95

_POOLED_WEIGHT = 10
"""The variance that the whole board suggests counts as much as this many of a bot's own groups."""
_LINEUP_WEIGHT = 15
"""However often a line-up plays, it weighs less than this many matches of different line-ups."""
_NEGLIGIBLE = 1e-11
"""An eigenvalue below this share of the largest one is a rounding error."""


@dataclass(frozen=True, eq=False)
class MeanScores:
    """Each array has an entry, or a row and a column, for each player."""

    score: Floats
    covariance: Floats
    """It is widened for few groups, so that 1.96 standard deviations give a 95% interval."""

    def gap_sd(self) -> Floats:
        return np.sqrt(gap_variances(self.covariance))


def estimate(results: BoardResults, score: Floats, pool: Ints) -> MeanScores:
    """`pool` labels the players. Each one is measured against the others with its label."""
    design = _Design(results)
    average = float(score.mean())
    centred, (own_seat, own_match) = score - average, design.round_robin(pool)
    # A group of three bots gives two independent leads and one mean.
    groups_played, all_groups = design.groups_played(), float(design.group_worth.sum())
    leads = float(groups_played.sum()) - all_groups
    parts = (
        _Part(design, design.lead, design.within, centred, own_seat - own_match, leads),
        _Part(design, design.match_mean, design.between, centred, own_match, all_groups),
    )
    influence = np.hstack([part.influence for part in parts])
    gradients = hstack([part.gradients for part in parts], format="csr")
    sandwich = influence @ (gradients.T @ gradients).toarray() @ influence.T
    pooled = parts[0].pooled + parts[1].pooled

    # The sandwich needs many groups. Until a bot has them, the board's variance fills in.
    groups = np.maximum(groups_played, 1)
    trust = groups / (groups + _POOLED_WEIGHT)
    own, rest = np.sqrt(trust), np.sqrt(1 - trust)
    covariance = np.outer(own, own) * sandwich + np.outer(rest, rest) * pooled
    # Satterthwaite's degrees of freedom for that blend give the width of a t interval.
    freedom = 1 / (trust**2 / groups + (1 - trust**2) / max(parts[0].spare, 2))
    widening = stdtrit(freedom, 0.975) / Z95
    return MeanScores(
        score=average + parts[0].value + parts[1].value,
        covariance=np.outer(widening, widening) * covariance + parts[0].unknown + parts[1].unknown,
    )


class _Design:
    """The parameters that each seat has: first one for its player, and then one for its role."""

    def __init__(self, results: BoardResults) -> None:
        self.match, self.group = number(results.match), number(results.group)
        self.players = len(results.players)
        # As for Elo, a role counts with the number of seats that were dealt it.
        dealt = number(combine((self.match, results.role)))
        role = number(combine((results.role, np.bincount(dealt)[dealt])))
        self.size = self.players + int(role.max()) + 1
        self.parameters = results.player.astype(np.int32), self.players + role
        self.match_seats = np.bincount(self.match)
        ones = np.ones(len(self.match))
        worth = ones if results.weight is None else results.weight
        self.group_worth = means(self.group, worth)
        """How much each group counts as evidence. It is below 1 for a repeat."""
        self._in_match = self.totals(self.match, ones)
        self._in_seat = self.totals(np.arange(len(ones), dtype=np.int32), ones)
        self._in_group = self.totals(self.group, ones)[:, : self.players]
        # The sum of random codes for a match's players identifies its line-up.
        codes = np.random.default_rng(0).integers(1 << 42, size=self.players)
        lineup = number(np.bincount(self.match, codes[results.player]).astype(np.int64))
        self.weight: Floats = 1 / (1 + np.bincount(lineup)[lineup] / _LINEUP_WEIGHT)[self.match]
        self.noise: Floats = self.weight / np.sqrt(worth)
        """What a seat's luck is multiplied by. Repeats share theirs, so less of it cancels out."""

    def between(self, weight: Floats) -> Floats:
        """Returns the cross products of the matches' mean rows. `weight` is by the seat."""
        return cross(self._in_match, means(self.match, weight) / self.match_seats, self._in_match)

    def within(self, weight: Floats) -> Floats:
        """Returns the same for the seats' rows, after their match's mean row is subtracted."""
        return cross(self._in_seat, weight, self._in_seat) - self.between(weight)

    def totals(self, row: Ints, values: Floats) -> Sparse:
        """Sums the seats' values by `row` and by parameter."""
        shape = int(row.max()) + 1, self.size
        player, role = (sparse(values, row, column, shape) for column in self.parameters)
        return player + role

    def sums(self, values: Floats) -> Floats:
        player, role = (np.bincount(column, values, self.size) for column in self.parameters)
        return np.asarray(player + role, dtype=np.float64)

    def predict(self, effects: Floats) -> Floats:
        player, role = self.parameters
        return effects[player] + effects[role]

    def match_mean(self, values: Floats) -> Floats:
        """Returns, for each seat, the mean of the values in its match."""
        return (np.bincount(self.match, values) / self.match_seats)[self.match]

    def lead(self, values: Floats) -> Floats:
        return values - self.match_mean(values)

    def groups_played(self) -> Floats:
        return times(self._in_group.sign().T, self.group_worth)

    def round_robin(self, pool: Ints) -> tuple[Floats, Floats]:
        """Returns each player's mean row in a round robin, for its own seat and for its match."""
        seats, players = self.sums(np.ones(len(self.match))), self.players
        roles = np.tile(seats[players:] / len(self.match), (players, 1))
        together = np.equal.outer(pool, pool)
        # A bot's share of the seats of its match, which counts the copies of itself.
        own = (
            together
            @ np.diag(self.between(np.ones(len(self.match))))[:players]
            / np.maximum(together @ seats[:players], 1)
        )
        others = together - np.eye(players)
        others *= ((1 - own) / np.maximum(others.sum(axis=1), 1))[:, None]
        return np.hstack([np.eye(players), roles]), np.hstack([np.diag(own) + others, roles])


class _Part:
    """The least-squares fit of one part of the scores, and what it says about the wanted rows."""

    def __init__(
        self,
        design: _Design,
        part_of: Callable[[Floats], Floats],
        products: Callable[[Floats], Floats],
        score: Floats,
        wanted: Floats,
        observations: float,
    ) -> None:
        """`observations` counts the independent values that the groups give for this part."""
        values = part_of(score)
        variance = float(np.mean(values**2))
        inverse, free = _invert(products(design.weight), _NEGLIGIBLE * design.weight.sum())
        effects = inverse @ design.sums(design.weight * values)
        self.value: Floats = wanted @ effects
        residuals = values - part_of(design.predict(effects))
        self.gradients = design.totals(design.group, design.noise * residuals)
        self.unknown: Floats = variance * design.match_seats.mean() * _square(wanted @ free)
        """The covariance that more of the same line-ups could not reduce, as in a gauntlet."""

        independent = wanted @ inverse @ products(design.noise**2) @ inverse @ wanted.T
        precision, fixed = _invert(independent, _NEGLIGIBLE * np.trace(independent))
        fitted = max(len(wanted) - fixed.shape[1], 1)
        self.spare = max(observations - fitted, 0)
        """The degrees of freedom that the fit leaves for measuring the scatter."""
        # The fit has used up some of the scatter, so the residuals are scaled up again.
        self.influence: Floats = wanted @ inverse * np.sqrt(observations / max(self.spare, 1))
        scatter = (self.gradients.T @ self.gradients).toarray()
        seen = np.sum(precision * (self.influence @ scatter @ self.influence.T)) / fitted
        # Groups that all came out alike show no scatter, but the next one may differ.
        least = variance / (self.spare + 1)
        self.pooled: Floats = max(seen, least) * independent
        """The covariance if every group scattered as much as the board's groups do on average."""


def _invert(matrix: Floats, negligible: float) -> tuple[Floats, Floats]:
    """Returns the pseudo-inverse of a symmetric matrix, and a basis of its null space."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > negligible
    return vectors[:, kept] / values[kept] @ vectors[:, kept].T, vectors[:, ~kept]


def _square(rows: Floats) -> Floats:
    return rows @ rows.T

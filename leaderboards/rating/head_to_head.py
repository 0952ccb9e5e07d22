"""Compares the sides of each match two at a time."""

import numpy as np

from leaderboards.rating.matrices import Sparse, cross, incidence, narrow
from leaderboards.rating.outcomes import Outcomes, ranges, run_starts
from leaderboards.rating.results import Floats, Ints


class SidePairs:
    """Every two sides that met, with the better one first.

    As in the model, sides that tie for last place behind a winner are not compared.
    """

    def __init__(self, outcomes: Outcomes, players: int) -> None:
        level = outcomes.side_level
        sides = np.arange(len(level), dtype=np.int32)
        end = outcomes.level_start + outcomes.level_size + outcomes.sides_below
        is_compared = (outcomes.sides_below > 0) | run_starts(outcomes.level_outcome)
        later = narrow((end[level] - sides - 1) * is_compared[level])
        self.first, self.second = sides.repeat(later), ranges(sides + 1, later)
        self.is_level = level[self.first] == level[self.second]
        self.outcome = outcomes.side_outcome[self.first]
        members = incidence(outcomes.seat_side, outcomes.seat_player, players)
        self.first_members, self.second_members = members[self.first], members[self.second]
        self.has_mixed_sides = members.nnz > len(sides)
        self._count = outcomes.count[self.outcome]

    def total(self, values: Floats | Ints) -> Floats:
        """Players by players: the sum of the values of the pairs in which the two met."""
        return cross(self.first_members, values, self.second_members)

    def signs(self, players: Ints, opponents: Ints) -> Sparse:
        """Pairs of sides by pairs of players: 1 if they met in this order, and -1 in the other."""
        first, second = self.first_members.tocsc(), self.second_members.tocsc()
        forwards = first[:, players].multiply(second[:, opponents])
        signs: Sparse = (forwards - first[:, opponents].multiply(second[:, players])).tocsr()
        return signs

    def meetings(self) -> Ints:
        """Players by players by 3: how often one was ahead of, level with and behind the other."""
        tied = np.flatnonzero(self.is_level)
        level = cross(self.first_members[tied], self._count[tied], self.second_members[tied])
        ahead = self.total(self._count) - level
        return np.stack((ahead, level + level.T, ahead.T), axis=-1).astype(np.int64)

"""Counts wins, draws and losses: for each player and role, by the match and by the seat."""

from typing import NamedTuple

import numpy as np

from leaderboards.rating.model import Model
from leaderboards.rating.outcomes import Outcomes, combine, number, run_starts
from leaderboards.rating.results import BoardResults, Flags, Floats, Ints

_POINTS = np.array([1, 0.5, 0])
"""For a win, a draw and a loss."""


class WinDrawLoss(NamedTuple):
    wins: int = 0
    draws: int = 0
    losses: int = 0

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float | None:
        """The share of the points, with half a point for a draw."""
        return (self.wins + self.draws / 2) / self.matches if self.matches else None


def result_codes(is_first: Flags, is_shared: Flags, is_last: Flags) -> Ints:
    """The rule for who won, for leaderboards, lists and pages: 0 is a win, 1 a draw and 2 a loss.

    A side wins by coming first alone, and draws if another side shares first place. A match
    with only one side, which is both first and last, is a draw too.
    """
    return np.where(is_first, is_shared | is_last, np.int8(2))


def seat_results(outcomes: Outcomes) -> Ints:
    """For each seat, its code from `result_codes`."""
    is_first = run_starts(outcomes.level_outcome)
    result = result_codes(is_first, outcomes.level_size > 1, outcomes.sides_below == 0)
    return result[outcomes.side_level][outcomes.seat_side]


def by_seat(outcomes: Outcomes, seat_owner: Ints, owners: int) -> Ints:
    """Wins, draws and losses for each owner of seats, such as a player or a player in a role."""
    keys = 3 * seat_owner + seat_results(outcomes)
    counts = np.bincount(keys, outcomes.count[outcomes.seat_outcome], 3 * owners)
    return counts.astype(np.int64).reshape(owners, 3)


def by_match(outcomes: Outcomes, seat_owner: Ints, owners: int) -> Ints:
    """As `by_seat`, but an owner of several seats counts the match once, by its best seat."""
    # Sorted by outcome, owner and result, an owner's first seat in an outcome is its best.
    keys = np.multiply(outcomes.seat_outcome, 3 * owners, dtype=np.int64)
    keys += 3 * seat_owner + seat_results(outcomes)
    keys.sort()
    keys = keys[run_starts(keys // 3)]
    counts = np.bincount(keys % (3 * owners), outcomes.count[keys // (3 * owners)], 3 * owners)
    return counts.astype(np.int64).reshape(owners, 3)


def average_points(model: Model) -> Floats:
    """For each player, the points that its seats would have if each got the mean for its role."""
    outcomes = model.outcomes
    player, term = model.seat_parameters
    seats = by_seat(outcomes, term, model.size)
    mean = seats @ _POINTS / np.maximum(seats.sum(axis=1), 1)
    points = mean[term] * outcomes.count[outcomes.seat_outcome]
    return np.bincount(player, points, model.players).astype(np.float64)


def faults(results: BoardResults) -> Ints:
    """In how many matches each player faulted."""
    rows = np.flatnonzero(results.fault)
    player = results.player[rows].astype(np.int64)
    if len(rows):
        key = combine((number(results.match[rows]), player))
        player = player[np.unique(key, return_index=True)[1]]
    return np.bincount(player, minlength=len(results.players))

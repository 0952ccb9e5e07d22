"""Count wins, draws and losses: for each player, by role, and against each other player."""

from typing import NamedTuple

import numpy as np

from leaderboards.model import Model, cross, incidence, sparse
from leaderboards.outcomes import Outcomes, combine, narrow, number, run_starts
from leaderboards.results import Ints, Results


class Record(NamedTuple):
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


def tally(outcomes: Outcomes, seat_owner: Ints, owners: int) -> Ints:
    """Wins, draws and losses for each owner of seats, such as a player or a player in a role.

    A side wins by coming first alone, and draws by sharing first place. An owner of several seats
    in a match counts the match once, by the best of them.
    """
    shared = np.bincount(outcomes.side_level) > 1
    all_level = (np.bincount(outcomes.level_outcome) == 1)[outcomes.level_outcome]
    level_result = np.where(run_starts(outcomes.level_outcome), shared | all_level, 2)
    # Sorted by outcome, owner and result, an owner's first seat in an outcome is its best.
    keys = np.multiply(outcomes.seat_outcome, 3 * owners, dtype=np.int64)
    keys += 3 * seat_owner + narrow(level_result)[outcomes.side_level][outcomes.seat_side]
    keys.sort()
    keys = keys[run_starts(keys // 3)]
    counts = np.bincount(keys % (3 * owners), outcomes.count[keys // (3 * owners)], 3 * owners)
    return counts.astype(np.int64).reshape(owners, 3)


def faults(results: Results) -> Ints:
    """In how many matches each player faulted."""
    rows = np.flatnonzero(results.fault)
    player = results.player[rows].astype(np.int64)
    if len(rows):
        key = combine((number(results.match[rows]), player))
        player = player[np.unique(key, return_index=True)[1]]
    return np.bincount(player, minlength=len(results.players))


def meetings(model: Model) -> Ints:
    """Players by players by 3: how often a side of one was ahead of, level with or behind another.

    As in the model, sides that tie for last place behind a winner are not level with each other.
    """
    outcomes = model.outcomes
    members = incidence(outcomes.seat_side, outcomes.seat_player, model.players)
    sides = len(outcomes.side_level)
    levels = sparse(np.ones(sides), outcomes.side_level, np.arange(sides), sides)
    chosen, count = levels[model.choice_level], model.choice_count
    ahead = cross(chosen @ members, count, (model.candidates() - chosen) @ members)
    ties = np.flatnonzero(np.diff(chosen.indptr) > 1)
    tied, count = chosen[ties], count[ties]
    together, alone = tied @ members, members[tied.indices]
    level = cross(together, count, together)
    level -= cross(alone, np.repeat(count, np.diff(tied.indptr)), alone)
    return np.stack((ahead, level, ahead.T), axis=-1).astype(np.int64)

"""Rates a forfeit in a team game as the worst that playing on could have brought.

A weak bot is expected to come last when it is alone. So where bots share sides, a plain last place
would spare it its share of its team's loss. The results don't say which side it left, and neither
does its role, because a seat can change sides. It therefore joins each of the sides in turn, and
that side loses to every side that did at least as well.
"""

from dataclasses import dataclass

import numpy as np

from leaderboards.rating.outcomes import Outcomes, offsets, ranges, run_starts
from leaderboards.rating.results import Ints


@dataclass(frozen=True, eq=False)
class Forfeits:
    """The pairs of sides that replace each outcome with a forfeit, and the sides that they add."""

    side_outcome: Ints
    side_size: Ints
    seats: Ints
    """The seats of the added sides, end to end."""
    winner: Ints
    """For each pair, a side as it was recorded."""
    loser: Ints
    """For each pair, an added side. These are numbered after the recorded ones."""


def forfeits_of(outcomes: Outcomes) -> Forfeits:
    last = _forfeit_levels(outcomes)
    first_side = outcomes.side_outcome.searchsorted(outcomes.level_outcome[last])
    first_forfeit = outcomes.level_start[last]
    standing = first_forfeit - first_side

    # An outcome gets a side for each one that is left standing, and one for the forfeits alone.
    joined = ranges(first_side, standing + 1)
    forfeit, end, left = (
        each.repeat(standing + 1)
        for each in (first_forfeit, first_forfeit + outcomes.level_size[last], standing)
    )
    is_standing, first_seat = joined < forfeit, offsets(np.bincount(outcomes.seat_side))
    own = np.diff(first_seat)[joined] * is_standing
    forfeited = first_seat[end] - first_seat[forfeit]
    seats = ranges(
        np.column_stack((first_seat[joined], first_seat[forfeit])).ravel(),
        np.column_stack((own, forfeited)).ravel(),
    )

    # As everywhere, sides that share the last place behind a winner are not compared.
    level = outcomes.side_level[joined]
    tied_from = outcomes.level_start[level]
    is_tied_loser = (outcomes.side_level[forfeit] == level + 1) & (tied_from > forfeit - left)
    first_beaten = np.where(is_tied_loser, forfeit, tied_from)
    beaten = (forfeit + 1 - first_beaten) * is_standing
    added = np.arange(len(joined))
    winner, loser = added.repeat(beaten), ranges(added + first_beaten - joined, beaten)
    # A side that is the only one left has beaten itself together with the forfeits.
    is_pair = (winner != loser) | (left[winner] == 1)
    return Forfeits(
        side_outcome=outcomes.side_outcome[joined],
        side_size=own + forfeited,
        seats=seats,
        winner=joined[winner[is_pair]],
        loser=len(outcomes.side_level) + loser[is_pair],
    )


def _forfeit_levels(outcomes: Outcomes) -> Ints:
    """The last ranks that hold only sides of one bot with a fault, if bots ever share a side."""
    side, level = outcomes.seat_side, outcomes.side_level
    mixed = np.zeros(len(level), dtype=np.bool_)
    mixed[side[run_starts(outcomes.seat_player) & ~run_starts(side)]] = True
    all_forfeit = np.bincount(level, mixed | ~outcomes.side_fault) == 0
    is_last = (outcomes.sides_below == 0) & ~run_starts(outcomes.level_outcome)
    return np.flatnonzero(all_forfeit & is_last & mixed.any())

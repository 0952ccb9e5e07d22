"""Breaks ranked matches into Plackett-Luce choices, each of one side from those that are left.

A tie counts as the mean log-likelihood over the orders that could break it. In those orders, every
subset of the tied sides is at some point all that is left of the tie. So each subset makes one
choice, together with the sides ranked below, and is weighted by the share of orders that reach it.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from leaderboards.rating.forfeits import Forfeits
from leaderboards.rating.matrices import narrow
from leaderboards.rating.outcomes import Outcomes, offsets, ranges, run_starts
from leaderboards.rating.results import Flags, Floats, Ints

MAX_EXACT_TIE = 5
"""A wider tie has too many subsets. It gets Efron's approximation: one choice for each size of
subset, in which every tied side is partly present."""

_ORDERS = np.array(
    [[comb(tied, size) for size in range(MAX_EXACT_TIE + 1)] for tied in range(MAX_EXACT_TIE + 1)]
)
_BITS_SET = np.array([mask.bit_count() for mask in range(2**MAX_EXACT_TIE)])


@dataclass(frozen=True, eq=False)
class Choices:
    """The candidates of all the choices lie end to end, like the rows of a sparse matrix."""

    outcome: Ints
    """For each choice, the outcome that it belongs to."""
    weight: Floats
    """For each choice, how much it counts in one match."""
    offsets: Ints
    """Where each choice's candidates start, and where the last one's end."""
    candidates: Ints
    """The sides that could be chosen."""
    presence: Floats | None
    """For each candidate, how much of it is present. None means that all are wholly present."""
    chosen: Floats
    """For each side, the total weight of the choices that fell on it."""


def choices_of(outcomes: Outcomes, forfeits: Forfeits) -> Choices:
    """An outcome with a forfeit in a team game makes one choice for each of its pairs."""
    ranked = _ranked_choices(outcomes, ~np.isin(outcomes.level_outcome, forfeits.side_outcome))
    if not (pairs := len(forfeits.winner)):
        return ranked
    chosen = np.append(ranked.chosen, np.zeros(len(forfeits.side_outcome)))
    return Choices(
        outcome=np.append(ranked.outcome, outcomes.side_outcome[forfeits.winner]),
        weight=np.append(ranked.weight, np.ones(pairs)),
        offsets=offsets(np.append(np.diff(ranked.offsets), np.full(pairs, 2))),
        candidates=np.append(ranked.candidates, np.column_stack((forfeits.winner, forfeits.loser))),
        presence=None if ranked.presence is None else np.append(ranked.presence, [1] * 2 * pairs),
        chosen=chosen + np.bincount(forfeits.winner, minlength=len(chosen)),
    )


def _ranked_choices(outcomes: Outcomes, is_ranked: Flags) -> Choices:
    """The last rank makes no choice unless it is the only rank: tied losers have not drawn."""
    tied, below = outcomes.level_size, outcomes.sides_below
    chooses = is_ranked & ((below > 0) | run_starts(outcomes.level_outcome))
    # When all sides draw, the last of them is left over and not chosen.
    is_draw = chooses & (below == 0) & (tied > 1)
    chosen = (chooses - is_draw / tied)[outcomes.side_level]

    level = narrow(np.flatnonzero(chooses))
    exact = tied[level] <= MAX_EXACT_TIE
    subsets = np.where(exact, 2 ** np.minimum(tied[level], MAX_EXACT_TIE) - 1, tied[level])
    level, exact = level.repeat(subsets), exact.repeat(subsets)
    # An exact subset is numbered by its bit mask, and an approximate one by its size.
    subset = ranges(np.ones_like(subsets), subsets)
    size = np.where(exact, _BITS_SET[subset * exact], subset)
    needed = ~(is_draw[level] & (size == 1))
    level, exact, subset, size = level[needed], exact[needed], subset[needed], size[needed]

    tied, below = tied[level], below[level]
    weight = 1 / _ORDERS[tied * exact, size * exact]
    widths = tied + below
    candidates = ranges(outcomes.level_start[level], widths)
    presence = None
    if (size < tied).any():
        choice = np.arange(len(level), dtype=np.int32).repeat(widths)
        place = candidates - outcomes.level_start[level][choice]
        in_subset = subset[choice] >> np.minimum(place, MAX_EXACT_TIE) & 1
        presence = np.where(exact[choice], in_subset, (size / tied)[choice])
        presence[place >= tied[choice]] = 1
        present = presence > 0
        candidates, presence = candidates[present], presence[present]
        widths = np.bincount(choice[present])
    outcome = outcomes.level_outcome[level]
    return Choices(outcome, weight, offsets(widths), candidates, presence, chosen)

"""Merges identical matches, so that the cost of rating depends on how many are different."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboards.rating.matrices import Sparse, narrow, sparse
from leaderboards.rating.results import BoardResults, Flags, Floats, Ints

_KEY_LIMIT = 2**62


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The distinct outcomes of a board, with their seats sorted by outcome, rank and side.

    A level is the sides of an outcome that share a rank. Outcomes, levels, sides and groups are
    each numbered from 0.
    """

    count: Ints
    """For each outcome, how many matches had it."""
    match_outcome: Ints
    match_group: Ints
    match_weight: Floats
    """How much each match counts as evidence. It is below 1 for a repeat."""
    seat_player: Ints
    seat_role: Ints
    seat_side: Ints
    side_fault: Flags
    """For each side, whether any of its seats faulted."""
    side_level: Ints
    level_outcome: Ints

    @cached_property
    def evidence(self) -> Floats:
        """For each outcome, the total weight of its matches."""
        return np.asarray(np.bincount(self.match_outcome, self.match_weight), dtype=np.float64)

    def groups(self) -> Sparse:
        """Groups by outcomes: how many of the group's matches had the outcome.

        A match counts by the root of its weight, so that a sum of squares counts it by its weight.
        """
        shape = int(self.match_group.max()) + 1, len(self.count)
        return sparse(np.sqrt(self.match_weight), self.match_group, self.match_outcome, shape)

    @cached_property
    def group_weight(self) -> Floats:
        """For each group, the mean weight of its matches."""
        return means(self.match_group, self.match_weight)

    @cached_property
    def side_outcome(self) -> Ints:
        return self.level_outcome[self.side_level]

    @cached_property
    def seat_outcome(self) -> Ints:
        return self.side_outcome[self.seat_side]

    @cached_property
    def level_start(self) -> Ints:
        """For each level, its first side."""
        return narrow(np.flatnonzero(run_starts(self.side_level)))

    @cached_property
    def level_size(self) -> Ints:
        return narrow(np.diff(self.level_start, append=len(self.side_level)))

    @cached_property
    def sides_below(self) -> Ints:
        """For each level, how many sides of its outcome have a worse rank."""
        end = np.cumsum(np.bincount(self.side_outcome), dtype=np.int32)[self.level_outcome]
        return narrow(end - self.level_start - self.level_size)


def merge(results: BoardResults) -> Outcomes:
    """The outcomes of a table that has at least one row.

    Two sides are the same if they have the same players in the same roles, and both or neither
    faulted. Two outcomes are the same if their sides and ranks are. Row order and ids don't matter.
    """
    side_key = combine((results.match, results.side, results.rank))
    in_order = bool(np.all(side_key[1:] >= side_key[:-1]))
    order = slice(None) if in_order else narrow(np.argsort(side_key, kind="stable"))
    first_seat = narrow(np.flatnonzero(run_starts(side_key[order])))
    first_row = first_seat if isinstance(order, slice) else order[first_seat]
    del side_key
    seats = narrow(np.diff(first_seat, append=len(results.match)))
    kind = number_multisets(combine((results.player, results.role))[order], first_seat, seats)
    fault = np.zeros(len(first_seat), dtype=np.bool_)
    fault[np.searchsorted(first_seat, np.flatnonzero(results.fault[order]), "right") - 1] = True
    kind *= 2
    kind += fault
    rank = results.rank[first_row]

    first_side = narrow(np.flatnonzero(run_starts(results.match[first_row])))
    sides = narrow(np.diff(first_side, append=len(first_seat)))
    match_outcome = number_multisets(combine((rank, kind)), first_side, sides)

    # From here on, one match stands for all that had its outcome.
    example = examples(match_outcome)
    side = ranges(first_side[example], sides[example])
    outcome = np.repeat(np.arange(len(example), dtype=np.int32), sides[example])
    side = side[np.argsort(combine((outcome, rank[side], kind[side])), kind="stable")]
    new_level = run_starts(outcome) | run_starts(rank[side])
    rows = ranges(first_seat[side], seats[side])
    if not isinstance(order, slice):
        rows = order[rows]
    match_row = first_row[first_side]
    return Outcomes(
        count=np.bincount(match_outcome),
        match_outcome=match_outcome,
        match_group=number(results.group[match_row]),
        match_weight=np.ones(len(match_row))
        if results.weight is None
        else results.weight[match_row],
        seat_player=narrow(results.player[rows]),
        seat_role=narrow(results.role[rows]),
        seat_side=np.repeat(np.arange(len(side), dtype=np.int32), seats[side]),
        side_fault=fault[side],
        side_level=np.cumsum(new_level, dtype=np.int32) - 1,
        level_outcome=outcome[new_level],
    )


def number_multisets(values: Ints, starts: Ints, sizes: Ints) -> Ints:
    """Numbers runs of values. Runs that hold the same values, in any order, share a number."""
    if len(starts) == len(values):
        return number(values)
    numbers = np.empty(len(starts), dtype=np.int32)
    used = 0
    for size in np.flatnonzero(np.bincount(sizes)):
        runs = np.flatnonzero(sizes == size)
        multisets = values[starts[runs, None] + np.arange(size)]
        multisets.sort(axis=1)
        found = number(combine(multisets.T))
        numbers[runs] = used + found
        used += int(found.max()) + 1
    return numbers


def means(numbers: Ints, values: Floats) -> Floats:
    """For each number from 0 up, the mean of the values at the positions that hold it."""
    return np.asarray(np.bincount(numbers, values) / np.bincount(numbers), dtype=np.float64)


def examples(numbers: Ints) -> Ints:
    """For each number from 0 up, a position that holds it."""
    positions = np.empty(int(numbers.max()) + 1, dtype=np.int64)
    positions[numbers] = np.arange(len(numbers), dtype=np.int32)
    return positions


def run_starts(values: Ints) -> Flags:
    """Where a value differs from the one before."""
    starts = np.ones(len(values), dtype=np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def offsets(lengths: Ints) -> Ints:
    """Where each run starts when they lie end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, dtype=np.int32)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    values = np.repeat(narrow(starts - offsets(lengths)[:-1]), lengths)
    values += np.arange(len(values), dtype=np.int32)
    return values


def number(values: Ints) -> Ints:
    """Each value's position among the distinct values."""
    low = int(values.min())
    span = int(values.max()) - low + 1
    if span > 4 * len(values):
        return narrow(np.unique(values, return_inverse=True)[1])
    shifted = np.subtract(values, low, dtype=np.int64) if low else values
    present = np.zeros(span, dtype=np.bool_)
    present[shifted] = True
    return (np.cumsum(present, dtype=np.int32) - 1)[shifted]


def combine(columns: Iterable[Ints]) -> Ints:
    """One key for each row, which compares as the row does. Sorting one key is far faster."""
    key: Ints = np.zeros(1, dtype=np.int64)
    key_span = 1
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if key_span * span > _KEY_LIMIT:
            key, column, low = number(key).astype(np.int64), number(column), 0
            key_span, span = int(key.max()) + 1, int(column.max()) + 1
        if key_span == 1:
            key = np.subtract(column, low, dtype=np.int64)
        else:
            # In place, to save memory. If the sum wraps around, the subtraction brings it back.
            key *= span
            np.add(key, column, out=key, dtype=np.int64)
            key -= low
        key_span *= span
    return narrow(key) if key_span < 2**31 else key

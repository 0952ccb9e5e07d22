"""Merge identical matches, so that the rest of the work depends on how many differ."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from leaderboards.results import Flags, Ints, Results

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
    seat_player: Ints
    seat_role: Ints
    seat_side: Ints
    side_level: Ints
    level_outcome: Ints

    @property
    def side_outcome(self) -> Ints:
        return self.level_outcome[self.side_level]

    @property
    def seat_outcome(self) -> Ints:
        return self.side_outcome[self.seat_side]


def merge(results: Results) -> Outcomes:
    """The outcomes of a table that has at least one row."""
    match = results.match
    in_order = bool(np.all(match[1:] >= match[:-1]))
    order = slice(None) if in_order else np.argsort(match, kind="stable")
    player, role, team, rank = (
        column[order] for column in (results.player, results.role, results.team, results.rank)
    )
    first_row = np.flatnonzero(run_starts(match[order]))
    seats = np.diff(first_row, append=len(match))
    # Sides may be numbered across the whole table, which would make every match unique.
    team = team - np.repeat(team[first_row], seats)
    seat_key = combine((player, role, team, rank))

    match_outcome = np.empty(len(first_row), dtype=np.int64)
    outcomes = 0
    rows: Ints
    for size in np.flatnonzero(np.bincount(seats)):
        matches = np.flatnonzero(seats == size)
        rows = first_row[matches]
        numbers = number(combine(seat_key[rows + seat] for seat in range(size)))
        match_outcome[matches] = outcomes + numbers
        outcomes += int(numbers.max()) + 1

    example = np.empty(outcomes, dtype=np.int64)
    example[match_outcome] = np.arange(len(first_row))
    rows = ranges(first_row[example], seats[example])
    outcome = np.repeat(np.arange(outcomes), seats[example])
    rows = rows[np.argsort(combine((outcome, rank[rows], team[rows])), kind="stable")]
    new_outcome = run_starts(outcome)
    new_level = new_outcome | run_starts(rank[rows])
    new_side = new_level | run_starts(team[rows])
    return Outcomes(
        count=np.bincount(match_outcome),
        match_outcome=match_outcome,
        match_group=number(results.group[order][first_row]),
        seat_player=player[rows].astype(np.int64),
        seat_role=role[rows].astype(np.int64),
        seat_side=np.cumsum(new_side) - 1,
        side_level=np.cumsum(new_level[new_side]) - 1,
        level_outcome=outcome[new_level],
    )


def run_starts(values: Ints) -> Flags:
    """Where a value differs from the one before."""
    starts = np.ones(len(values), dtype=np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    offsets = np.cumsum(lengths) - lengths
    values: Ints = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return values


def number(values: Ints) -> Ints:
    """Each value's position among the distinct values."""
    low = int(values.min())
    span = int(values.max()) - low + 1
    if span > 4 * len(values):
        return np.unique(values, return_inverse=True)[1]
    offsets = values.astype(np.int64, copy=False) - low
    present = np.zeros(span, dtype=np.bool_)
    present[offsets] = True
    return (np.cumsum(present) - 1)[offsets]


def combine(columns: Iterable[Ints]) -> Ints:
    """One key for each row, which compares as the row does. Sorting one key is far faster."""
    key: Ints = np.zeros(1, dtype=np.int64)
    key_span = 1
    for column in columns:
        low = int(column.min())
        span = int(column.max()) - low + 1
        if key_span * span > _KEY_LIMIT:
            key, column, low = number(key), number(column), 0
            key_span, span = int(key.max()) + 1, int(column.max()) + 1
        key = key * span + (column.astype(np.int64, copy=False) - low)
        key_span *= span
    return key

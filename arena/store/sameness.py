"""Finds bots that play identically, and line-ups that only repeat the same games.

Both need the stored moves, which are slow to read. So a quick test on the ranks and the numbers of
decisions comes first, and the moves are read only for the line-ups that pass it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from arena.store.reader import ResultsReader
from leaderboards.outcomes import combine, examples, number
from leaderboards.results import Ints, Repeats, Results

if TYPE_CHECKING:
    from arena.store.columns import Columns

_MIN_DECISIONS = 20
"""Two bots that agree on fewer decisions than this may do so by chance."""
_SAMPLED_LINEUPS = 40
_SAMPLED_GROUPS = 100


def with_sameness(store: ResultsReader, columns: "Columns") -> Results:
    """The board's results, with identical bots named and repeated games weighted down."""
    results = columns.results()
    if not results.decisions:
        return results
    group = results.group[:: columns.board.seats] - 1
    # A fault changes a match for reasons outside the game, so its group is not compared.
    has_fault = np.bincount(group, columns.seats["fault"].any(axis=1)) > 0
    rows = np.flatnonzero(~has_fault[group])
    if not len(rows):
        return results
    matches = _Matches(store, columns, rows)
    results = replace(results, identical=_identical(matches, number(group[rows])))
    return _with_repeats(results, matches, group)


class _Matches:
    """Some of a board's matches. They are `rows` of its columns."""

    def __init__(self, store: ResultsReader, columns: "Columns", rows: Ints) -> None:
        self.store, self.columns, self.rows = store, columns, rows
        self.lineup = columns.lineup[rows]
        seats = columns.seats
        self._summary = combine((*seats["rank"].T, *seats["decisions"].T))[rows]

    def alike(self, kind: Ints) -> Iterator[tuple[int, slice]]:
        """The line-ups in which matches of one kind were always the same game, with their matches.

        No kind spans two line-ups. A line-up that has only one match of each kind is left out.
        """
        example, count = examples(kind)[kind], len(self.columns.lineups)
        differ = np.bincount(self.lineup, self._summary != self._summary[example], count)
        compared = np.bincount(self.lineup, example != np.arange(len(kind)), count)
        bounds = np.searchsorted(self.lineup, np.arange(count + 1))
        for lineup in np.flatnonzero((compared > 0) & (differ == 0)).tolist():
            part = slice(bounds[lineup], bounds[lineup + 1])
            moves = self._moves(lineup, self.rows[part])
            if np.array_equal(moves, moves[example[part] - part.start]):
                yield lineup, part

    def _moves(self, lineup: int, rows: Ints) -> Ints:
        """For each row, a number that it shares with the rows that had the same moves."""
        numbers: dict[bytes, int] = {}
        stored = self.store.sql.execute(
            "SELECT counter, rotation, choices FROM matches WHERE lineup = ?",
            [self.columns.lineups[lineup].id],
        )
        moves = {
            (counter, rotation): numbers.setdefault(choices, len(numbers))
            for counter, rotation, choices in stored
        }
        counters, rotations = self.columns.counter[rows], self.columns.rotation[rows]
        return np.array([moves[key] for key in zip(counters, rotations, strict=True)])


def _identical(matches: _Matches, group: Ints) -> list[list[int]]:
    """Sets of players that have the same code, or that changed nothing by swapping seats."""
    columns = matches.columns
    with_code = defaultdict(set)
    for index, player in enumerate(columns.players):
        with_code[index if player.remote else player.version].add(index)
    sets = list(with_code.values())
    for _, part in matches.alike(group):
        rows = matches.rows[part]
        if columns.seats["decisions"][rows[columns.rotation[rows] == 0]].sum() >= _MIN_DECISIONS:
            same = set(columns.player[rows[0]].tolist())
            joined = same.union(*(members for members in sets if members & same))
            sets = [members for members in sets if not members & same] + [joined]
    return sorted(sorted(members) for members in sets if len(members) > 1)


def _with_repeats(results: Results, matches: _Matches, group: Ints) -> Results:
    """Makes each repeating line-up count as much as its different groups would, played once."""
    columns, rows = matches.columns, matches.rows
    seating = number(combine((matches.lineup, *columns.seats["member"][rows].T)))
    repeating = list(matches.alike(seating))
    if not repeating or _shows_luck(matches.store, columns):
        return results
    weight, group, repeats = np.ones(len(group)), group.copy(), []
    bounds = np.searchsorted(columns.lineup, np.arange(len(columns.lineups) + 1))
    for lineup, part in repeating:
        rotations = columns.lineups[lineup].rotations
        # Two groups have either all their seatings in common, or none.
        kind = number(seating[part].reshape(-1, rotations).min(axis=1))
        first_of_kind = group[rows[part]][::rotations][examples(kind)]
        group[rows[part]] = first_of_kind[kind].repeat(rotations)
        start, end = bounds[lineup : lineup + 2].tolist()
        weight[start:end] = len(first_of_kind) / len(kind)
        players = np.unique(columns.player[start]).tolist()
        repeats.append(Repeats(players, end - start, len(first_of_kind) * rotations))
    seats = columns.board.seats
    return replace(results, group=group.repeat(seats), weight=weight.repeat(seats), repeats=repeats)


def _shows_luck(store: ResultsReader, columns: "Columns") -> bool:
    """Whether the same moves ever ended differently, in a sample of the board's matches.

    In a short game of luck, such as a hand of poker, different deals often have the same moves.
    Those are not repeats.
    """
    endings: dict[bytes, object] = {}
    for lineup in columns.lineups[:_SAMPLED_LINEUPS]:
        for group in store.groups(lineup, range(_SAMPLED_GROUPS)):
            for match in group:
                if not any(seat.fault for seat in match.seats):
                    ending = [(seat.role, seat.rank, seat.score) for seat in match.seats]
                    if endings.setdefault(match.packed_choices, ending) != ending:
                        return True
    return False

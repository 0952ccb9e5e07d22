"""Finds the bots of a board that play identically, and the line-ups that repeat the same games.

Both need the stored matches, which are slow to read. So a quick test comes first, and only the
line-ups that pass it are read.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from arena.lineups import Lineup
from arena.store.game_count import find_repeats
from arena.store.reader import ResultsReader
from leaderboards.rating.outcomes import combine
from leaderboards.rating.results import BoardResults

if TYPE_CHECKING:
    from arena.store.columns import Columns

_MIN_DECISIONS = 20
"""Two bots that agree on fewer decisions than this may do so by chance."""


class _Part(NamedTuple):
    """The matches that a board's columns hold of one line-up."""

    lineup: Lineup
    players: list[int]
    rows: slice
    deals: range


def with_sameness(store: ResultsReader, columns: "Columns") -> BoardResults:
    """The board's results, with identical bots named and repeated games weighted down."""
    results = columns.results()
    if not results.decisions:
        return results
    parts = list(_parts(columns))
    results = replace(results, identical=_identical(store, columns, parts))
    if not (counts := find_repeats(store, {part.lineup: part.deals for part in parts})):
        return results
    repeating = [(part, counts[part.lineup].repeats) for part in parts if part.lineup in counts]
    weight, has_fault = np.ones(len(columns.counter)), columns.seats["fault"].max(axis=1) > 0
    for part, repeats in repeating:
        weight[part.rows] = np.where(has_fault[part.rows], repeats.fault_weight, repeats.weight)
    return replace(
        results,
        weight=weight.repeat(columns.board.seats),
        repeats=[(part.players, repeats) for part, repeats in repeating],
    )


def _parts(columns: "Columns") -> Iterator[_Part]:
    player = {key: number for number, key in enumerate(columns.keys)}
    bounds = np.searchsorted(columns.lineup, np.arange(len(columns.lineups) + 1)).tolist()
    for lineup, start, end in zip(columns.lineups, bounds, bounds[1:], strict=False):
        if start < end:
            players = sorted({player[key] for key in lineup.members})
            deals = range(int(columns.counter[start]), int(columns.counter[end - 1]) + 1)
            yield _Part(lineup, players, slice(start, end), deals)


def _identical(store: ResultsReader, columns: "Columns", parts: list[_Part]) -> list[list[int]]:
    """Sets of players that have the same code, or that changed nothing by swapping seats."""
    with_code = defaultdict(set)
    for index, player in enumerate(columns.players):
        with_code[index if player.remote else player.version].add(index)
    sets = list(with_code.values())
    seats = columns.seats
    # A fault sets a bot apart, even from one that chooses the same moves when both play on.
    faulty = set(np.unique(columns.player[seats["fault"] > 0]).tolist())
    summary = combine((*seats["rank"].T, *seats["decisions"].T))
    differs = summary != summary[np.arange(len(summary)) - columns.rotation]
    for lineup, players, rows, deals in parts:
        if (
            not differs[rows].any()
            and lineup.rotations > 1
            and faulty.isdisjoint(players)
            and seats["decisions"][rows].sum() >= _MIN_DECISIONS * lineup.rotations
            and all(
                len({match.packed_choices for match in group}) == 1
                for group in store.complete_groups(lineup, deals)
            )
        ):
            same = set(players)
            joined = same.union(*(members for members in sets if members & same))
            sets = [members for members in sets if not members & same] + [joined]
    return sorted(sorted(members) for members in sets if len(members) > 1)

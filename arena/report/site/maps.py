"""Counts the results on each map of a board: for each bot, and for each role or seat."""

from collections.abc import Sequence

import numpy as np

from arena.report.queries.highlights import results_of
from arena.store.columns import Columns
from arena.store.reader import ResultsReader
from engine.scoring import Measure
from leaderboards.rating.records import WinDrawLoss
from leaderboards.rating.results import Floats, Ints
from leaderboards.site.content import MapCell, MapTables, SeatResult

_CODES = np.array([{SeatResult.WIN: 0, SeatResult.DRAW: 1}.get(one, 2) for one in SeatResult])
"""The field of WinDrawLoss that each SeatResult counts in."""


def map_tables(store: ResultsReader, columns: Columns, shown: Sequence[int]) -> MapTables | None:
    """`shown` are the players that have a row on the leaderboard, in its order."""
    pool, secret = store.pool(columns.board.name), store.secret()
    if not (pool.maps and columns.lineups):
        return None
    bounds = np.searchsorted(columns.lineup, np.arange(1, len(columns.lineups)))
    counters = zip(columns.lineups, np.split(columns.counter, bounds), strict=True)
    places = np.concatenate([pool.place(secret, lineup, own) for lineup, own in counters])
    played, places = np.unique(places, return_inverse=True)
    seats = columns.seats
    results = _CODES[results_of(seats["rank"], seats["side"], seats["fault"])]
    scores = columns.scores if columns.board.measure is Measure.SCORE else None

    def cells(owner: Ints, owners: int) -> list[list[MapCell]]:
        return _cells(owner * len(played) + places[:, None], (owners, len(played)), results, scores)

    roles, owner = np.unique(seats["role"], return_inverse=True)
    names = [columns.board.roles[role] for role in roles]
    if len(roles) == 1:
        names = [f"seat {seat}" for seat in range(columns.board.seats)]
        owner = np.tile(np.arange(columns.board.seats), len(seats))
    by_bot = cells(columns.player.astype(np.int64), len(columns.players))
    return MapTables(
        names=[pool.maps[place].name for place in played],
        matches=np.bincount(places).tolist(),
        bots=[by_bot[player] for player in shown],
        roles=dict(zip(names, cells(owner.reshape(seats.shape), len(names)), strict=True)),
    )


def _cells(
    cell: Ints, shape: tuple[int, int], results: Ints, scores: Floats | None
) -> list[list[MapCell]]:
    """`cell`, `results` and `scores` have an entry for each seat of each match."""
    size = shape[0] * shape[1]
    counts = np.bincount((3 * cell + results).ravel(), minlength=3 * size).reshape(size, 3)
    means = [None] * size
    if scores is not None:
        totals = np.bincount(cell.ravel(), scores.ravel(), size)
        means = (totals / np.maximum(counts.sum(axis=1), 1)).tolist()
    flat = [
        MapCell(WinDrawLoss(*record), mean)
        for record, mean in zip(counts.tolist(), means, strict=True)
    ]
    return [flat[first : first + shape[1]] for first in range(0, size, shape[1])]

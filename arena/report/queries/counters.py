"""Works out the means of the bots' counters, in all their matches and by result."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np

from arena.report.queries.highlights import results_of
from arena.store.columns import Columns
from arena.store.reader import ResultsReader
from leaderboards.rating.leaderboard import CounterMeans, Leaderboard
from leaderboards.rating.rate import anchor_names
from leaderboards.site.content import SeatResult

_MAX_SHOWN = 20
"""Each of a bot's processes may use other names. Only its most used ones get means."""
_BY_RESULT = (SeatResult.WIN, SeatResult.DRAW, SeatResult.LOSS)


def counter_means(store: ResultsReader, columns: Columns) -> dict[int, dict[str, CounterMeans]]:
    """The means of each of `columns.players` that has counted anything, by its index.

    They are means over its seats, and a seat that did not use a counter has 0.
    """
    stored = {lineup.id: [*store.counters(lineup)] for lineup in columns.lineups}
    if not any(stored.values()):
        return {}
    seats, kinds = columns.seats, len(SeatResult)
    results = results_of(seats["rank"], seats["side"], np.zeros_like(seats["fault"]))
    cells = columns.player * kinds + results
    played = np.bincount(cells.ravel(), minlength=len(columns.players) * kinds).reshape(-1, kinds)
    ids = np.array([lineup.id for lineup in columns.lineups])[columns.lineup]
    matches = zip(ids.tolist(), columns.counter.tolist(), columns.rotation.tolist(), strict=True)
    cells_of = dict(zip(matches, cells.tolist(), strict=True))
    sums = defaultdict[tuple[int, str], list[float]](lambda: [0.0] * kinds)
    uses = defaultdict[int, Counter[str]](Counter)
    for match, seat, totals in chain.from_iterable(stored.values()):
        if match in cells_of:
            player, result = divmod(cells_of[match][seat], kinds)
            uses[player].update(totals.keys())
            for name, total in totals.items():
                sums[player, name][result] += total

    def means(player: int, name: str) -> CounterMeans:
        total, count = sums[player, name], played[player].tolist()
        codes = map(list(SeatResult).index, _BY_RESULT)
        by_result = (total[code] / count[code] if count[code] else None for code in codes)
        return CounterMeans(sum(total) / sum(count), *by_result)

    return {
        player: {name: means(player, name) for name, _ in sorted(names.most_common(_MAX_SHOWN))}
        for player, names in uses.items()
    }


def with_counters(store: ResultsReader, columns: Columns, leaderboard: Leaderboard) -> Leaderboard:
    """Adds the means to the rows. A competition's are private, so there it adds nothing."""
    if store.is_of_competition() or not (means := counter_means(store, columns)):
        return leaderboard
    players = anchor_names(columns.players)
    rows = [replace(row, counters=means.get(players[row.bot], {})) for row in leaderboard.rows]
    return replace(leaderboard, rows=rows)

"""Chooses a ladder's deals, so that no line-up gets a start again before it has had them all.

A deal's counter decides its start. In a tournament each line-up counts 0, 1, 2 and so on. A ladder
has one count for all its line-ups, so each must skip the counters of the starts that it has had.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice

from arena.lineups import Deals, Lineup
from arena.starts.pool import NO_POOL
from arena.store.pools import stored_counters
from arena.store.reader import ResultsReader

logger = logging.getLogger(__name__)


class LadderDeals:
    def __init__(self, board: str, reserve: Callable[[int], range]) -> None:
        """`reserve` returns so many counters that have never been used."""
        self._board, self._reserve = board, reserve
        self._pool = NO_POOL
        self._times: dict[Lineup, Counter[int]] = {}
        """How often each line-up has had each start, in groups that are stored or planned."""
        self._has_warned = False

    def plan(self, results: ResultsReader, groups: Mapping[Lineup, int]) -> list[Deals]:
        self._pool, total = results.pool(self._board), sum(groups.values())
        unused = (counter for step in count() for counter in self._reserve(total << step))
        deals = []
        for lineup, wanted in groups.items():
            due = unused if self._pool is NO_POOL else self._due(results, lineup, unused)
            deals.append(Deals(lineup, list(islice(due, wanted))))
        return deals

    def take_back(self, deals: Sequence[Deals]) -> None:
        """Frees the starts of groups that were planned and not played."""
        for lineup, counters in deals:
            if lineup in self._times:
                self._times[lineup].subtract(map(self._pool.number, counters))

    def _due(self, results: ResultsReader, lineup: Lineup, unused: Iterator[int]) -> Iterator[int]:
        """Those of the counters whose starts the line-up has not had in its current lap."""
        pool = self._pool
        if lineup not in self._times:
            self._times[lineup] = Counter(map(pool.number, stored_counters(results.sql, lineup)))
        times = self._times[lineup]
        had = times.total()
        for counter in unused:
            if times[number := pool.number(counter)] <= had // pool.size:
                times[number] += 1
                had += 1
                if had > pool.size and pool.has_openings and not self._has_warned:
                    self._has_warned = True
                    logger.warning("%s", pool.ran_out(self._board))
                yield counter

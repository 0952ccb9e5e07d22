"""How many results a second the driver and its store can take from workers that do nothing else."""

import tempfile
import time
from functools import partial
from pathlib import Path

from arena.cluster.fleet import ClusterSettings, open_fleet
from arena.cluster.worker import Files, Worker
from arena.lineups import Deals, Lineup
from arena.packages.sources import open_sources
from arena.play.orders import Batch, Packages, Report
from arena.store.kept import find_kept
from arena.store.writer import write
from arena.tournament.config import Venue
from arena.tournament.dispatcher import Dispatcher
from arena.tournament.terms import agree_terms
from benchmarks.stack import Quiet
from engine.catalog import parse_board

_IN_A_BATCH = 1000
"""About what a real worker plays of higgins in one batch."""


class Parrot(Worker):
    """Plays a few real matches, and then reports those for every batch."""

    _sample: Report | None = None

    def play(self, batch: Batch, packages: Packages, seconds: float, files: Files) -> Report:
        if self._sample is None:
            few = Batch(batch.board, 0, [Deals(batch.deals[0].lineup, range(_IN_A_BATCH))])
            self._sample = super().play(few, packages, 1, files)
        sample = [row[3:] for row in self._sample.rows]
        rows = [
            (lineup.id, batch.rotation, counter, *sample[counter % len(sample)])
            for lineup, counters in batch.split(_IN_A_BATCH)[0].deals
            for counter in counters
        ]
        return Report(rows, [], 0, seconds, 0, 0)


def driver_rate(board: str, matches: int) -> float:
    """Matches stored for each second of the driver's CPU, in all its threads."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_sources(partial(find_kept, Path(scratch))) as sources,
        write(Path(scratch)) as store,
    ):
        conditions = agree_terms(store, Venue(), [parse_board(board)])
        bots = [sources.pack(f"{name}=random") for name in "ab"]
        store.enter(bots, sources.shelf)
        lineup = Lineup.of(board, [bot.key for bot in bots])
        with open_fleet(ClusterSettings(workers=2, worker=Parrot), conditions, print) as fleet:
            dispatcher = Dispatcher(store, fleet, Quiet())
            dispatcher.add({lineup: _IN_A_BATCH})
            dispatcher.finish()
            before, began = dispatcher.tally.matches, time.process_time()
            dispatcher.add({lineup: _IN_A_BATCH + matches // 2})
            dispatcher.finish()
            return (dispatcher.tally.matches - before) / (time.process_time() - began)

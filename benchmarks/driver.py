"""How many results a second the driver and its store can take from workers that do nothing else."""

import tempfile
import time
from functools import partial
from pathlib import Path

from arena.config.settings import RunSettings
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.ray_actor import Files, WorkerActor
from arena.dispatch.ray_pool import ClusterSettings, open_ray_pool
from arena.lineups import Deals, Lineup
from arena.packages.resolve import open_resolver
from arena.store.settings import save_or_check_settings
from arena.store.versions import resolve_version
from arena.store.writer import write
from arena.worker.messages import Batch, BatchResult, BotVersions
from benchmarks.stack import Quiet
from engine.catalog import parse_board

_IN_A_BATCH = 1000
"""About what a real worker plays of higgins in one batch."""


class Parrot(WorkerActor):
    """Plays a few real matches, and then reports those for every batch."""

    _sample: BatchResult | None = None

    def play(
        self, batch: Batch, packages: BotVersions, seconds: float, files: Files
    ) -> BatchResult:
        if self._sample is None:
            few = Batch(batch.board, 0, [Deals(batch.deals[0].lineup, range(_IN_A_BATCH))])
            self._sample = super().play(few, packages, 1, files)
        sample = [row[3:] for row in self._sample.rows]
        rows = [
            (lineup.id, batch.rotation, counter, *sample[counter % len(sample)])
            for lineup, counters in batch.split(_IN_A_BATCH)[0].deals
            for counter in counters
        ]
        return BatchResult(rows, [], 0, seconds, 0, 0)


def driver_rate(board: str, matches: int) -> float:
    """Matches stored for each second of the driver's CPU, in all its threads."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_resolver(partial(resolve_version, Path(scratch))) as resolver,
        write(Path(scratch)) as store,
    ):
        worker_settings = save_or_check_settings(store, RunSettings(), [parse_board(board)])
        bots = [resolver.pack(f"{name}=random") for name in "ab"]
        store.enter(bots, resolver.archives)
        lineup = Lineup.of(board, [bot.key for bot in bots])
        with open_ray_pool(
            ClusterSettings(workers=2, worker=Parrot), worker_settings, print
        ) as fleet:
            dispatcher = Dispatcher(store, fleet, Quiet())
            dispatcher.add({lineup: _IN_A_BATCH})
            dispatcher.finish()
            before, began = dispatcher.tally.matches, time.process_time()
            dispatcher.add({lineup: _IN_A_BATCH + matches // 2})
            dispatcher.finish()
            return (dispatcher.tally.matches - before) / (time.process_time() - began)

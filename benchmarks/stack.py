"""Times tournaments through the whole stack: worker, referee, gRPC, bot processes and store."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil

from arena.config.hosting import HostingSettings
from arena.config.layout import DATABASE
from arena.config.settings import RunSettings
from arena.packages.resolve import open_resolver
from arena.schedules.round_robin import RoundRobin
from arena.store.versions import resolve_version
from arena.tournament.run import ProgressListener, open_run
from engine.catalog import parse_board


@dataclass(frozen=True)
class Leg:
    """One board played up to a total of matches, and what that took."""

    board: str
    total: int
    matches: int = 0
    decisions: int = 0
    seconds: float = 0.0
    driver_memory: int = 0
    stored_bytes: int = 0

    @property
    def rate(self) -> float:
        return self.decisions / self.seconds


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Keeps this thread, and all that it starts, on so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def tournament(legs: Sequence[Leg], *, cores: int, sandbox: bool = False) -> list[Leg]:
    """Plays the legs in a new process, between two copies of `random`. One core needs no Ray.

    The clock starts when the first worker is ready, so the bots' starts are counted.
    """
    with pinned(cores), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_play, legs, cores, sandbox).result()


def _play(legs: Sequence[Leg], cores: int, sandbox: bool) -> list[Leg]:
    os.environ |= {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    boards = [parse_board(leg.board) for leg in legs]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = RunSettings(out=folder, workers=cores, hosting=HostingSettings(sandbox=sandbox))
        with (
            open_resolver(partial(resolve_version, folder)) as resolver,
            open_run(settings, boards, "round-robin", ProgressListener()) as run,
        ):
            field = [resolver.pack(f"random {n}=random") for n in range(2)]
            run.store.register_versions(field, resolver.archives)
            keys, played = [bot.key for bot in field], []
            for leg, board in zip(legs, boards, strict=True):
                before = replace(run.stats)
                run.qualify({board.name: field})
                run.play([RoundRobin(board, keys, leg.total)])
                stats = run.stats
                assert not stats.faults
                run.store.sql.execute("PRAGMA wal_checkpoint")
                played.append(
                    replace(
                        leg,
                        matches=stats.matches - before.matches,
                        decisions=stats.decisions - before.decisions,
                        seconds=stats.seconds - before.seconds,
                        driver_memory=psutil.Process().memory_info().rss,
                        stored_bytes=(folder / DATABASE).stat().st_size,
                    )
                )
    return played

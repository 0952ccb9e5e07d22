"""Times tournaments through the whole stack: worker, referee, gRPC, bot processes and store."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

import psutil

from arena.config.hosting import HostingSettings
from arena.config.layout import DATABASE
from arena.config.settings import RunSettings
from arena.packages.resolve import set_params
from arena.programs.games import open_boards
from arena.schedules.round_robin import RoundRobin
from arena.store.versions import open_resolver
from arena.tournament.run import ProgressListener, open_run

_RANDOM = """\
import runpy, sys
from bots.builtin.random import Random

Random.reads = {!r}
sys.argv[1:] = ["random"]
runpy.run_module("bots.builtin")
"""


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


def tournament(
    legs: Sequence[Leg],
    *,
    cores: int,
    sandbox: bool = False,
    reads: Sequence[str] | None = None,
    python: Path | None = None,
    bot: str | None = None,
    params: Mapping[str, str] | None = None,
) -> list[Leg]:
    """Plays the legs in a new process, between two copies of `random`. One core needs no Ray.

    The built-in reads nothing, but here it asks for `reads`, and by default for everything.
    `bot` plays in its place, with `params`.
    The clock starts when the first worker is ready, so the bots' starts are counted.
    """
    hosting = HostingSettings(sandbox=sandbox, python=python)
    with pinned(cores), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_play, legs, cores, hosting, reads, bot, params or {}).result()


def _play(
    legs: Sequence[Leg],
    cores: int,
    hosting: HostingSettings,
    reads: Sequence[str] | None,
    bot: str | None,
    params: Mapping[str, str],
) -> list[Leg]:
    os.environ |= {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    boards = [open_boards([leg.board], hosting)[0] for leg in legs]
    with tempfile.TemporaryDirectory() as scratch:
        folder, reader = Path(scratch, "results"), Path(scratch, "reader.py")
        reader.write_text(_RANDOM.format(reads))
        settings = RunSettings(out=folder, workers=cores, hosting=hosting)
        with (
            open_resolver(folder) as resolver,
            open_run(settings, boards, "round-robin", ProgressListener()) as run,
        ):
            field = [set_params(resolver.pack(f"bot {n}={bot or reader}"), params) for n in (0, 1)]
            run.store.register_versions(field, resolver.archives)
            keys, played = [version.key for version in field], []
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

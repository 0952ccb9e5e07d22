"""Times tournaments through the whole stack: Ray worker, referee, gRPC, bot processes and store."""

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
from arena.schedules.round_robin import round_robin
from arena.store.versions import resolve_version
from arena.tournament.session import open_run
from engine.catalog import parse_board


@dataclass(frozen=True)
class Leg:
    """One board played up to a total of matches, and what that took."""

    board: str
    total: int
    matches: int = 0
    decisions: int = 0
    seconds: float = 0.0
    starting: float = 0.0
    """The share of the workers' time that went on starting processes."""
    bot_memory: int = 0
    driver_memory: int = 0
    stored_bytes: int = 0

    @property
    def rate(self) -> float:
        return self.decisions / self.seconds


class Quiet:
    def warn(self, message: str) -> None:
        raise RuntimeError(message)

    def expect(self, matches: int) -> None: ...

    def advance(self, matches: int) -> None: ...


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
    legs: Sequence[Leg], *, cores: int, bots: int | None = None, sandbox: bool = False
) -> list[Leg]:
    """Plays the legs in a new process, on a new Ray, among copies of `random`.

    The clock starts when Ray's first worker is ready, so the bots' starts are counted.
    """
    with pinned(cores), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_play, legs, cores, bots, sandbox).result()


def _play(legs: Sequence[Leg], cores: int, bots: int | None, sandbox: bool) -> list[Leg]:
    os.environ |= {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    boards = [parse_board(leg.board) for leg in legs]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = RunSettings(out=folder, workers=cores, hosting=HostingSettings(sandbox=sandbox))
        with (
            open_resolver(partial(resolve_version, folder)) as resolver,
            open_run(settings, boards, "round-robin", Quiet()) as session,
        ):
            field = [resolver.pack(f"random {n}=random") for n in range(bots or 2)]
            session.store.enter(field, resolver.archives)
            keys, played = [bot.key for bot in field], []
            for leg, board in zip(legs, boards, strict=True):
                before, seconds = replace(session.tally), session.seconds
                session.qualify({board.name: field})
                session.play(round_robin(board, keys, leg.total, session.store.secret()))
                tally = session.tally
                assert not tally.faults
                session.store.sql.execute("PRAGMA wal_checkpoint")
                played.append(
                    replace(
                        leg,
                        matches=tally.matches - before.matches,
                        decisions=tally.decisions - before.decisions,
                        seconds=session.seconds - seconds,
                        starting=tally.start_seconds / tally.worker_seconds,
                        bot_memory=tally.memory,
                        driver_memory=psutil.Process().memory_info().rss,
                        stored_bytes=(folder / DATABASE).stat().st_size,
                    )
                )
    return played

"""The things that a worker can be asked to do. An executor runs each in the same way."""

import gc
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner
from arena.worker.messages import Batch, BatchResult, BotVersions, QualificationFailure

T = TypeVar("T")


@dataclass(frozen=True)
class QualifyTask:
    bot: BotVersion
    boards: Sequence[str]

    @property
    def bots(self) -> BotVersions:
        return {self.bot.key: self.bot}

    async def run(self, runner: MatchRunner) -> dict[str, QualificationFailure]:
        return await runner.qualify(self.bot, self.boards)


@dataclass(frozen=True)
class PlayTask:
    batch: Batch
    bots: BotVersions
    seconds: float
    """About how long the batch may take. The worker leaves the groups that don't fit."""

    async def run(self, runner: MatchRunner) -> BatchResult:
        with _rare_garbage_collection():
            return await self.play(runner)

    async def play(self, runner: MatchRunner) -> BatchResult:
        """For a process that does other things too, and so keeps its garbage collection."""
        return await runner.play(self.batch, self.bots, self.seconds)


@dataclass(frozen=True)
class Errand(Generic[T]):
    """Work whose result is not stored, such as a check. It gets a runner of its own."""

    work: Callable[[MatchRunner], Awaitable[T]]
    """It is pickled, and so is its result."""
    settings: WorkerSettings
    bots: BotVersions
    archives: ArchiveStore
    """Where the bots' files are, on the machine that asks."""

    async def run(self, runner: MatchRunner) -> T:
        async with runner.another(self.settings) as own:
            return await self.work(own)


Task = QualifyTask | PlayTask | Errand[Any]


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Play makes many small objects and few cycles, so the garbage collector finds little."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

"""The Ray actor: a stage that gets its bots' files from the object store."""

import asyncio
import gc
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from arena.config.settings import WorkerSettings
from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner, open_runner
from arena.worker.messages import Batch, BatchResult, BotVersions, QualificationFailure

Files = Mapping[str, Sequence[Any]]
"""Object references to the pieces of each archive, by its hash."""


class WorkerActor:
    """Ray calls one method at a time, and each runs the event loop until it is done."""

    _runner: MatchRunner

    def __init__(self) -> None:
        self._run = asyncio.Runner().run
        self._stack = AsyncExitStack()
        self._files: Files = {}
        self._downloads = AsyncExitStack()

    def open(self, worker_settings: WorkerSettings, environment: Mapping[str, str] | None) -> str:
        """Returns how this node enforces limits."""
        runner = open_runner(worker_settings, self._download, environment=environment)
        self._runner = self._run(self._stack.enter_async_context(runner))
        # Play makes many small objects and hardly a cycle, so the collector finds little.
        gc.freeze()
        gc.set_threshold(50_000)
        return self._runner.host.enforcement

    def qualify(
        self, package: BotVersion, boards: Sequence[str], files: Files
    ) -> dict[str, QualificationFailure]:
        refusals: dict[str, QualificationFailure] = self._with(
            files, self._runner.qualify(package, boards)
        )
        return refusals

    def play(
        self, batch: Batch, packages: BotVersions, seconds: float, files: Files
    ) -> BatchResult:
        report: BatchResult = self._with(files, self._runner.play(batch, packages, seconds))
        return report

    def close(self) -> None:
        self._run(self._stack.aclose())

    def _with(self, files: Files, job: Any) -> Any:
        self._files = files
        try:
            return self._run(job)
        finally:
            self._files = {}
            self._run(self._downloads.aclose())

    def _download(self, package: BotVersion) -> Path:
        import ray

        folder = self._downloads.enter_context(tempfile.TemporaryDirectory(prefix="arena-bot-"))
        path = Path(folder, "bot.tar")
        with path.open("wb") as file:
            for reference in self._files[package.files]:
                piece: Any = ray.get(reference)
                file.write(piece)
        return path

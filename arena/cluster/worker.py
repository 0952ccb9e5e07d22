"""The Ray actor: a stage that gets its bots' files from the object store."""

import asyncio
import gc
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from arena.packages.package import Package
from arena.play.orders import Batch, Conditions, Packages, Refused, Report
from arena.play.stage import Stage, open_stage

Files = Mapping[str, Sequence[Any]]
"""Object references to the pieces of each archive, by its hash."""


class Worker:
    """Ray calls one method at a time, and each runs the event loop until it is done."""

    _stage: Stage

    def __init__(self) -> None:
        self._run = asyncio.Runner().run
        self._stack = AsyncExitStack()
        self._files: Files = {}
        self._downloads = AsyncExitStack()

    def open(self, conditions: Conditions, environment: Mapping[str, str] | None) -> str:
        """Returns how this node enforces limits."""
        stage = open_stage(conditions, self._download, environment=environment)
        self._stage = self._run(self._stack.enter_async_context(stage))
        # Play makes many small objects and hardly a cycle, so the collector finds little.
        gc.freeze()
        gc.set_threshold(50_000)
        return self._stage.host.enforcement

    def qualify(self, package: Package, boards: Sequence[str], files: Files) -> dict[str, Refused]:
        refusals: dict[str, Refused] = self._with(files, self._stage.qualify(package, boards))
        return refusals

    def play(self, batch: Batch, packages: Packages, seconds: float, files: Files) -> Report:
        report: Report = self._with(files, self._stage.play(batch, packages, seconds))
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

    def _download(self, package: Package) -> Path:
        import ray

        folder = self._downloads.enter_context(tempfile.TemporaryDirectory(prefix="arena-bot-"))
        path = Path(folder, "bot.tar")
        with path.open("wb") as file:
            for reference in self._files[package.files]:
                piece: Any = ray.get(reference)
                file.write(piece)
        return path

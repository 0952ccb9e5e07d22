"""The Ray actor: a match runner that gets its bots' files from Ray's object store."""

import asyncio
import gc
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from typing import Any

from arena.config.settings import WorkerSettings
from arena.dispatch.ray_init import users_environment
from arena.hosting.process.affinity import pin_worker
from arena.packages.version import Packed
from arena.worker.match_runner import MatchRunner, open_runner
from arena.worker.tasks import Task

ArchiveReferences = Mapping[str, Sequence[Any]]
"""Ray's references to the pieces of each archive, by the archive's hash."""


class WorkerActor:
    """Ray calls one method at a time, and each runs the event loop until it is done."""

    _runner: MatchRunner

    def __init__(self) -> None:
        self._run = asyncio.Runner().run
        self._stack = AsyncExitStack()
        self._archives: ArchiveReferences = {}
        self._downloads = ExitStack()

    def node(self) -> str:
        import ray

        return str(ray.get_runtime_context().get_node_id())

    def open(
        self,
        settings: WorkerSettings,
        environment: Mapping[str, str] | None,
        index: int,
        workers: int,
    ) -> str:
        """Returns how this node enforces limits. `index` counts among the node's `workers`."""
        runner = open_runner(
            settings, self._download, environment=environment or users_environment()
        )
        self._runner = self._run(self._stack.enter_async_context(runner))
        if settings.pin:
            pin_worker(index, workers)
        gc.freeze()  # The garbage collector then skips all that was imported.
        return self._runner.host.enforcement

    def run(self, task: Task, archives: ArchiveReferences) -> object:
        self._archives = archives
        try:
            with self._downloads:
                return self._run(task.run(self._runner))
        finally:
            self._archives = {}

    def close(self) -> None:
        self._run(self._stack.aclose())

    def _download(self, bot: Packed) -> Path:
        import ray

        folder = self._downloads.enter_context(tempfile.TemporaryDirectory(prefix="arena-bot-"))
        path = Path(folder, "bot.tar")
        with path.open("wb") as file:
            for reference in self._archives[bot.files]:
                piece: Any = ray.get(reference)
                file.write(piece)
        return path

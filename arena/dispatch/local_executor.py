"""One worker on a thread of this process, with no Ray."""

import asyncio
import threading
from contextlib import suppress
from itertools import count
from queue import SimpleQueue

from arena.config.settings import WorkerSettings
from arena.dispatch.demand import Demand
from arena.dispatch.executor import TaskDone, WorkerEvent, WorkerLost, WorkerReady, drain
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.worker.match_runner import open_runner
from arena.worker.tasks import Task
from engine.errors import ArenaError

_CLOSE_SECONDS = 10.0


class LocalExecutor:
    """The worker has an event loop of its own, so the caller may already be running one."""

    def __init__(self, settings: WorkerSettings, archives: ArchiveStore) -> None:
        self._settings = settings
        self._archives = archives
        self._events: SimpleQueue[WorkerEvent | Exception] = SimpleQueue()
        self._tasks: asyncio.Queue[Task | None] = asyncio.Queue()
        self._is_busy = False
        self._loop = asyncio.new_event_loop()
        self._main = self._loop.create_task(self._work())
        self._thread = threading.Thread(target=self._run, name="arena worker", daemon=True)
        self._thread.start()

    def submit(self, worker: int, task: Task) -> None:
        self._is_busy = True
        self._loop.call_soon_threadsafe(self._tasks.put_nowait, task)

    def poll(self, seconds: float) -> list[WorkerEvent]:
        events = []
        for event in drain(self._events, seconds):
            if isinstance(event, Exception):
                raise event
            self._is_busy = False
            events.append(event)
        return events

    def want(self, demand: Demand) -> None:
        """There is always one worker."""

    def forget(self, bot: BotVersion) -> None:
        """Nothing is held, because the worker reads each archive where it is."""

    def close(self) -> None:
        with suppress(RuntimeError):  # The loop has already ended if the worker could not start.
            if self._is_busy:
                self._loop.call_soon_threadsafe(self._main.cancel)
            else:
                self._loop.call_soon_threadsafe(self._tasks.put_nowait, None)
        self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._main]))

    async def _work(self) -> None:
        for worker in count():
            is_ready = False
            try:
                async with open_runner(self._settings, self._archives.path) as runner:
                    is_ready = True
                    self._events.put(WorkerReady(worker, runner.host.enforcement))
                    while task := await self._tasks.get():
                        self._events.put(TaskDone(worker, await task.run(runner)))
                return
            except Exception as error:
                if not is_ready:
                    self._events.put(error)
                    return
                is_plain = isinstance(error, ArenaError | OSError | RuntimeError)
                self._events.put(WorkerLost(worker, f"with: {error if is_plain else repr(error)}"))

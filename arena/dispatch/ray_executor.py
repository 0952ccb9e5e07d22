"""Runs tasks on Ray, through a child process that is Ray's driver.

Ray changes the environment, the signal handlers and the working folder of its driver, and ends
that process when the cluster dies. In a child process, none of that reaches arena's caller.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO

from arena.config.settings import WorkerSettings
from arena.dispatch.executor import WorkerEvent, WorkerLost, WorkerReady, drain
from arena.dispatch.ray_init import driver_environment, ray_folder
from arena.dispatch.ray_pool import ClusterSettings, RayWorkerPool
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.worker.tasks import Task
from engine.errors import ArenaError

_MAX_STARTS = 3
_CLOSE_SECONDS = 15.0

logger = logging.getLogger(__name__)


class RayExecutor:
    def __init__(
        self, cluster: ClusterSettings, settings: WorkerSettings, archives: ArchiveStore
    ) -> None:
        self._pool = RayWorkerPool(cluster, settings, ArchiveStore(archives.folder.absolute()))
        self._address = cluster.address
        self._workers: set[int] = set()
        self._failed_starts = 0
        self._driver: _RayDriver | None = _RayDriver(self._address, self._pool)

    def submit(self, worker: int, task: Task) -> None:
        if self._driver:
            self._driver.send((worker, task))

    def forget(self, bot: BotVersion) -> None:
        if self._driver:
            self._driver.send(bot)

    def poll(self, seconds: float) -> list[WorkerEvent]:
        self._driver = self._driver or _RayDriver(self._address, self._pool)
        events: list[WorkerEvent] = []
        for message in drain(self._driver.messages, seconds):
            if isinstance(message, str):
                logger.warning(message)
            elif isinstance(message, Exception):
                return events + self._ended(message)
            else:
                self._track(message)
                events.append(message)
        return events

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            driver.close()

    def _track(self, event: WorkerEvent) -> None:
        if isinstance(event, WorkerReady):
            self._workers.add(event.worker)
            self._failed_starts = 0
        elif isinstance(event, WorkerLost):
            self._workers.discard(event.worker)

    def _ended(self, error: Exception) -> list[WorkerEvent]:
        """Clears up after a driver that has ended. The next `poll` starts another."""
        self.close()
        if self._workers:
            logger.warning("%s Starting it again.", error)
            lost, self._workers = self._workers, set()
            return [WorkerLost(worker, f"in Ray: {error}") for worker in lost]
        if isinstance(error, ArenaError):
            raise error
        self._failed_starts += 1
        if self._failed_starts < _MAX_STARTS:
            logger.warning("%s Trying again.", error)
            return []
        self._failed_starts = 0
        advice = "Check the cluster." if self._address else "To play without Ray, add --workers 1."
        raise ArenaError(f"{error} It was tried {_MAX_STARTS} times. {advice}")


class _RayDriver:
    """The child process. Its last message is an exception that says why it ended."""

    def __init__(self, address: str | None, pool: RayWorkerPool) -> None:
        self.messages: SimpleQueue[WorkerEvent | str | Exception] = SimpleQueue()
        with ExitStack() as stack:
            folder = stack.enter_context(ray_folder())
            # A private Ray has a home of its own, and the bots' toolchains need the user's.
            bots_environment = None if address else dict(os.environ)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "arena.dispatch.ray_driver", folder],
                # Ray puts its working folder first on its workers' sys.path, where a user's own
                # engine.py would replace ours.
                cwd=folder,
                env=driver_environment(address, folder),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if os.environ.get("ARENA_DEBUG") else subprocess.DEVNULL,
                # Ctrl-C then reaches only arena, which ends Ray in good order.
                start_new_session=True,
            )
            self._stack = stack.pop_all()
        self._outbox: SimpleQueue[object] = SimpleQueue()
        for pump, pipe in ((self._read, self._process.stdout), (self._write, self._process.stdin)):
            threading.Thread(target=pump, args=[pipe], daemon=True).start()
        self.send((pool, bots_environment))

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        """The driver stops Ray when its input ends, which also happens if we are killed."""
        self.send(None)
        with self._stack:
            try:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_CLOSE_SECONDS)
            finally:
                if self._process.returncode != 0:
                    self._kill()

    def _kill(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            for message in iter(self._outbox.get, None):
                pickle.dump(message, pipe)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
            while True:
                self.messages.put(pickle.load(pipe))
        self.messages.put(ConnectionError("Ray has stopped."))

"""Runs tasks on Ray, through a child process that is Ray's driver.

Ray changes the environment, the signal handlers and the working folder of its driver, and ends
that process when the cluster dies. In a child process, none of that reaches arena's caller.
"""

import logging
import os
import subprocess
import threading
import time
from contextlib import ExitStack
from queue import SimpleQueue

from arena.config.settings import WorkerSettings
from arena.dispatch.demand import Demand
from arena.dispatch.executor import WorkerEvent, WorkerLost, WorkerReady, drain
from arena.dispatch.pipes import end_child, start_child
from arena.dispatch.ray_init import NoCluster, driver_environment, ray_folder
from arena.dispatch.ray_pool import ClusterSettings, RayWorkerPool
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.worker.tasks import Task
from engine.errors import ArenaError, BadInput

_MAX_STARTS = 3
_WAIT_MINUTES = 15
"""How long a run waits for a cluster that it has lost, which is enough for a reboot."""
_RETRY_SECONDS = 2.0

logger = logging.getLogger(__name__)


class RayExecutor:
    def __init__(
        self, cluster: ClusterSettings, settings: WorkerSettings, archives: ArchiveStore
    ) -> None:
        self._pool = RayWorkerPool(cluster, settings, ArchiveStore(archives.folder.absolute()))
        self._address = cluster.address
        self._workers: set[int] = set()
        self._failed_starts = 0
        self._wait_until: float | None = None
        """It is set from the loss of a cluster until a worker is ready again."""
        self._has_played = False
        self._retry_at = 0.0
        self._driver: _RayDriver | None = _RayDriver(self._address, self._pool)

    def submit(self, worker: int, task: Task) -> None:
        if self._driver:
            self._driver.send((worker, task))

    def want(self, demand: Demand) -> None:
        if self._driver:
            self._driver.send(demand)

    def forget(self, bot: BotVersion) -> None:
        if self._driver:
            self._driver.send(bot)

    def poll(self, seconds: float) -> list[WorkerEvent]:
        if not self._driver and (pause := self._retry_at - time.monotonic()) > 0:
            time.sleep(min(pause, seconds))
            return []
        try:
            self._driver = self._driver or _RayDriver(self._address, self._pool)
        except NoCluster as error:
            return self._ended(error)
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
            self._failed_starts, self._has_played, self._wait_until = 0, True, None
        elif isinstance(event, WorkerLost):
            self._workers.discard(event.worker)

    def _ended(self, error: Exception) -> list[WorkerEvent]:
        """Clears up after a driver that has ended. The next `poll` starts another."""
        self.close()
        lost, self._workers = self._workers, set()
        if self._address and self._has_played and isinstance(error, ConnectionError | NoCluster):
            self._wait_for_cluster(error)
        elif lost:
            logger.warning("%s Starting it again.", error)
        else:
            self._count_failed_start(error)
        return [WorkerLost(worker, f"in Ray: {error}") for worker in lost]

    def _wait_for_cluster(self, error: Exception) -> None:
        now = time.monotonic()
        self._retry_at = now + _RETRY_SECONDS
        if self._wait_until is None:
            self._wait_until = now + 60 * _WAIT_MINUTES
            logger.warning("Lost the cluster. Waiting up to %d minutes for it.", _WAIT_MINUTES)
        elif now > self._wait_until:
            raise ArenaError(f"The cluster has not come back in {_WAIT_MINUTES} minutes. {error}")

    def _count_failed_start(self, error: Exception) -> None:
        if isinstance(error, ArenaError | BadInput):
            raise error
        self._failed_starts += 1
        if self._failed_starts < _MAX_STARTS:
            logger.warning("%s Trying again.", error)
            return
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
            self._process, self._pipes = start_child(
                "arena.dispatch.ray_driver",
                folder,
                # Ray puts its working folder first on its workers' sys.path, where a user's own
                # engine.py would replace ours.
                cwd=folder,
                env=driver_environment(address, folder),
                stderr=None if os.environ.get("ARENA_DEBUG") else subprocess.DEVNULL,
            )
            self._stack = stack.pop_all()
        self._outbox: SimpleQueue[object] = SimpleQueue()
        for pump in self._read, self._write:
            threading.Thread(target=pump, daemon=True).start()
        self.send((pool, bots_environment))

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def close(self) -> None:
        """The driver stops Ray when its input ends, which also happens if we are killed."""
        self.send(None)
        with self._stack:
            end_child(self._process)

    def _write(self) -> None:
        for message in iter(self._outbox.get, None):
            self._pipes.send(message)
        self._pipes.stop_sending()

    def _read(self) -> None:
        with self._pipes.incoming:
            for message in self._pipes.messages():
                self.messages.put(message)
        self.messages.put(ConnectionError("Ray has stopped."))

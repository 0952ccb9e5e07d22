"""What the dispatcher needs from whatever runs its tasks. Workers are known by their numbers."""

from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from arena.dispatch.demand import Demand
from arena.packages.version import BotVersion
from arena.worker.tasks import Task

MAX_ATTEMPTS = 4
"""How often something is tried before a failure on our side is reported."""

T = TypeVar("T")


@dataclass(frozen=True)
class WorkerReady:
    worker: int
    enforcement: str
    """How the worker holds bots to their limits."""
    node: str = ""


@dataclass(frozen=True)
class TaskDone:
    worker: int
    result: Any


@dataclass(frozen=True)
class WorkerLost:
    """The worker is gone, with any task that it had. The executor starts another if needed."""

    worker: int
    reason: str | None
    """None if it was let go because it was idle."""


WorkerEvent = WorkerReady | TaskDone | WorkerLost


class Executor(Protocol):
    def submit(self, worker: int, task: Task) -> None:
        """Starts a task on a worker that is ready and has no other."""

    def poll(self, seconds: float) -> list[WorkerEvent]:
        """Waits at most this long for events. Raises ArenaError if no worker can be started."""

    def want(self, demand: Demand) -> None:
        """Says what the run could use from now on."""

    def forget(self, bot: BotVersion) -> None:
        """Frees what is held for a bot that will not play again."""

    def close(self) -> None:
        """Ends the workers and their bots. Tasks that are in progress are dropped."""


def drain(queue: SimpleQueue[T], seconds: float) -> list[T]:
    """Waits at most this long for an item, and then returns all that are in the queue."""
    try:
        first = queue.get(timeout=seconds)
    except Empty:
        return []
    return [first, *(queue.get() for _ in range(queue.qsize()))]

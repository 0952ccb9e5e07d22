"""A task in the dispatcher's hands, and when a second worker should try it too."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from arena.worker.tasks import Task

_MAX_COPIES = 3


@dataclass(eq=False)
class Job:
    task: Task
    done: Callable[[Any], None]
    give_up: Callable[[str], None]
    patience: Callable[[], float] = lambda: math.inf
    """The seconds after which it is overdue."""
    attempts: int = 0
    nodes: dict[int, str] = field(default_factory=dict)
    """The workers that have it, each with its node. The first answer counts."""
    began: float = 0.0
    """When the last of them got it, in monotonic time."""


def backups(jobs: Iterable[Job], free: dict[int, str], now: float) -> dict[int, Job]:
    """Gives overdue jobs to free workers, so that a slow or silent node holds up no run.

    `free` has each worker's node. One on a node that is late itself would be no quicker.
    """
    overdue = [job for job in jobs if now - job.began > job.patience()]
    late_nodes = {node for job in overdue for node in job.nodes.values()}
    workers = (worker for worker, node in free.items() if node not in late_nodes)
    return dict(
        zip(workers, (job for job in overdue if len(job.nodes) < _MAX_COPIES), strict=False)
    )

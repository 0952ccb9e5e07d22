"""Watches a run from its executor: how busy the workers are, and what the driver costs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import psutil

from arena.api import run_tournament
from arena.config.units import format_size
from arena.dispatch.executor import Executor, TaskDone, WorkerEvent, WorkerReady
from arena.worker.tasks import PlayTask, Task


@dataclass
class Usage:
    """From when the first batch began until the last one was stored."""

    ready_at: list[float] = field(default_factory=list)
    began: float = 0.0
    ended: float = 0.0
    busy_seconds: float = 0.0
    """As the workers timed them. A batch that another worker ended first is left out."""
    matches: int = 0
    backups: int = 0
    cpu_seconds: float = 0.0
    memory: int = 0

    def rows(self, busy_target: str = "") -> list[tuple[str, str, str]]:
        seconds = self.ended - self.began
        offered = sum(max(self.ended - max(at, self.began), 0) for at in self.ready_at)
        busy = self.busy_seconds / offered
        return [
            ("workers that started", f"{len(self.ready_at):,}", ""),
            ("matches", f"{self.matches:,} in {seconds:.0f} s", ""),
            ("the workers' time in batches that were stored", f"{busy:.1%}", busy_target),
            ("batches given to a second worker", f"{self.backups:,}", ""),
            ("the driver's CPU", f"{self.cpu_seconds / seconds:.1%} of a core", ""),
            ("the driver's memory, at most", format_size(self.memory), ""),
        ]


class _Watched:
    def __init__(self, executor: Executor, usage: Usage) -> None:
        self._executor, self._usage = executor, usage
        self._tasks: dict[int, Task] = {}
        self._unanswered: set[int] = set()
        self._driver: list[psutil.Process] = []
        self._cpu_before = self._measure_at = 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._executor, name)

    def submit(self, worker: int, task: Task) -> None:
        if isinstance(task, PlayTask):
            if not self._driver:  # It is this process, and the one that talks to Ray.
                self._driver = [psutil.Process(), *psutil.Process().children()]
                self._usage.began, self._cpu_before = time.monotonic(), self._cpu()
            self._usage.backups += id(task) in self._unanswered
            self._tasks[worker] = task
            self._unanswered.add(id(task))
        self._executor.submit(worker, task)

    def poll(self, seconds: float) -> list[WorkerEvent]:
        events, usage, now = self._executor.poll(seconds), self._usage, time.monotonic()
        for event in events:
            task = self._tasks.pop(event.worker, None)
            if isinstance(event, WorkerReady):
                usage.ready_at.append(now)
            elif isinstance(event, TaskDone) and id(task) in self._unanswered:
                self._unanswered.remove(id(task))
                usage.busy_seconds += event.result.seconds
                usage.matches += len(event.result.rows)
                usage.ended = now
        if now > self._measure_at:
            self._measure_at = now + 1
            usage.memory = max(usage.memory, sum(one.memory_info().rss for one in self._driver))
        return events

    def close(self) -> None:
        self._usage.cpu_seconds = self._cpu() - self._cpu_before
        self._executor.close()

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._driver)


def watch_run(start_executor: Callable[..., Executor], **settings: Any) -> Usage:
    """Plays a whole tournament, with this executor in the place of Ray's."""
    usage = Usage()

    def start(*arguments: object) -> _Watched:
        return _Watched(start_executor(*arguments), usage)

    with patch("arena.dispatch.start.RayExecutor", start):
        run_tournament(**settings)
    return usage

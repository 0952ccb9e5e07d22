"""Gives tasks to free workers, retries those that fail, stores results and suspends bots.

Tournaments, duels, ladders and finals all play through it. They differ only in their policy,
which chooses the batch for each free worker.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from arena.dispatch.executor import MAX_ATTEMPTS, Executor, TaskDone, WorkerReady
from arena.dispatch.failing_games import FailingGames, GameFaultLog
from arena.dispatch.suspension import ConsecutiveFaults
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, QualificationFailure
from arena.worker.tasks import PlayTask, QualifyTask, Task
from engine.errors import ArenaError

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Assignment:
    batch: Batch
    seconds: float
    """About how long it may take."""


class DispatchPolicy(Protocol):
    def assign(self, worker: int, workers: int) -> Assignment | None:
        """Chooses a batch for a free worker, which is one of `workers`."""

    def done(self, assignment: Assignment, result: BatchResult) -> None:
        """Is called once the groups that were played are stored."""

    def give_up(self, assignment: Assignment, reason: str) -> None:
        """Is called when workers have failed at a batch too often. It may raise ArenaError."""


@dataclass
class RunStats:
    """What has been played since the dispatcher was made."""

    matches: int = 0
    decisions: int = 0
    faults: int = 0
    seconds: float = 0.0
    """From when the first worker was ready until the last match was stored."""

    def add(self, result: BatchResult) -> None:
        self.matches += len(result.rows)
        self.decisions += result.decisions
        self.faults += len(result.faults)


@dataclass
class _Job:
    task: Task
    done: Callable[[Any], None]
    give_up: Callable[[str], None]
    attempts: int = 0


class Dispatcher:
    """Everything happens inside `poll`, so the store has one writer on one thread."""

    def __init__(
        self, store: ResultsWriter, start_executor: Callable[[], Executor], schedule_name: str
    ) -> None:
        """The executor is started only when there is work, since Ray takes seconds to start."""
        self.stats = RunStats()
        self.suspended = {(out.board, out.bot) for out in store.exclusions() if out.suspended}
        """Pairs of a board and a bot. A policy begins no more groups for them."""
        self.failing_games = FailingGames()
        self.game_fault_log: GameFaultLog | None = None
        """A ladder sets this, since it has no end at which to report its game's faults."""
        self._store = store
        self._start_executor = start_executor
        self._schedule_name = schedule_name
        self._executor: Executor | None = None
        self._versions: dict[str, BotVersion] = {}
        self._with_variables: dict[str, BotVersion] = {}
        self._faults = ConsecutiveFaults()
        self._waiting: deque[_Job] = deque()
        """Qualifications and retries, which go before the policy's batches."""
        self._workers: dict[int, _Job | None] = {}
        self._ready_at: float | None = None

    @property
    def has_workers(self) -> bool:
        return bool(self._workers)

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting) or any(self._workers.values())

    def remember_variables(self, bots: Iterable[BotVersion]) -> None:
        """Lets these bots play with their variables, which the store never holds."""
        self._with_variables |= {bot.key: bot for bot in bots if bot.variables}

    def concurrency(self, key: str) -> int:
        return self._version(key).manifest.concurrency

    def qualify(
        self,
        bot: BotVersion,
        boards: Sequence[str],
        done: Callable[[dict[str, QualificationFailure]], None],
    ) -> None:
        """Tries a bot that the store has. `done` gets the boards that it cannot play."""
        self._waiting.append(_Job(QualifyTask(bot, boards), done, stop_the_run))

    def poll(self, policy: DispatchPolicy, seconds: float) -> None:
        """Gives each free worker a task, and waits at most this long for results."""
        self._executor = self._executor or self._start_executor()
        for worker in [worker for worker, job in self._workers.items() if job is None]:
            if job := self._next_job(policy, worker):
                self._workers[worker] = job
                self._executor.submit(worker, job.task)
        must_wait = self.is_busy or not self._workers
        for event in self._executor.poll(seconds if must_wait else 0):
            if isinstance(event, WorkerReady):
                self._add_worker(event)
            elif isinstance(event, TaskDone):
                job, self._workers[event.worker] = self._workers[event.worker], None
                assert job is not None
                job.done(event.result)
            elif job := self._workers.pop(event.worker):
                self._retry(job, event.reason.rstrip("."))

    def forget(self, bot: BotVersion) -> None:
        """Frees what is held for a bot that will not play again."""
        if self._executor:
            self._executor.forget(bot)

    def close(self) -> None:
        """Ends the workers. If no task was in progress, a later `poll` starts new ones."""
        executor, self._executor, self._workers = self._executor, None, {}
        if executor:
            executor.close()

    def _version(self, key: str) -> BotVersion:
        if key not in self._versions:
            self._versions = {key: stored.package for key, stored in self._store.versions().items()}
        return self._with_variables.get(key) or self._versions[key]

    def _add_worker(self, event: WorkerReady) -> None:
        self._workers[event.worker] = None
        if self._ready_at is None:
            self._ready_at = time.monotonic()
            self._store.record_run(self._schedule_name, event.enforcement)

    def _next_job(self, policy: DispatchPolicy, worker: int) -> _Job | None:
        if self._waiting:
            return self._waiting.popleft()
        if (assignment := policy.assign(worker, len(self._workers))) is None:
            return None
        batch = assignment.batch

        def done(result: BatchResult) -> None:
            self._commit(batch.split(result.groups)[0], result)
            policy.done(assignment, result)

        task = PlayTask(batch, {key: self._version(key) for key in batch.bots}, assignment.seconds)
        return _Job(task, done, lambda reason: policy.give_up(assignment, reason))

    def _commit(self, played: Batch, result: BatchResult) -> None:
        """Stores complete groups in one transaction, so no stored deal is still to be played."""
        lineups = {lineup for lineup, _ in played.deals}
        self._store.add_matches(
            lineups, result.rows, result.faults, result.game_faults, result.notes
        )
        self.failing_games.record(played.board, result)
        if self.game_fault_log:
            self.game_fault_log.record(result)
        for exclusion in self._faults.record(played, result.faults, result.game_faults):
            self._suspend(exclusion)
        assert self._ready_at is not None
        self.stats.add(result)
        self.stats.seconds = time.monotonic() - self._ready_at

    def _suspend(self, exclusion: Exclusion) -> None:
        if (exclusion.board, exclusion.bot) not in self.suspended:
            self.suspended.add((exclusion.board, exclusion.bot))
            self._store.exclude(exclusion)
            logger.warning("%s", exclusion)

    def _retry(self, job: _Job, reason: str) -> None:
        job.attempts += 1
        if job.attempts >= MAX_ATTEMPTS:
            job.give_up(reason)
        else:
            first_line = reason.partition("\n")[0].rstrip(".")
            logger.warning("A worker failed %s. Trying again.", first_line)
            self._waiting.appendleft(job)


def stop_the_run(reason: str) -> None:
    raise ArenaError(
        f"Workers failed {MAX_ATTEMPTS} times at the same task. The last one failed {reason}. "
        "No bot is blamed, and the same command resumes the run."
    )

"""Gives tasks to free workers, retries those that fail, stores results and suspends bots.

Tournaments, duels, ladders and finals all play through it. They differ only in their policy,
which chooses the batch for each free worker.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Protocol, TypeVar

from arena.dispatch.demand import ALL_CPUS, Demand
from arena.dispatch.executor import MAX_ATTEMPTS, Executor, TaskDone, WorkerEvent, WorkerReady
from arena.dispatch.failing_games import FailingGames, GameFaultLog
from arena.dispatch.jobs import Job, backups
from arena.dispatch.suspension import ConsecutiveFaults
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, QualificationFailure
from arena.worker.tasks import Errand, PlayTask, QualifyTask
from engine.errors import ArenaError

T = TypeVar("T")

_NO_WORKER = "The cluster has no worker for it."
_REVIEW_SECONDS = 0.25
_TASK_SECONDS = 15.0
"""A guess at a task that waits, which is most often a build."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Assignment:
    batch: Batch
    seconds: float
    """About how long it may take."""


class DispatchPolicy(Protocol):
    def assign(self, worker: int, workers: int) -> Assignment | None:
        """Chooses a batch for a free worker, which is one of `workers`."""

    def backlog(self) -> Demand:
        """The work that no worker has yet."""

    def patience(self, assignment: Assignment) -> float:
        """The seconds after which a batch is overdue, so that a free worker plays it too."""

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


class Dispatcher:
    """Everything happens inside `poll`, so the store has one writer on one thread."""

    def __init__(
        self,
        store: ResultsWriter,
        start_executor: Callable[[int | None], Executor],
        schedule_name: str,
    ) -> None:
        """The executor is started only when there is work, since Ray takes seconds to start."""
        self.stats = RunStats()
        self.suspended = {(out.board, out.bot) for out in store.exclusions() if out.suspended}
        """Pairs of a board and a bot. A policy begins no more groups for them."""
        self.failing_games = FailingGames()
        self.game_fault_log: GameFaultLog | None = None
        """A ladder sets this, since it has no end at which to report its game's faults."""
        self.share: int | None = None
        """How many workers to use for now, or None for all. Any thread may change it."""
        self.holds_a_quarter = False
        """The same for a cluster, whose size may change."""
        self._running_share: int | None = None
        self._store = store
        self._start_executor = start_executor
        self._schedule_name = schedule_name
        self._executor: Executor | None = None
        self._events: deque[WorkerEvent] = deque()
        """If one of them raises an error, the others wait here for the next poll."""
        self._versions: dict[str, BotVersion] = {}
        self._with_variables: dict[str, BotVersion] = {}
        self._faults = ConsecutiveFaults()
        self._waiting: deque[Job] = deque()
        """Qualifications, errands and retries, which go before the policy's batches."""
        self._running: dict[Job, None] = {}
        self._nodes: dict[int, str] = {}
        """The node of each worker that is ready."""
        self._jobs: dict[int, Job] = {}
        """By worker. A job stays here after another worker's answer has ended it."""
        self._pace: dict[str, float] = {}
        """The seconds for a match in each node's last batch. The quickest get work first."""
        self._ready_at: float | None = None
        self._review_at = 0.0

    @property
    def room_for_errands(self) -> int:
        """They may have half of the workers, so that play goes on. Any thread may ask."""
        return len(self._nodes) // 2

    @property
    def has_workers(self) -> bool:
        return bool(self._nodes)

    @property
    def is_busy(self) -> bool:
        """Errands don't count, since whoever sent one can do it elsewhere."""
        return len(self._waiting) + len(self._running) > len(self._errands())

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
        self._waiting.append(Job(QualifyTask(bot, boards), done, stop_the_run))

    def send(
        self, errand: Errand[T], done: Callable[[T], None], give_up: Callable[[str], None]
    ) -> None:
        """Gives the errand to the next free worker, if there is room. It is tried only once."""
        if len(self._errands()) < self.room_for_errands:
            self._waiting.append(Job(errand, done, give_up, attempts=MAX_ATTEMPTS - 1))
        else:
            give_up(_NO_WORKER)

    def poll(self, policy: DispatchPolicy, seconds: float) -> None:
        """Gives each free worker a task, and waits at most this long for results."""
        if self.share != self._running_share and not self._running:
            self._end_workers()
        if self._executor is None:
            self._running_share = self.share
            self._executor = self._start_executor(self._running_share)
        if self.share == self._running_share:
            self._hand_out(policy, self._executor)
        must_wait = self._running or self._waiting or not self._nodes
        self._events += self._executor.poll(seconds if must_wait and not self._events else 0)
        while self._events:
            if isinstance(event := self._events.popleft(), WorkerReady):
                self._add_worker(event)
            elif isinstance(event, TaskDone):
                self._take_answer(event.worker, event.result)
            else:
                self._lose_worker(event.worker, event.reason)

    def forget(self, bot: BotVersion) -> None:
        """Frees what is held for a bot that will not play again."""
        if self._executor:
            self._executor.forget(bot)

    def close(self) -> None:
        """Ends the workers, and drops all tasks. A later `poll` starts new workers."""
        self._end_workers()
        self._waiting.clear()

    def _end_workers(self) -> None:
        self._give_up_errands()
        executor, self._executor = self._executor, None
        self._nodes, self._jobs, self._running = {}, {}, {}
        self._events.clear()
        if executor:
            executor.close()

    def _version(self, key: str) -> BotVersion:
        if key not in self._versions:
            self._versions = {key: stored.package for key, stored in self._store.versions().items()}
        return self._with_variables.get(key) or self._versions[key]

    def _hand_out(self, policy: DispatchPolicy, executor: Executor) -> None:
        def begin(worker: int, job: Job) -> None:
            self._jobs[worker], self._running[job] = job, None
            job.nodes[worker], job.began = free.pop(worker), time.monotonic()
            executor.submit(worker, job.task)

        idle = ((worker, node) for worker, node in self._nodes.items() if worker not in self._jobs)
        free = dict(sorted(idle, key=lambda pair: self._pace.get(pair[1], 0)))
        for worker in list(free):
            if (job := self._next_job(policy, worker)) is None:
                break
            begin(worker, job)
        if (now := time.monotonic()) >= self._review_at:
            self._review_at = now + _REVIEW_SECONDS
            for worker, job in backups(self._running, free, now).items() if free else ():
                begin(worker, job)
            executor.want(self._demand(policy, has_free_worker=bool(free)))

    def _demand(self, policy: DispatchPolicy, *, has_free_worker: bool) -> Demand:
        if self.holds_a_quarter or self._ready_at is None:
            return ALL_CPUS._replace(holds_a_quarter=self.holds_a_quarter)
        tasks, seconds, _ = policy.backlog()
        if has_free_worker:  # The policy has just had nothing for it.
            tasks, seconds = min(tasks, 1), 0
        waiting, spare = len(self._waiting), 1 if self._running else 0
        return Demand(
            len(self._jobs) + max(waiting + tasks, spare), seconds + waiting * _TASK_SECONDS
        )

    def _take_answer(self, worker: int, result: object) -> None:
        if isinstance(result, BatchResult) and result.rows:
            playing = result.seconds - result.start_seconds
            self._pace[self._nodes[worker]] = playing / len(result.rows)
        if (job := self._jobs.pop(worker)) in self._running:
            del self._running[job]
            job.done(result)

    def _lose_worker(self, worker: int, reason: str | None) -> None:
        del self._nodes[worker]
        if (job := self._jobs.pop(worker, None)) and job in self._running:
            del job.nodes[worker]
            if not job.nodes:
                del self._running[job]
                self._retry(job, reason)
        if not self._nodes:
            self._give_up_errands()

    def _errands(self) -> list[Job]:
        return [job for job in chain(self._waiting, self._running) if isinstance(job.task, Errand)]

    def _give_up_errands(self) -> None:
        for job in self._errands():
            job.give_up(_NO_WORKER)
            self._running.pop(job, None)
        self._waiting = deque(job for job in self._waiting if not isinstance(job.task, Errand))

    def _add_worker(self, event: WorkerReady) -> None:
        self._nodes[event.worker] = event.node
        if self._ready_at is None:
            self._ready_at = time.monotonic()
            self._store.record_run(self._schedule_name, event.enforcement)

    def _next_job(self, policy: DispatchPolicy, worker: int) -> Job | None:
        if self._waiting:
            return self._waiting.popleft()
        if (assignment := policy.assign(worker, len(self._nodes))) is None:
            return None
        batch = assignment.batch

        def done(result: BatchResult) -> None:
            self.commit(batch.split(result.groups)[0], result)
            policy.done(assignment, result)

        task = PlayTask(batch, {key: self._version(key) for key in batch.bots}, assignment.seconds)
        job = Job(task, done, partial(policy.give_up, assignment))
        # A bot with the organiser's variables may pay for each decision, so it plays none twice.
        if batch.bots.isdisjoint(self._with_variables):
            job.patience = partial(policy.patience, assignment)
        return job

    def commit(self, played: Batch, result: BatchResult) -> None:
        """Stores complete groups in one transaction, so no stored deal is still to be played."""
        lineups = {lineup for lineup, _ in played.deals}
        extras = result.game_faults, result.notes, result.sheets, result.counters
        self._store.add_matches(lineups, result.rows, result.faults, *extras)
        self.failing_games.record(played.board, result)
        if self.game_fault_log:
            self.game_fault_log.record(result)
        for exclusion in self._faults.record(played, result.faults, result.unrated):
            self._suspend(exclusion)
        self.stats.add(result)
        if self._ready_at is not None:  # A remote bot's matches need no worker.
            self.stats.seconds = time.monotonic() - self._ready_at

    def _suspend(self, exclusion: Exclusion) -> None:
        if (exclusion.board, exclusion.bot) not in self.suspended:
            self.suspended.add((exclusion.board, exclusion.bot))
            self._store.exclude(exclusion)
            logger.warning("%s", exclusion)

    def _retry(self, job: Job, reason: str | None) -> None:
        if reason is None:  # The worker was let go just as it was given the job.
            self._waiting.appendleft(job)
            return
        job.attempts += 1
        if job.attempts >= MAX_ATTEMPTS:
            job.give_up(reason.rstrip("."))
        else:
            first_line = reason.partition("\n")[0].rstrip(".")
            logger.warning("A worker failed %s. Trying again.", first_line)
            self._waiting.appendleft(job)


def stop_the_run(reason: str) -> None:
    raise ArenaError(
        f"Workers failed {MAX_ATTEMPTS} times at the same task. The last one failed {reason}. "
        "No bot is blamed, and the same command resumes the run."
    )

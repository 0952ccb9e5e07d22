"""Hands jobs to the fleet's workers, and commits what they report."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Protocol

from arena.dispatch.missing import count_missing, unplayed_deals
from arena.dispatch.queue import QueuedBatch, WorkQueue
from arena.dispatch.ray_pool import ATTEMPTS, RayWorkerPool, WorkerHandle
from arena.dispatch.suspension import ConsecutiveFaults
from arena.lineups import Lineup, Quota
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, QualificationFailure
from engine.errors import ArenaError

SLICE = 8.0
"""For how many seconds a worker begins the matches of one batch.

Its last matches end one by one, in messages too small to be efficient, so it should not be short.
"""
_FEW_BOTS = 6
"""So many have room on a worker for the processes of every rotation."""
_HEAD_START_FOR_A_BOT = 2.5
"""With more, a change of rotation restarts them, so it comes only after many times that cost."""


class ProgressListener(Protocol):
    def warn(self, message: str) -> None: ...

    def expect(self, matches: int) -> None:
        """So many more matches are to be played."""

    def advance(self, matches: int) -> None: ...


@dataclass
class RunStats:
    """What has been played since the dispatcher was made."""

    matches: int = 0
    decisions: int = 0
    faults: int = 0
    worker_seconds: float = 0.0
    start_seconds: float = 0.0
    """The part of `worker_seconds` that went on starting processes."""
    memory: int = 0
    """The most that one worker's bots took together."""


@dataclass(frozen=True)
class _Qualification:
    package: BotVersion
    boards: Sequence[str]
    done: Callable[[dict[str, QualificationFailure]], None]
    attempts: int = 0


class Dispatcher:
    """Nothing happens but inside `pump`, so that the store has one writer and one thread."""

    def __init__(
        self, store: ResultsWriter, fleet: RayWorkerPool, watcher: ProgressListener
    ) -> None:
        self.tally = RunStats()
        self.deadline = math.inf
        """The monotonic time by which the groups that are begun should be whole."""
        self._store = store
        self._fleet = fleet
        self._watcher = watcher
        self._packages: dict[str, BotVersion] = {}
        self._planned: Quota = {}
        self._expected = 0
        self._suspended = {(each.board, each.bot) for each in store.exclusions() if each.suspended}
        self._backlog = WorkQueue(self._may_lead)
        self._streaks = ConsecutiveFaults()
        self._trials: deque[_Qualification] = deque()
        self._running: dict[WorkerHandle, QueuedBatch | _Qualification] = {}

    @property
    def idle(self) -> bool:
        return not (self._backlog or self._trials or self._running)

    def qualify(
        self,
        package: BotVersion,
        boards: Sequence[str],
        done: Callable[[dict[str, QualificationFailure]], None],
    ) -> None:
        """Tries a bot that the store has. `done` gets the boards that it can't play."""
        self._trials.append(_Qualification(package, boards, done))

    def add(self, quota: Quota) -> None:
        """Plans the matches of a quota that are neither stored nor planned already."""
        if any(bot not in self._packages for lineup in quota for bot in lineup.members):
            self._packages = {key: each.package for key, each in self._store.versions().items()}
        planned = self._planned
        more = sorted((each for each in quota if quota[each] > planned.get(each, 0)), key=_board)
        for board, lineups in groupby(more, _board):
            wanted = {lineup: range(planned.get(lineup, 0), quota[lineup]) for lineup in lineups}
            before = count_missing(self._store, {each: planned.get(each, 0) for each in wanted})
            planned |= {lineup: quota[lineup] for lineup in wanted}
            missing = count_missing(self._store, {each: planned[each] for each in wanted}) - before
            if missing:
                deals = math.ceil(missing / max(lineup.rotations for lineup in wanted))
                self._backlog.add(
                    board, unplayed_deals(self._store, wanted, self._backlog.follow), deals
                )
                self._expected += missing
                self._watcher.expect(missing)

    def finish(self) -> bool:
        """Plays until all is done, and says whether that was before the deadline."""
        in_time = True
        while not self.idle:
            left = self.deadline - time.monotonic()
            if left <= 0:
                if self._running:
                    self._watcher.warn("The matches still in progress are dropped.")
                return False
            if left < math.inf and left < self._seconds_to_make_whole():
                self._backlog.stop_new_groups()
                in_time = False
            self.pump(min(left, 0.25))
        return in_time or self.tally.matches == self._expected

    def pump(self, seconds: float) -> None:
        """Gives each free worker a job, and waits at most so long for reports."""
        for hand in self._fleet.free():
            if self._trials:
                self._start_trial(hand, self._trials.popleft())
            elif job := self._backlog.take(hand.rotation, self._fleet.size, self._head_start()):
                self._start_batch(hand, job)
        self._fleet.wait(0 if self.idle and not self._fleet.is_starting else seconds)

    def commit(self, played: Batch, report: BatchResult) -> None:
        """Stores the matches of a batch, all of which the report has."""
        lineups = {lineup for lineup, _ in played.deals}
        self._store.add_matches(lineups, report.rows, report.faults)
        for exclusion in self._streaks.note(played, report.faults):
            self._suspend(exclusion)
        tally = self.tally
        tally.matches += len(report.rows)
        tally.decisions += report.decisions
        tally.faults += len(report.faults)
        tally.worker_seconds += report.seconds
        tally.start_seconds += report.start_seconds
        tally.memory = max(tally.memory, report.memory)
        self._watcher.advance(len(report.rows))

    def _head_start(self) -> float:
        return _HEAD_START_FOR_A_BOT * max(len(self._packages) - _FEW_BOTS, 0)

    def _slice(self) -> float:
        return min(SLICE, max((self.deadline - time.monotonic()) / 10, 1))

    def _seconds_to_make_whole(self) -> float:
        """With a margin for the starting of processes, and for one more leading batch."""
        return 1.5 * self._backlog.queued_seconds() / self._fleet.size + 2 * self._slice()

    def _may_lead(self, lineup: Lineup) -> bool:
        return not any((lineup.board, bot) in self._suspended for bot in lineup.members)

    def _suspend(self, exclusion: Exclusion) -> None:
        if (exclusion.board, exclusion.bot) not in self._suspended:
            self._suspended.add((exclusion.board, exclusion.bot))
            self._store.exclude(exclusion)
            self._watcher.warn(str(exclusion))

    def _start_trial(self, hand: WorkerHandle, trial: _Qualification) -> None:
        def done(refusals: dict[str, QualificationFailure]) -> None:
            del self._running[hand]
            trial.done(refusals)

        self._running[hand] = trial
        files = self._fleet.files([trial.package], self._store.archives)
        failed = partial(self._failed, hand)
        self._fleet.call(
            hand, "qualify", trial.package, trial.boards, files, done=done, failed=failed
        )

    def _start_batch(self, hand: WorkerHandle, job: QueuedBatch) -> None:
        def done(report: BatchResult) -> None:
            del self._running[hand]
            self.commit(job.batch.split(len(report.rows))[0], report)
            self._backlog.done(job, report)

        self._running[hand] = job
        hand.rotation = job.batch.rotation
        packages = {key: self._packages[key] for key in job.batch.bots}
        files = self._fleet.files(packages.values(), self._store.archives)
        arguments = job.batch, packages, self._slice() if job.leads else SLICE, files
        self._fleet.call(hand, "play", *arguments, done=done, failed=partial(self._failed, hand))

    def _failed(self, hand: WorkerHandle, why: str) -> None:
        job = self._running.pop(hand)
        if job.attempts + 1 >= ATTEMPTS:
            raise ArenaError(
                f"A worker failed {ATTEMPTS} times at the same job, last {why.rstrip('.')}. "
                "No bot is blamed, and the same command carries on from here."
            )
        self._watcher.warn(f"A worker failed {why.splitlines()[0].rstrip('.')}. Trying again.")
        if isinstance(job, QueuedBatch):
            self._backlog.retry(job)
        else:
            self._trials.append(_Qualification(job.package, job.boards, job.done, job.attempts + 1))


def _board(lineup: Lineup) -> str:
    return lineup.board

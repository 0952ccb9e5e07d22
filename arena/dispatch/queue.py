"""The policy of tournaments, duels and finals: play every queued group, sharing time among boards.

Groups are queued in blocks, which are batches whose bots all fit in one worker's memory. A worker
stays with its block for as long as it can, because another block needs other processes.
"""

import math
import time
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from arena.dispatch.batch_size import BatchTimes
from arena.dispatch.demand import Demand
from arena.dispatch.dispatcher import Assignment, stop_the_run
from arena.worker.messages import Batch, BatchResult

_MIN_ROTATION_SECONDS, _ROTATION_SECONDS_FOR_A_BOT = 6.0, 1.25
"""A short batch has small messages, and more so with more bots."""
_MIN_BATCH_GROUPS, _MAX_BATCH_GROUPS = 16, 8192
_PLAY_PER_START_SECOND = 10
"""A worker leaves a block for another board only after this many times what its start took."""
_LAST_SECONDS = 1.0
"""No batch begins this close to the deadline."""
_OVERDUE_TIMES, _OVERDUE_SECONDS = 1.25, 1.0
"""A batch is overdue after this many times what it should take, and these seconds more."""


@dataclass(eq=False)
class _Block:
    left: Batch
    """The groups that no worker has at the moment."""
    start_seconds: float = 0.0


class _Running(NamedTuple):
    block: _Block
    matches: int
    began: float
    """In monotonic time."""
    longest: float
    """The most seconds that it should take, as far as was known then."""


@dataclass(eq=False)
class _BoardQueue:
    unopened: Iterator[Batch] = field(default_factory=chain)
    opened: list[_Block] = field(default_factory=list)
    matches: int = 0
    """About how many matches are left."""
    seconds: float = 0.0
    """The workers' time that it has had, with the time allowed for its batches in progress."""
    times: BatchTimes = field(default_factory=BatchTimes)
    running: dict[Assignment, _Running] = field(default_factory=dict)

    def unfinished(self) -> float:
        """About how many matches are queued, or still to come in the running batches."""
        now = time.monotonic()
        return self.matches + sum(
            matches * (1 - (now - began) / longest)
            for _, matches, began, longest in self.running.values()
            if now - began < longest
        )


class WorkQueue:
    def __init__(
        self,
        suspended: Container[tuple[str, str]],
        deadline: float = math.inf,
        concurrency: Callable[[str], int] = lambda bot: 1,
    ) -> None:
        """`deadline` is the monotonic time by which every batch should have ended."""
        self.deadline = deadline
        self._suspended = suspended
        self._concurrency = concurrency
        self._boards: dict[str, _BoardQueue] = {}
        self._last_block: dict[int, _Block] = {}

    def add(self, board: str, blocks: Iterable[Batch], matches: int) -> None:
        """Queues about this many matches. The blocks are read only as they are needed."""
        queue = self._boards.setdefault(board, _BoardQueue())
        queue.unopened = chain(queue.unopened, blocks)
        queue.matches += matches

    def drop(self, board: str) -> None:
        """Removes all the groups of the board that no worker has at the moment."""
        queue = self._boards[board]
        for block in queue.opened:
            block.left = replace(block.left, deals=[])
        queue.unopened = chain()

    @property
    def is_empty(self) -> bool:
        return not self._with_work()

    @property
    def is_out_of_time(self) -> bool:
        return self.deadline - time.monotonic() < _LAST_SECONDS

    def assign(self, worker: int, workers: int) -> Assignment | None:
        if self.is_out_of_time or not (queues := self._with_work()):
            return None
        block = self._last_block[worker] = self._block_for(worker, queues)
        queue, rotations = self._boards[block.left.board], len(block.left.rotations)
        bots = len(block.left.bots)
        usual = max(_MIN_ROTATION_SECONDS, _ROTATION_SECONDS_FOR_A_BOT * bots) * rotations
        # Near the deadline batches get shorter, so that each board still gets a turn.
        turns = math.ceil(len(queues) / workers) + 1
        seconds = min(usual, (self.deadline - time.monotonic()) / turns)
        block.left, fitting = queue.times.fitting(block.left, seconds)
        # With fewer boards than workers, the workers share a board so that they end together.
        sharing, groups = max(workers // len(queues), 1), min(fitting, _MAX_BATCH_GROUPS)
        if queue.matches < sharing * groups * rotations:
            share = queue.unfinished() / sharing / rotations
            groups = min(groups, max(math.ceil(share), _MIN_BATCH_GROUPS))
        groups = max(groups, block.left.groups_to_fill(self._concurrency))
        if block.left.groups < 1.5 * groups:  # A small remainder would make small messages.
            groups = block.left.groups
        batch, block.left = block.left.split(groups)
        assignment = Assignment(batch, seconds)
        longest = queue.times.longest(batch)
        queue.running[assignment] = _Running(block, batch.matches, time.monotonic(), longest)
        queue.matches -= batch.matches
        queue.seconds += seconds
        return assignment

    def backlog(self) -> Demand:
        tasks, seconds = 0, 0.0
        for queue in [] if self.is_out_of_time else self._with_work():
            smallest = _MIN_BATCH_GROUPS * len(queue.opened[0].left.rotations)
            tasks += max(math.ceil(queue.matches / smallest), 1)
            seconds += max(queue.matches, 0) * queue.times.seconds_for_a_match
        return Demand(tasks, seconds)

    def patience(self, assignment: Assignment) -> float:
        queue = self._boards[assignment.batch.board]
        block, playing = queue.running[assignment].block, queue.times.longest(assignment.batch)
        return _OVERDUE_TIMES * (playing + block.start_seconds) + _OVERDUE_SECONDS

    def done(self, assignment: Assignment, result: BatchResult) -> None:
        queue = self._boards[assignment.batch.board]
        block = queue.running.pop(assignment).block
        block.start_seconds = max(block.start_seconds, result.start_seconds)
        queue.seconds += result.seconds - assignment.seconds
        played, unplayed = assignment.batch.split(result.groups)
        queue.times.record(played, result)
        if unplayed.deals:
            block.left = replace(unplayed, deals=[*unplayed.deals, *block.left.deals])
            queue.matches += unplayed.matches
            if block not in queue.opened:
                queue.opened.insert(0, block)

    def give_up(self, assignment: Assignment, reason: str) -> None:
        stop_the_run(reason)

    def _with_work(self) -> list[_BoardQueue]:
        for queue in self._boards.values():
            queue.opened = [block for block in queue.opened if self._has_groups(block)]
        return [queue for queue in self._boards.values() if queue.opened or self._open(queue)]

    def _block_for(self, worker: int, queues: list[_BoardQueue]) -> _Block:
        queue = min(queues, key=lambda queue: queue.seconds)
        if (last := self._last_block.get(worker)) and last.left.deals:
            ahead = self._boards[last.left.board].seconds - queue.seconds
            if ahead <= _PLAY_PER_START_SECOND * last.start_seconds:
                return last
        taken = {block for other, block in self._last_block.items() if other != worker}
        free = next((block for block in queue.opened if block not in taken), None)
        return free or self._open(queue) or max(queue.opened, key=lambda block: block.left.groups)

    def _open(self, queue: _BoardQueue) -> _Block | None:
        block = next(filter(self._has_groups, map(_Block, queue.unopened)), None)
        if block:
            queue.opened.append(block)
        return block

    def _has_groups(self, block: _Block) -> bool:
        """Drops the groups of suspended bots first, unless they are partly stored."""
        batch = block.left
        out = {bot for bot in batch.bots if (batch.board, bot) in self._suspended}
        if out and not batch.only_rotations:
            deals = [deals for deals in batch.deals if out.isdisjoint(deals.lineup.members)]
            block.left = replace(batch, deals=deals)
        return bool(block.left.deals)

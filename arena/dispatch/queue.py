"""The policy of tournaments, duels and finals: play every queued group, sharing time among boards.

Groups are queued in blocks, which are batches whose bots all fit in one worker's memory. A worker
stays with its block for as long as it can, because another block needs other processes.
"""

import math
import time
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from arena.dispatch.dispatcher import Assignment, stop_the_run
from arena.worker.messages import Batch, BatchResult

_MIN_ROTATION_SECONDS, _ROTATION_SECONDS_FOR_A_BOT = 6.0, 0.5
"""The last matches of a rotation end one by one, in small messages, so it should not be short."""
_FIRST_BATCH_MATCHES, _FIRST_BATCH_BOTS = 600, 10
"""A board's first batch is small, so that its first results come soon."""
_MIN_MATCHES_FOR_A_BOT = 100
"""A batch takes about as many messages for each bot however few matches it has."""
_MIN_BATCH_GROUPS, _MAX_BATCH_GROUPS = 16, 8192
_PLAY_PER_START_SECOND = 10
"""A worker leaves a block for another board only after this many times what its start took."""
_LAST_SECONDS = 1.0
"""No batch begins this close to the deadline."""


@dataclass(eq=False)
class _Block:
    left: Batch
    """The groups that no worker has at the moment."""
    start_seconds: float = 0.0


@dataclass(eq=False)
class _BoardQueue:
    unopened: Iterator[Batch] = field(default_factory=chain)
    opened: list[_Block] = field(default_factory=list)
    matches: int = 0
    """About how many matches are left."""
    seconds: float = 0.0
    """The workers' time that it has had, with the time allowed for its batches in progress."""
    seconds_per_match: float | None = None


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
        self._assigned: dict[Assignment, _Block] = {}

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
        if queue.seconds_per_match:
            # Small batches cost more for each match, and must not make the next one smaller still.
            least = _MIN_MATCHES_FOR_A_BOT * bots if seconds == usual else 1
            fitting = max(math.ceil(seconds / queue.seconds_per_match), least)
        else:
            block.left, among_few = _few_bots_first(block.left)
            fitting = min(_FIRST_BATCH_MATCHES, among_few * rotations)
        # With fewer boards than workers, even a board with few matches is shared among them.
        share = max(queue.matches / max(workers // len(queues), 1), _MIN_BATCH_GROUPS * rotations)
        groups = min(math.ceil(min(fitting, share) / rotations), _MAX_BATCH_GROUPS)
        groups = max(groups, block.left.groups_to_fill(self._concurrency))
        if block.left.groups < 1.25 * groups:  # A small remainder would make small messages.
            groups = block.left.groups
        batch, block.left = block.left.split(groups)
        assignment = Assignment(batch, seconds)
        self._assigned[assignment] = block
        queue.matches -= groups * rotations
        queue.seconds += seconds
        return assignment

    def done(self, assignment: Assignment, result: BatchResult) -> None:
        block, queue = self._assigned.pop(assignment), self._boards[assignment.batch.board]
        block.start_seconds = max(block.start_seconds, result.start_seconds)
        queue.seconds += result.seconds - assignment.seconds
        if result.rows:
            queue.seconds_per_match = (result.seconds - result.start_seconds) / len(result.rows)
        _, unplayed = assignment.batch.split(result.groups)
        if unplayed.deals:
            block.left = replace(unplayed, deals=[*unplayed.deals, *block.left.deals])
            queue.matches += unplayed.groups * len(unplayed.rotations)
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


def _few_bots_first(batch: Batch) -> tuple[Batch, int]:
    """Moves the groups among the batch's first few bots to the front, and counts them."""
    bots = dict.fromkeys(bot for deals in batch.deals for bot in deals.lineup.members)
    few = {*islice(bots, _FIRST_BATCH_BOTS), *batch.deals[0].lineup.members}
    among_few = [deals for deals in batch.deals if few.issuperset(deals.lineup.members)]
    others = [deals for deals in batch.deals if not few.issuperset(deals.lineup.members)]
    return replace(batch, deals=among_few + others), replace(batch, deals=among_few).groups

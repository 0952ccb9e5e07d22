"""The policy of a ladder: plan each batch when a worker is free, and keep slow bots apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median_low

from arena.dispatch.demand import Demand
from arena.dispatch.dispatcher import Assignment
from arena.store.records import SEAT
from arena.worker.messages import Batch, BatchResult

_SECONDS_FOR_A_ROTATION = 4.0
_SLOW_SECONDS, _TIMES_THE_MEDIAN = 1.0, 4
"""A bot is slow if it takes more than both of these for a match. On a busy host all seem slow."""
_RECENT_BOTS = 100
_MAX_SLOW_LEAD = 60.0


class Priority(Enum):
    QUICK = auto()
    SLOW = auto()
    """For a batch with a slow bot. These leave one worker free, or share a lone worker's time."""


@dataclass(frozen=True)
class FreeWorker:
    priority: Priority
    running: Collection[str]
    """The bots of its last batch, whose processes it probably still has."""


class PriorityPolicy:
    def __init__(
        self,
        plan: Callable[[FreeWorker], Batch | None],
        ended: Callable[[Batch, int, str | None], None],
        lacking: Callable[[], Iterable[tuple[str, str, float]]],
    ) -> None:
        """`ended` gets each batch, how many of its groups are stored, and why if it failed.

        `lacking` gives each board and bot that could play now, with the matches that it needs.
        """
        self._lacking = lacking
        self._plan = plan
        self._ended = ended
        self._running: dict[Assignment, Priority] = {}
        self._last_bots: dict[int, set[str]] = {}
        self._thinking: defaultdict[str, dict[str, float]] = defaultdict(dict)
        """Seconds for a match, by board and bot. The bot that played last comes last."""
        self._slow_over: defaultdict[str, float] = defaultdict(lambda: _SLOW_SECONDS)
        self._seconds_per_match: dict[str, float] = {}
        self._slow_lead = 0.0
        """How many more seconds slow batches have had than quick ones, lately."""

    @property
    def batches(self) -> list[Batch]:
        """The batches in progress."""
        return [assignment.batch for assignment in self._running]

    def is_slow(self, board: str, bot: str) -> bool:
        return self._thinking[board].get(bot, 0.0) > self._slow_over[board]

    def is_quick(self, board: str, bot: str) -> bool:
        """A bot that has not played since the start is neither quick nor slow."""
        return self._thinking[board].get(bot, math.inf) <= self._slow_over[board]

    def available(self, board: str, bots: Collection[str]) -> list[str]:
        """Those that can join a batch. A bot is in one at a time, unless it is quick."""
        playing = {bot for batch in self.batches if batch.board == board for bot in batch.bots}
        return [bot for bot in bots if bot not in playing or self.is_quick(board, bot)]

    def groups_in_a_batch(self, board: str) -> int:
        """How many groups of quick bots a worker can play in the time of one batch."""
        return math.ceil(_SECONDS_FOR_A_ROTATION / self._seconds_per_match.get(board, 0.1))

    def assign(self, worker: int, workers: int) -> Assignment | None:
        priorities = [Priority.QUICK]
        if list(self._running.values()).count(Priority.SLOW) < max(workers - 1, 1):
            priorities.insert(1 if self._slow_lead > 0 else 0, Priority.SLOW)
        running = self._last_bots.get(worker, ())
        batches = (self._plan(FreeWorker(priority, running)) for priority in priorities)
        if (batch := next(filter(None, batches), None)) is None:
            return None
        assignment = Assignment(batch, _SECONDS_FOR_A_ROTATION * len(batch.rotations))
        self._running[assignment], self._last_bots[worker] = self._priority(batch), batch.bots
        return assignment

    def backlog(self) -> Demand:
        tasks, seconds = 0, 0.0
        for board, bot, matches in self._lacking():
            each = max(self._thinking[board].get(bot, 0), self._seconds_per_match.get(board, 0))
            tasks += 1
            seconds += matches * each if each else 0
        return Demand(tasks, seconds)

    def patience(self, assignment: Assignment) -> float:
        """A ladder has no end that a late batch could hold up."""
        return math.inf

    def done(self, assignment: Assignment, result: BatchResult) -> None:
        del self._running[assignment]
        batch = assignment.batch
        if not result.rows:  # The game failed in every group.
            self._ended(batch, result.groups, None)
            return
        self._record_thinking(batch, result)
        if self._priority(batch) is Priority.SLOW:
            self._slow_lead = min(self._slow_lead + result.seconds, _MAX_SLOW_LEAD)
        else:
            self._slow_lead = max(self._slow_lead - result.seconds, -_SECONDS_FOR_A_ROTATION)
            playing = result.seconds - result.start_seconds
            self._seconds_per_match[batch.board] = playing / len(result.rows)
        self._ended(batch, result.groups, None)

    def give_up(self, assignment: Assignment, reason: str) -> None:
        del self._running[assignment]
        self._ended(assignment.batch, 0, reason)

    def _priority(self, batch: Batch) -> Priority:
        is_slow = any(self.is_slow(batch.board, bot) for bot in batch.bots)
        return Priority.SLOW if is_slow else Priority.QUICK

    def _record_thinking(self, batch: Batch, result: BatchResult) -> None:
        members = {lineup.id: lineup.members for lineup, _ in batch.deals}
        # A fault restarts its bot, which may take longer than any thinking.
        seconds = defaultdict(float, {fault.bot: result.start_seconds for fault in result.faults})
        matches: Counter[str] = Counter()
        for lineup, _, _, _, seats, *_ in result.rows:
            matches.update(members[lineup])
            for member, *_, thinking, _ in SEAT.iter_unpack(seats):
                seconds[members[lineup][member]] += thinking
        known = self._thinking[batch.board]
        for bot, count in matches.items():
            now = seconds[bot] / count
            # A bot becomes slow at once and quick again in steps, since it may be slow in one role.
            known[bot] = max(now, (now + 3 * known.pop(bot, 0.0)) / 4)
        median = median_low(list(known.values())[-_RECENT_BOTS:])
        self._slow_over[batch.board] = max(_SLOW_SECONDS, _TIMES_THE_MEDIAN * median)

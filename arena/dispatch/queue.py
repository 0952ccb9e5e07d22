"""The matches that are still to be played, and which batch a worker should take next.

Rotation 0 leads: it draws new deals for as long as a worker has time. The other rotations follow
with just the deals that it played. A process can serve one rotation of any number of deals, so a
worker keeps to its rotation while it can, and the lead stops only when it is far enough ahead.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from arena.lineups import Deals, Lineup
from arena.worker.messages import Batch, BatchResult

_FIRST_BATCH = 256
MAX_BATCH_SIZE = 8192


@dataclass(frozen=True)
class QueuedBatch:
    batch: Batch
    leads: bool
    attempts: int = 0


@dataclass
class _BoardWork:
    resolver: deque[Iterator[Deals]] = field(default_factory=deque)
    returned: deque[Deals] = field(default_factory=deque)
    """Deals that were drawn from the sources, but not begun."""
    unbegun: int = 0
    """About how many deals are in those two."""
    batch_size: int = _FIRST_BATCH
    seconds_a_match: float = 0.0

    def draw(self, size: int) -> Iterator[Deals]:
        while size > 0 and (self.returned or self._refill()):
            lineup, counters = self.returned.popleft()
            if counters[size:]:
                self.returned.appendleft(Deals(lineup, counters[size:]))
            yield Deals(lineup, counters[:size])
            size -= len(counters)

    def _refill(self) -> bool:
        while self.resolver:
            if deals := next(self.resolver[0], None):
                self.returned.append(deals)
                return True
            self.resolver.popleft()
        return False


class WorkQueue:
    def __init__(self, may_lead: Callable[[Lineup], bool]) -> None:
        """`may_lead` says whether a line-up may still begin groups."""
        self._may_lead = may_lead
        self._boards: defaultdict[str, _BoardWork] = defaultdict(_BoardWork)
        self._turns: deque[str] = deque()
        """The boards that may have deals to lead, the next first."""
        self._following: defaultdict[int, deque[QueuedBatch]] = defaultdict(deque)
        self._owed: Counter[tuple[str, int]] = Counter()
        """The matches in `_following`, by board and rotation."""

    def __bool__(self) -> bool:
        return bool(self._turns) or any(self._following.values())

    def add(self, board: str, deals: Iterable[Deals], count: int) -> None:
        """Adds about `count` deals of which no rotation has been played. They are read lazily."""
        self._boards[board].resolver.append(iter(deals))
        self._boards[board].unbegun += count
        self._give_turn(board)

    def follow(self, batch: Batch, attempts: int = 0, *, first: bool = False) -> None:
        """Adds matches whose groups have been begun."""
        if batch.deals:
            queue = self._following[batch.rotation]
            queue.insert(0 if first else len(queue), QueuedBatch(batch, False, attempts))
            self._owed[batch.board, batch.rotation] += batch.size

    def stop_new_groups(self) -> None:
        self._turns.clear()
        for work in self._boards.values():
            work.resolver.clear()
            work.returned.clear()

    def queued_seconds(self, rotation: int | None = None) -> float:
        """The work of one worker that would make the begun groups whole, in one rotation or all."""
        return sum(
            matches * self._boards[board].seconds_a_match
            for (board, each), matches in self._owed.items()
            if rotation in (None, each)
        )

    def take(self, rotation: int, workers: int, head_start: float) -> QueuedBatch | None:
        """The job for a worker whose last was of this rotation.

        `head_start` is the seconds of each worker's time by which the lead may be ahead.
        """
        if self._following[rotation]:
            return self._follower(rotation)
        longest = max(self._following, key=lambda each: len(self._following[each]))
        far_ahead = self.queued_seconds(longest) >= head_start * workers
        if self._following[longest] and (rotation or far_ahead):
            return self._follower(longest)
        return self._leader(workers) or self._follower(longest)

    def done(self, job: QueuedBatch, report: BatchResult) -> None:
        work = self._boards[job.batch.board]
        played, rest = job.batch.split(len(report.rows))
        work.seconds_a_match = (report.seconds - report.start_seconds) / played.size
        # A worker stops beginning matches when its time is up, so a size that is too large costs
        # nothing but the wait of other workers for the rest.
        size = 2 * played.size if rest.deals else max(4 * played.size, work.batch_size)
        if report.start_seconds > report.seconds / 2:
            size = max(size, work.batch_size)  # The next batch finds those processes running.
        work.batch_size = min(size, MAX_BATCH_SIZE)
        if not job.leads:
            self.follow(rest, first=True)
            return
        work.returned.extendleft(reversed(rest.deals))
        work.unbegun += rest.size
        if rest.deals:
            self._give_turn(rest.board)
        for rotation in range(1, max(lineup.rotations for lineup, _ in played.deals)):
            deals = [each for each in played.deals if rotation < each.lineup.rotations]
            self.follow(Batch(played.board, rotation, deals))

    def retry(self, job: QueuedBatch) -> None:
        self._following[job.batch.rotation].appendleft(replace(job, attempts=job.attempts + 1))
        self._owed[job.batch.board, job.batch.rotation] += job.batch.size

    def _give_turn(self, board: str) -> None:
        if board not in self._turns:
            self._turns.append(board)

    def _leader(self, workers: int) -> QueuedBatch | None:
        while self._turns:
            board = self._turns.popleft()
            work = self._boards[board]
            # With fewer boards than workers, even a small one is shared out.
            share = math.ceil(work.unbegun / max(workers // (len(self._turns) + 1), 1))
            drawn = list(work.draw(min(work.batch_size, max(share, 16))))
            work.unbegun -= sum(len(counters) for _, counters in drawn)
            if drawn:
                self._turns.append(board)
            if deals := [each for each in drawn if self._may_lead(each.lineup)]:
                return QueuedBatch(Batch(board, 0, deals), leads=True)
        return None

    def _follower(self, rotation: int) -> QueuedBatch | None:
        queue = self._following[rotation]
        if not queue:
            return None
        job = queue.popleft()
        board, deals = job.batch.board, list(job.batch.deals)
        size = self._boards[board].batch_size
        if not job.attempts:
            taken = job.batch.size
            while (
                queue and taken < size and queue[0].batch.board == board and not queue[0].attempts
            ):
                taken += queue[0].batch.size
                deals += queue.popleft().batch.deals
        batch, rest = Batch(board, rotation, deals).split(size)
        self._owed[board, rotation] -= batch.size
        if rest.deals:
            queue.appendleft(replace(job, batch=rest))
        return replace(job, batch=batch)

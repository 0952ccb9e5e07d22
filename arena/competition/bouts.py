"""Plays the ladder's groups on the fleet, in two lanes so that slow bots hold up no others."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from statistics import median_low

from arena.dispatch.ray_pool import ATTEMPTS, RayWorkerPool, WorkerHandle
from arena.lineups import Deals, Lineup
from arena.packages.archive import ArchiveStore
from arena.store.records import SEAT
from arena.worker.messages import Batch, BatchResult, BotVersions

SLICE = 2.0
"""For how many seconds a worker begins the matches of one batch."""
_SLOW = 1.0
"""A bot is slow if it takes more seconds than this over a match,"""
_TIMES_THE_USUAL = 4
"""and so many times what most do on its board. On a busy host, all seem slow."""
_LATELY = 100
_MAX_OWED = 60.0
_MAX_START = 10.0


class Lane(Enum):
    QUICK = auto()
    SLOW = auto()


@dataclass(eq=False)
class Bout:
    """Some groups of one line-up. It is stored whole or not at all, so no half group ever is."""

    lineup: Lineup
    packages: BotVersions
    planned: int
    """Groups. Those that rotation 0 has no time to begin are dropped."""
    batches: deque[Batch]
    played: list[tuple[Batch, BatchResult]] = field(default_factory=list)
    attempts: int = 0

    @staticmethod
    def of(lineup: Lineup, packages: BotVersions, counters: Sequence[int]) -> "Bout":
        first = Batch(lineup.board, 0, [Deals(lineup, counters)])
        return Bout(lineup, packages, len(counters), deque([first]))

    def take(self, report: BatchResult) -> None:
        played, rest = self.batches.popleft().split(len(report.rows))
        if not self.played:
            rotations = range(1, self.lineup.rotations)
            self.batches += (Batch(played.board, each, played.deals) for each in rotations)
        elif rest.deals:
            self.batches.appendleft(rest)
        self.played.append((played, report))


class Bouts:
    """A bout has one worker at a time. Slow ones leave one free, or share a lone one's time."""

    def __init__(
        self,
        fleet: RayWorkerPool,
        archives: ArchiveStore,
        plan: Callable[[Lane], Bout | None],
        ended: Callable[[Bout, str | None], None],
    ) -> None:
        """`ended` gets each bout, with None or else why it was given up."""
        self._fleet = fleet
        self._shelf = archives
        self._plan = plan
        self._ended = ended
        self._waiting: list[Bout] = []
        self._running: dict[Bout, Lane] = {}
        self._paces: defaultdict[str, dict[str, float]] = defaultdict(dict)
        """Seconds for a match, by board and version, with the last to have played last."""
        self._slow_over: defaultdict[str, float] = defaultdict(lambda: _SLOW)
        self._slow_ahead = 0.0
        """How many more seconds the slow lane has had than the quick one, lately."""
        self._start_seconds = 0.0
        """What starting a batch's bots last took, which would else use up its slice."""

    def __iter__(self) -> Iterator[Bout]:
        return iter([*self._waiting, *self._running])

    def __bool__(self) -> bool:
        return bool(self._waiting or self._running)

    def is_slow(self, board: str, bot: str) -> bool:
        return self._paces[board].get(bot, 0.0) > self._slow_over[board]

    def available(self, board: str, bots: Collection[str]) -> list[str]:
        """Those that can join a bout. A bot has one at a time unless it is known to be quick."""
        engaged = {bot for bout in self if bout.lineup.board == board for bot in bout.packages}
        return [
            bot
            for bot in bots
            if bot not in engaged or self._paces[board].get(bot, math.inf) <= self._slow_over[board]
        ]

    def fill(self) -> None:
        """Gives each free worker a batch, if there is one."""
        for hand in self._fleet.free():
            lanes = [Lane.QUICK]
            if list(self._running.values()).count(Lane.SLOW) < max(self._fleet.size - 1, 1):
                lanes.insert(self._slow_ahead > 0, Lane.SLOW)
            bout = next(filter(None, map(self._next, lanes)), None)
            if bout is None:
                return
            self._start(hand, bout)

    def _lane(self, bout: Bout) -> Lane:
        is_slow = any(self.is_slow(bout.lineup.board, bot) for bot in bout.packages)
        return Lane.SLOW if is_slow else Lane.QUICK

    def _next(self, lane: Lane) -> Bout | None:
        for bout in self._waiting:
            if self._lane(bout) is lane:
                self._waiting.remove(bout)
                return bout
        return self._plan(lane)

    def _start(self, hand: WorkerHandle, bout: Bout) -> None:
        self._running[bout] = self._lane(bout)
        files = self._fleet.files(bout.packages.values(), self._shelf)
        done, failed = partial(self._done, bout), partial(self._failed, bout)
        arguments = bout.batches[0], bout.packages, SLICE + self._start_seconds, files
        self._fleet.call(hand, "play", *arguments, done=done, failed=failed)

    def _done(self, bout: Bout, report: BatchResult) -> None:
        del self._running[bout]
        self._time(bout.lineup, report)
        self._start_seconds = min(report.start_seconds or self._start_seconds, _MAX_START)
        spent = report.seconds if self._lane(bout) is Lane.SLOW else -report.seconds
        self._slow_ahead = min(max(self._slow_ahead + spent, -SLICE), _MAX_OWED)
        bout.take(report)
        if bout.batches:
            self._waiting.append(bout)
        else:
            self._ended(bout, None)

    def _failed(self, bout: Bout, why: str) -> None:
        del self._running[bout]
        bout.attempts += 1
        if bout.attempts < ATTEMPTS:
            self._waiting.append(bout)
        else:
            self._ended(bout, why)

    def _time(self, lineup: Lineup, report: BatchResult) -> None:
        # A fault restarts its bot, which may take longer than any thinking.
        seconds = Counter({fault.bot: report.start_seconds for fault in report.faults})
        for *_, seats, _ in report.rows:
            for member, *_, thinking, _ in SEAT.iter_unpack(seats):
                seconds[lineup.members[member]] += thinking
        paces = self._paces[lineup.board]
        for bot in lineup.members:
            pace = seconds[bot] / len(report.rows)
            # It is slow at once and quick again by steps, for it may be slow in one role only.
            paces[bot] = max(pace, (pace + 3 * paces.pop(bot, 0.0)) / 4)
        usual = median_low(list(paces.values())[-_LATELY:])
        self._slow_over[lineup.board] = max(_SLOW, _TIMES_THE_USUAL * usual)

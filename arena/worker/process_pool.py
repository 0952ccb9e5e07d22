"""Keeps a worker's bot processes between batches, and never gives one the same deal twice."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from arena.lineups import Deals
from engine.referee.connection import BotFailure, LocalBot
from engine.referee.process import Process
from engine.referee.session import BotSession

MAX_PROCESSES = 112
_CPU_BETWEEN_MEASUREMENTS = 0.02
_MAX_REMEMBERED = 20_000
"""A process is replaced after this many ranges of deals, so that the record of them is bounded."""
_USUAL_START_SECONDS = 2.0


@dataclass(eq=False)
class PooledBot:
    """A bot's session, with the deals that its process has seen."""

    bot: str
    session: BotSession
    connection: LocalBot
    seen: dict[int, list[range]] = field(default_factory=dict)
    """Ranges of counters, by the id of the line-up."""
    remembered: int = 0
    _measured: tuple[Process, float, int] | None = None
    """The process that was last measured, with its CPU time and its memory at that moment."""

    @property
    def is_measured(self) -> bool:
        return self._measured is not None and self._measured[0] is self.connection.process

    def memory(self, process: Process) -> int:
        """Measuring is slow, so it is done again only after the process has used some CPU."""
        last, used = self._measured, process.cpu_time()
        if last is None or last[0] is not process or used - last[1] > _CPU_BETWEEN_MEASUREMENTS:
            last = self._measured = process, used, process.memory()
        return last[2]

    def has_seen(self, deals: Iterable[Deals]) -> bool:
        return any(
            counters[0] < seen.stop and seen.start <= counters[-1]
            for lineup, counters in deals
            for seen in self.seen.get(lineup.id, ())
        )

    def mark_seen(self, deals: Iterable[Deals]) -> None:
        for lineup, counters in deals:
            if self.bot in lineup.members:
                self.seen.setdefault(lineup.id, []).append(range(counters[0], counters[-1] + 1))
                self.remembered += 1


class ProcessPool:
    def __init__(self, memory: int) -> None:
        self.start_seconds = 0.0
        """The time spent starting all the processes that have been released."""
        self._memory = memory
        self._idle: list[PooledBot] = []
        """These stay paused until they are sent a message. The least recently used comes first."""
        self._acquired: list[PooledBot] = []
        self._reliable: set[str] = set()

    def acquire(self, bot: str, deals: Collection[Deals]) -> PooledBot | None:
        """Returns an idle process of the bot that has seen none of these deals, if there is one."""
        for pooled in reversed(self._idle):
            if pooled.bot == bot and not pooled.has_seen(deals):
                self._idle.remove(pooled)
                return self.add(pooled)
        return None

    def add(self, pooled: PooledBot) -> PooledBot:
        """Adds a process that the caller is about to use."""
        pooled.connection.start_seconds = 0.0
        if pooled.bot in self._reliable:
            pooled.session.assume_reliable()
        self._acquired.append(pooled)
        return pooled

    async def release_all(self, played: Collection[Deals]) -> None:
        """Pauses every acquired process. `played` holds all the deals that were begun."""
        acquired, self._acquired = self._acquired, []
        for pooled in acquired:
            pooled.mark_seen(played)
            (self._reliable.add if pooled.session.is_reliable else self._reliable.discard)(
                pooled.bot
            )
            self.start_seconds += pooled.connection.start_seconds
            if pooled.connection.process and pooled.remembered < _MAX_REMEMBERED:
                pooled.connection.process.pause()
                self._idle.append(pooled)
            else:
                await pooled.session.close()

    async def start_seated(self) -> bool:
        """Starts the new processes that have been given a seat. Returns whether there were any."""
        new = [p for p in self._acquired if p.session.seats_held and not p.connection.starts]
        for pooled in new:
            try:
                await pooled.connection.open(pooled.session.limits.start_time)
            except BotFailure:  # Its first decision tries again, and charges it if that fails.
                await pooled.session.restart()
        return bool(new)

    async def discard_acquired(self) -> None:
        """Ends the acquired processes, since after a failure we don't know what they have seen."""
        acquired, self._acquired = self._acquired, []
        for pooled in acquired:
            await pooled.connection.reset()

    @property
    def usual_start_seconds(self) -> float:
        """The time spent starting the acquired processes, without slow starts and restarts."""
        starts = (pooled.connection.start_seconds for pooled in self._acquired)
        return sum(min(seconds, _USUAL_START_SECONDS) for seconds in starts)

    @property
    def is_measured(self) -> bool:
        """Whether the last `trim` measured the process of every session that holds a seat."""
        return all(pooled.is_measured for pooled in self._acquired if pooled.session.seats_held)

    async def trim(self, reserved: int = 0) -> bool:
        """Ends processes that hold no seat until the rest fit. Returns whether they do.

        `reserved` is the memory that the processes of games take.
        """
        sizes = {
            pooled: pooled.memory(process)
            for pooled in [*self._idle, *self._acquired]
            if (process := pooled.connection.process)
        }

        def fits() -> bool:
            return sum(sizes.values()) + reserved <= self._memory and len(sizes) <= MAX_PROCESSES

        for pooled in list(sizes):
            if fits():
                break
            if not pooled.session.is_in_use:
                del sizes[pooled]
                await pooled.session.restart()
                if pooled in self._idle:
                    self._idle.remove(pooled)
        return fits()

    def sessions(self) -> list[BotSession]:
        return [pooled.session for pooled in [*self._idle, *self._acquired]]

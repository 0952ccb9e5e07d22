"""Keeps a worker's bot processes between batches, and never gives one the same deal twice."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from arena.lineups import Deals
from engine.referee.connection import LocalBot
from engine.referee.process import Process
from engine.referee.session import BotSession

MAX_PROCESSES = 64
_CPU_TO_GROW = 0.005
_MAX_REMEMBERED = 20_000
"""After so many stretches of deals a process is retired, so that the record of them is bounded."""


@dataclass(eq=False)
class PooledBot:
    """A player, with the deals that its process has seen."""

    bot: str
    session: BotSession
    connection: LocalBot
    seen: dict[int, list[range]] = field(default_factory=dict)
    """Stretches of counters, by line-up."""
    remembered: int = 0
    _measured: tuple[Process, float, int] | None = None
    """A process, with its CPU time and its memory at that time."""

    @property
    def is_measured(self) -> bool:
        return self._measured is not None and self._measured[0] is self.connection.process

    def memory(self, process: Process) -> int:
        """Measuring walks the threads, which is slow for many. To grow, a process has to run."""
        last, used = self._measured, process.cpu_time()
        if last is None or last[0] is not process or used - last[1] > _CPU_TO_GROW:
            last = self._measured = process, used, process.memory()
        return last[2]

    def has_seen(self, deals: Iterable[Deals]) -> bool:
        return any(
            counters[0] < seen.stop and seen.start <= counters[-1]
            for lineup, counters in deals
            for seen in self.seen.get(lineup.id, ())
        )

    def note(self, deals: Iterable[Deals]) -> None:
        for lineup, counters in deals:
            if self.bot in lineup.members:
                self.seen.setdefault(lineup.id, []).append(range(counters[0], counters[-1] + 1))
                self.remembered += 1


class ProcessPool:
    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._idle: list[PooledBot] = []
        """Paused, and the least recently used first."""
        self._busy: list[PooledBot] = []

    def acquire(
        self, bot: str, deals: Collection[Deals], make: Callable[[], PooledBot]
    ) -> PooledBot:
        """A player of the bot to which all these deals are new."""
        fit = (each for each in reversed(self._idle) if each.bot == bot)
        member = next((each for each in fit if not each.has_seen(deals)), None)
        if member is None:
            member = make()
        else:
            self._idle.remove(member)
            if member.connection.process:
                member.connection.process.resume()
        self._busy.append(member)
        return member

    async def release_all(self, played: Collection[Deals]) -> None:
        """Takes back every player that is lent, given the deals that were begun."""
        busy, self._busy = self._busy, []
        for member in busy:
            member.note(played)
            if member.connection.process and member.remembered < _MAX_REMEMBERED:
                member.connection.process.pause()
                self._idle.append(member)
            else:
                await member.session.close()

    @property
    def is_measured(self) -> bool:
        """Whether the last `trim` saw a process for every player that holds a seat."""
        return all(member.is_measured for member in self._busy if member.session.seats_held)

    async def trim(self) -> tuple[int, bool]:
        """Ends processes that hold no seat until the rest fit.

        Returns the memory that was in use, and whether there is room for more.
        """
        sizes = {
            member: member.memory(process)
            for member in [*self._idle, *self._busy]
            if (process := member.connection.process)
        }
        in_use = sum(sizes.values())
        for member in list(sizes):
            if sum(sizes.values()) <= self._memory and len(sizes) <= MAX_PROCESSES:
                break
            if not member.session.seats_held:
                del sizes[member]
                await member.session.restart()
                if member in self._idle:
                    self._idle.remove(member)
        return in_use, sum(sizes.values()) <= self._memory and len(sizes) <= MAX_PROCESSES

    async def discard_acquired(self) -> None:
        """Ends the lent processes at once: after a failure, no one knows what they have seen."""
        busy, self._busy = self._busy, []
        for member in busy:
            await member.connection.reset()

    def sessions(self) -> list[BotSession]:
        return [member.session for member in [*self._idle, *self._busy]]

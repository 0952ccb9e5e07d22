"""How a player's bot is reached: a process that we start and restart, or a guest's own stream."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import ExitStack

from engine.faults import FaultKind
from engine.referee.clock import TICK, Clock
from engine.referee.line import Line, Trace
from engine.referee.process import Exit, Launch, Process
from engine.referee.service import Referee

_TIME_TO_EXIT = 2.0
_MOST_FAILED_STARTS = 3


class Lapse(Exception):
    """The bot failed to answer. Whether a match pays for it is for the player to say."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Connection(ABC):
    line: Line | None = None
    process: Process | None = None
    can_forget = False
    """Whether the bot can be restarted, and so be asked again without gaining time."""
    allowance = 0.0
    """Extra seconds for each decision, for the network."""

    @abstractmethod
    async def open(self, start_time: float) -> Line:
        """A line on which the bot has said Hello and owes no answer. It may raise Lapse."""

    @abstractmethod
    async def reset(self) -> None:
        """Makes sure that nothing of a failed exchange reaches the next."""

    @abstractmethod
    async def close(self) -> None:
        """Ends the stream in good order."""

    @abstractmethod
    async def why_closed(self, line: Line) -> Lapse: ...

    def now(self) -> float:
        """The clock that its decisions are timed by."""
        return time.monotonic()

    def log_tail(self) -> str:
        return ""

    async def wait(self, line: Line, clock: Clock, rivals: Iterable["Connection"] = ()) -> bool:
        """Waits for what the bot owes, and says whether it came in time. It may raise Lapse."""
        if not await line.wait(clock.limit):
            with ExitStack() as paused:
                # It may be late only because a rival is burning CPU out of turn.
                for rival in rivals:
                    if rival is not self and rival.process:
                        rival.process.pause()
                        paused.callback(rival.process.resume)
                while not clock.has_run_out() and not await line.wait(TICK):
                    clock.tick()
        if line.violation or (line.closed and not line.settled):
            raise await self.why_closed(line)
        # Without a process, the wall clock can't tell a late bot from a late look at its answer.
        return line.settled and not (self.process and clock.has_run_out())


class LocalBot(Connection):
    can_forget = True

    def __init__(self, referee: Referee, launch: Launch, trace: Trace | None = None) -> None:
        self.start_seconds = 0.0
        """The time spent waiting for it to start, over all its starts."""
        self.starts = 0
        self._referee = referee
        self._launch = launch
        self._trace = trace
        self._exit: asyncio.Task[Exit] | None = None
        self._last_log = ""
        self._failed_starts: list[Lapse] = []

    async def open(self, start_time: float) -> Line:
        if self.line:
            return self.line
        if len(self._failed_starts) >= _MOST_FAILED_STARTS:
            raise self._failed_starts[-1].with_traceback(None)
        began = time.monotonic()
        line = self.line = self._referee.invite(self._trace)
        process = self.process = await self._launch(self._referee.address, line.token)
        self._exit = asyncio.create_task(process.wait())
        self._exit.add_done_callback(lambda _: line.close())
        try:
            if not await self.wait(line, Clock(start_time, 0, process, time.monotonic)):
                raise Lapse(FaultKind.TIMEOUT, f"did not connect within {start_time:g} s")
        except Lapse as lapse:
            self._failed_starts.append(lapse)
            raise
        finally:
            self.starts += 1
            self.start_seconds += time.monotonic() - began
        self._failed_starts.clear()
        return line

    async def why_closed(self, line: Line) -> Lapse:
        assert self._exit is not None
        # Either way the bot gets a moment: to read its status, or to finish dying.
        await asyncio.wait([self._exit], timeout=0.25 if line.violation else _TIME_TO_EXIT)
        if line.violation or not self._exit.done():
            return Lapse(FaultKind.PROTOCOL, line.violation or "ended its stream without answering")
        end = self._exit.result()
        when = "" if line.hello else " before it connected"
        if not line.hello and end.reason.endswith("status 0"):
            when += ", as a Python bot does that never calls run()"
        return Lapse(FaultKind.MEMORY if end.over_limit else FaultKind.CRASH, end.reason + when)

    async def reset(self) -> None:
        line, process, self.line, self.process = self.line, self.process, None, None
        if process:
            await process.kill()
            self._last_log = process.log_tail()
        if line:
            self._referee.dismiss(line)

    async def close(self) -> None:
        try:
            if self.line and self.process and self._exit and self.line.settled:
                self.process.resume()
                self.line.close()
                await asyncio.wait([self._exit], timeout=_TIME_TO_EXIT)
        finally:
            await self.reset()

    def log_tail(self) -> str:
        return self.process.log_tail() if self.process else self._last_log


class Guest(Connection):
    """A bot that someone else runs. Once its stream has closed, it has left for good."""

    line: Line

    def __init__(self, line: Line, allowance: float = 0.0) -> None:
        self.line = line
        self.allowance = allowance

    async def open(self, start_time: float) -> Line:
        # After a timeout this waits out the late answer, which would else delay the next too.
        if not await self.line.wait(start_time):
            self.line.close()
        if self.line.closed:
            raise await self.why_closed(self.line)
        return self.line

    async def why_closed(self, line: Line) -> Lapse:
        if line.violation:
            return Lapse(FaultKind.PROTOCOL, line.violation)
        return Lapse(FaultKind.CRASH, "left in the middle of the match")

    async def reset(self) -> None:
        """A late answer is dropped when the next decision is sent."""

    async def close(self) -> None:
        self.line.close()

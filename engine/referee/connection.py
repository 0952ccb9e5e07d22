"""How a player's bot is reached: a process that we start and restart, or a guest's own stream."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import ExitStack

from engine.faults import FaultKind
from engine.referee.clock import TICK, Clock
from engine.referee.process import Exit, Launch, Process
from engine.referee.service import Referee
from engine.referee.stream import BotStream, Trace

_TIME_TO_EXIT = 2.0
_MAX_FAILED_STARTS = 3


class BotFailure(Exception):
    """The bot failed to answer. Whether a match pays for it is for the player to say."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Connection(ABC):
    stream: BotStream | None = None
    process: Process | None = None
    restartable = False
    """Whether the bot can be restarted, and so be asked again without gaining time."""
    network_margin = 0.0
    """Extra seconds for each decision, for the network."""

    @abstractmethod
    async def open(self, start_time: float) -> BotStream:
        """A line on which the bot has said Hello and owes no answer. It may raise Lapse."""

    @abstractmethod
    async def reset(self) -> None:
        """Makes sure that nothing of a failed exchange reaches the next."""

    @abstractmethod
    async def close(self) -> None:
        """Ends the stream in good order."""

    @abstractmethod
    async def why_closed(self, stream: BotStream) -> BotFailure: ...

    def now(self) -> float:
        """The clock that its decisions are timed by."""
        return time.monotonic()

    def log_tail(self) -> str:
        return ""

    async def wait(
        self, stream: BotStream, clock: Clock, opponents: Iterable["Connection"] = ()
    ) -> bool:
        """Waits for what the bot owes, and says whether it came in time. It may raise Lapse."""
        if not await stream.wait(clock.limit):
            with ExitStack() as paused:
                # It may be late only because a rival is burning CPU out of turn.
                for opponent in opponents:
                    if opponent is not self and opponent.process:
                        opponent.process.pause()
                        paused.callback(opponent.process.resume)
                while not clock.has_run_out() and not await stream.wait(TICK):
                    clock.tick()
        if stream.violation or (stream.closed and not stream.idle):
            raise await self.why_closed(stream)
        # Without a process, the wall clock can't tell a late bot from a late look at its answer.
        return stream.idle and not (self.process and clock.has_run_out())


class LocalBot(Connection):
    restartable = True

    def __init__(self, referee: Referee, launch: Launch, trace: Trace | None = None) -> None:
        self.start_seconds = 0.0
        """The time spent waiting for it to start, over all its starts."""
        self.starts = 0
        self._referee = referee
        self._launch = launch
        self._trace = trace
        self._exit: asyncio.Task[Exit] | None = None
        self._last_log = ""
        self._failed_starts: list[BotFailure] = []

    async def open(self, start_time: float) -> BotStream:
        if self.stream:
            return self.stream
        if len(self._failed_starts) >= _MAX_FAILED_STARTS:
            raise self._failed_starts[-1].with_traceback(None)
        began = time.monotonic()
        stream = self.stream = self._referee.issue_token(self._trace)
        process = self.process = await self._launch(self._referee.address, stream.token)
        self._exit = asyncio.create_task(process.wait())
        self._exit.add_done_callback(lambda _: stream.close())
        try:
            if not await self.wait(stream, Clock(start_time, 0, process, time.monotonic)):
                raise BotFailure(FaultKind.TIMEOUT, f"did not connect within {start_time:g} s")
        except BotFailure as failure:
            self._failed_starts.append(failure)
            raise
        finally:
            self.starts += 1
            self.start_seconds += time.monotonic() - began
        self._failed_starts.clear()
        return stream

    async def why_closed(self, stream: BotStream) -> BotFailure:
        assert self._exit is not None
        # Either way the bot gets a moment: to read its status, or to finish dying.
        await asyncio.wait([self._exit], timeout=0.25 if stream.violation else _TIME_TO_EXIT)
        if stream.violation or not self._exit.done():
            return BotFailure(
                FaultKind.PROTOCOL, stream.violation or "ended its stream without answering"
            )
        end = self._exit.result()
        when = "" if stream.hello else " before it connected"
        if not stream.hello and end.reason.endswith("status 0"):
            when += ", as a Python bot does that never calls run()"
        return BotFailure(
            FaultKind.MEMORY if end.over_limit else FaultKind.CRASH, end.reason + when
        )

    async def reset(self) -> None:
        stream, process, self.stream, self.process = self.stream, self.process, None, None
        if process:
            await process.kill()
            self._last_log = process.log_tail()
        if stream:
            self._referee.revoke(stream)

    async def close(self) -> None:
        try:
            if self.stream and self.process and self._exit and self.stream.idle:
                self.process.resume()
                self.stream.close()
                await asyncio.wait([self._exit], timeout=_TIME_TO_EXIT)
        finally:
            await self.reset()

    def log_tail(self) -> str:
        return self.process.log_tail() if self.process else self._last_log


class RemoteBot(Connection):
    """A bot that someone else runs. Once its stream has closed, it has left for good."""

    stream: BotStream

    def __init__(self, stream: BotStream, network_margin: float = 0.0) -> None:
        self.stream = stream
        self.network_margin = network_margin

    async def open(self, start_time: float) -> BotStream:
        # After a timeout this waits out the late answer, which would else delay the next too.
        if not await self.stream.wait(start_time):
            self.stream.close()
        if self.stream.closed:
            raise await self.why_closed(self.stream)
        return self.stream

    async def why_closed(self, stream: BotStream) -> BotFailure:
        if stream.violation:
            return BotFailure(FaultKind.PROTOCOL, stream.violation)
        return BotFailure(FaultKind.CRASH, "left in the middle of the match")

    async def reset(self) -> None:
        """A late answer is dropped when the next decision is sent."""

    async def close(self) -> None:
        self.stream.close()

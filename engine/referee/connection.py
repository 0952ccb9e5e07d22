"""How a bot is reached: through a process that we start, or a remote bot's own stream."""

import asyncio
import time
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.faults import FaultKind
from engine.referee.clock import MAX_DELAY, Clock
from engine.referee.idle import IdleWatch
from engine.referee.process import Exit, Launch, Process
from engine.referee.service import Referee
from engine.referee.stream import BotStream, Trace

_TIME_TO_EXIT = 2.0
_MAX_FAILED_STARTS = 3


class BotFailure(Exception):
    """The bot failed to answer. Its session decides whether that forfeits a match."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


def exit_failure(end: Exit, when: str = "") -> BotFailure:
    return BotFailure(FaultKind.MEMORY if end.over_limit else FaultKind.CRASH, end.describe(when))


class Connection(ABC):
    stream: BotStream | None = None
    process: Process | None = None
    restartable = False
    """Whether the bot can be restarted, so that it gains no time when it is asked again."""
    plays_one_match = False
    """Whether each match needs a new process, which can't take over in the middle of one."""
    network_margin = 0.0
    """Extra seconds for each decision, for the network."""

    @abstractmethod
    async def open(self, start_time: float) -> BotStream:
        """Returns a stream on which the bot has said Hello and owes nothing. Raises BotFailure."""

    @abstractmethod
    async def reset(self) -> None:
        """Makes sure that a failed exchange has no effect on the next one."""

    @abstractmethod
    async def close(self) -> None:
        """Ends the stream normally."""

    @abstractmethod
    async def why_closed(self, stream: BotStream) -> BotFailure: ...

    def why_late(self) -> str:
        """More sentences for the message of a timeout, if the likely mistake is known."""
        return ""

    async def prepare(self, message: RefereeMessage, start_time: float) -> None:  # noqa: B027
        """May send the message's starts and ends ahead of its decisions. Raises BotFailure."""

    def log_tail(self) -> str:
        return ""

    def begin_turn(self) -> None:  # noqa: B027
        """Lets the bot think until `wait` returns."""

    def start_clock(self, limit: float, bank: float = 0.0, max_delay: float = MAX_DELAY) -> Clock:
        self.begin_turn()
        return Clock(limit, bank, self.process, time.monotonic, max_delay)

    async def wait(self, stream: BotStream, clock: Clock) -> bool:
        """Waits for what the bot owes, and returns whether it came in time. Raises BotFailure."""
        await _wait_until_idle(stream, clock)
        if stream.violation or (stream.closed and not stream.idle):
            raise await self.why_closed(stream)
        # Without a process to measure, we can't tell a late bot from a referee that read it late.
        return stream.idle and not (self.process and clock.has_run_out())


async def _wait_until_idle(stream: BotStream, clock: Clock) -> bool:
    """Returns False if the clock runs out before the stream is idle or closed."""
    while not await stream.wait(clock.interval()):
        clock.tick()
        if clock.has_run_out():
            return False
    return True


class LocalBot(Connection):
    """A bot whose process we start, watch and restart."""

    restartable = True
    _NOT_READY = "did not connect"
    _time_to_exit = _TIME_TO_EXIT
    has_qualified = False
    """Whether it has started with these parameters before. To refuse one is then its own fault."""

    def __init__(self) -> None:
        self.start_seconds = 0.0
        """The time spent waiting for it to start, over all its starts."""
        self.starts = 0
        self._exit: asyncio.Task[Exit] | None = None
        self._idle_watch: IdleWatch | None = None
        self._last_log = ""
        self._failed_starts: list[BotFailure] = []

    @abstractmethod
    async def _start(self) -> None:
        """Sets `stream`, and then `process`."""

    async def open(self, start_time: float) -> BotStream:
        if self.stream:
            return self.stream
        if len(self._failed_starts) >= _MAX_FAILED_STARTS:
            raise self._failed_starts[-1].with_traceback(None)
        began = time.monotonic()
        await self._start()
        return await self._wait_until_ready(start_time, began)

    async def _wait_until_ready(self, start_time: float, began: float) -> BotStream:
        stream, process = self.stream, self.process
        assert stream is not None
        assert process is not None
        self._idle_watch = IdleWatch(process)
        self._exit = asyncio.create_task(process.wait())
        self._exit.add_done_callback(lambda _: stream.close())
        try:
            if not await self.wait(stream, self.start_clock(start_time)):
                detail = f"{self._NOT_READY} within {start_time:g} s{self.why_late()}"
                raise BotFailure(FaultKind.TIMEOUT, detail)
        except BotFailure as failure:
            self._failed_starts.append(failure)
            raise
        finally:
            self.starts += 1
            self.start_seconds += time.monotonic() - began
        self._failed_starts.clear()
        return stream

    def begin_turn(self) -> None:
        assert self._idle_watch is not None
        self._idle_watch.begin_turn()

    async def wait(self, stream: BotStream, clock: Clock) -> bool:
        assert self._idle_watch is not None
        in_time = await super().wait(stream, clock)
        if in_time:
            self._idle_watch.end_turn()
        return in_time

    async def reset(self) -> None:
        stream, process, self.stream, self.process = self.stream, self.process, None, None
        if process:
            await process.kill()
            self._last_log = process.log_tail()
        if stream:
            stream.close()

    async def close(self) -> None:
        try:
            if self.stream and self.stream.idle and self._idle_watch and self._exit:
                self._idle_watch.begin_turn()
                self.stream.close()
                await asyncio.wait([self._exit], timeout=self._time_to_exit)
        finally:
            await self.reset()

    def log_tail(self) -> str:
        return self.process.log_tail() if self.process else self._last_log


class GrpcBot(LocalBot):
    def __init__(self, referee: Referee, launch: Launch, trace: Trace | None = None) -> None:
        super().__init__()
        self._referee = referee
        self._launch = launch
        self._trace = trace
        self._listener = AsyncExitStack()

    async def _start(self) -> None:
        stream = self.stream = self._referee.issue_token(self._trace)
        address = await self._listener.enter_async_context(self._referee.private_address())
        self._listener.callback(self._referee.revoke, stream)
        self.process = await self._launch(address, stream.token)

    async def why_closed(self, stream: BotStream) -> BotFailure:
        assert self._exit is not None
        # The bot gets a moment to read the error status, or to finish exiting.
        await asyncio.wait([self._exit], timeout=0.25 if stream.violation else _TIME_TO_EXIT)
        if stream.violation or not self._exit.done():
            return BotFailure(
                FaultKind.PROTOCOL, stream.violation or "ended its stream without answering"
            )
        end = self._exit.result()
        when = "" if stream.hello else " before it connected"
        if not stream.hello and end.reason.endswith("status 0"):
            when += " (a Python bot must call run())"
        return exit_failure(end, when)

    async def reset(self) -> None:
        await super().reset()
        await self._listener.aclose()


class RemoteBot(Connection):
    """A bot that someone else runs. It can't come back once its stream has closed."""

    stream: BotStream

    def __init__(self, stream: BotStream, network_margin: float = 0.0) -> None:
        self.stream = stream
        self.network_margin = network_margin

    async def open(self, start_time: float) -> BotStream:
        # After a timeout this waits for the late answer, which would otherwise delay the next one.
        if not await _wait_until_idle(self.stream, self.start_clock(start_time)):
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

"""A bot that speaks a dialect on its standard input and output, one match at a time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import cast

from copsarena.v1.referee_pb2 import BotMessage, Decision, MatchEnd, MatchStart, RefereeMessage
from engine.dialects.dialect import DEBUG_TEXT, BadParameter, Dialect, DialectError, Talk, at_once
from engine.errors import BadInput
from engine.faults import FaultKind
from engine.referee.connection import BotFailure, LocalBot, exit_failure
from engine.referee.process import Launch, Pipes
from engine.referee.stream import MAX_BYTES, BotStream, Trace

MAX_LINES, MAX_PRINTED_BYTES = 100_000, 32 << 20
"""The most that a program may print between two messages of the referee."""
_MAX_UNSENT_BYTES = 64 << 20
_READY_CHECK_INTERVAL = 0.002
_MAX_QUOTED = 80
_MAX_BLOCKING = 0.005
"""How long the event loop may stand still. A turn of it costs more than a quick bot's answer."""
_TIME_FOR_LAST_LINES = 0.1
"""Many programs never notice the end of their input, and this is spent after each match."""


class PipeStream(BotStream):
    """Puts the referee's messages into a dialect, and takes the program's lines as its messages."""

    def __init__(self, dialect: Dialect, trace: Trace | None = None) -> None:
        super().__init__(trace=trace)
        self.dialect = dialect
        self.error: Exception | None = None
        self.pipes: Pipes | None = None
        self.on_close: Callable[[], None] | None = None
        self.unfinished = b""
        """What the program has printed since its last line break."""
        self._talks: deque[Talk[None]] = deque()
        """The first of these waits for a line, and the others have not begun."""
        self._lines = self._bytes = 0
        self._is_busy: Callable[[], bool] | None = None

    @property
    def idle(self) -> bool:
        return self.hello is not None and not self._talks

    def attach(self, pipes: Pipes, is_busy: Callable[[], bool] | None = None) -> None:
        """`is_busy` says that a program which is given nothing to read is still starting."""
        self.pipes, self._is_busy = pipes, is_busy
        pipes.listen(self._hear)
        self._begin([self._get_ready()])

    async def wait(self, seconds: float) -> bool:
        began, waited = time.monotonic(), 0.0
        while self._talks and self.pipes and not self.closed and waited < _MAX_BLOCKING:
            has_printed = self.pipes.block_for_output(_MAX_BLOCKING - waited)
            waited = time.monotonic() - began
            if not has_printed:
                break
        return self.idle or await super().wait(seconds - waited)

    def close(self) -> None:
        if self.pipes and not self.closed:
            self.dialect.part()
            self._say()
            self.pipes.close_input()
            if self.on_close:
                self.on_close()
        super().close()

    def _transmit(self, message: RefereeMessage, data: bytes) -> None:
        self._lines = self._bytes = 0
        self._begin(
            [
                *map(self._end, message.ended),
                *map(self._start, message.started),
                *map(self._decide, message.decisions),
            ]
        )

    def _begin(self, talks: list[Talk[None]]) -> None:
        was_waiting = bool(self._talks)
        self._talks += talks
        if not (was_waiting or self.closed):
            self._advance([None])

    def _get_ready(self) -> Talk[None]:
        hello = yield from self.dialect.greet()
        self._say()
        self._greet_when_read(BotMessage(hello=hello))

    def _greet_when_read(self, greeting: BotMessage) -> None:
        """A program need not print anything when it is ready, so we watch it read its input."""
        assert self.pipes is not None
        if self.closed:
            return
        if self.pipes.unread() or (self._is_busy and self._is_busy()):
            loop = asyncio.get_running_loop()
            loop.call_later(_READY_CHECK_INTERVAL, self._greet_when_read, greeting)
        else:
            self._handle(greeting)

    def _start(self, start: MatchStart) -> Talk[None]:
        yield from self.dialect.start(start)

    def _decide(self, decision: Decision) -> Talk[None]:
        answer = yield from self.dialect.decide(decision)
        answer.id = decision.id
        message = BotMessage()
        message.answers.answers.append(answer)
        self._handle(message)

    def _end(self, end: MatchEnd) -> Talk[None]:
        self.dialect.end(end)
        yield from at_once(None)

    def _hear(self, data: bytes) -> None:
        if self.closed:
            return
        lines, has_break, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        self._lines += lines.count(b"\n") + 1 if has_break else 0
        self._bytes += len(data)
        if len(self.unfinished) > MAX_BYTES:
            problem = f"printed over {MAX_BYTES:,} bytes with no line break (end each line)"
            self._fail(DialectError(problem))
        elif self._lines > MAX_LINES or self._bytes > MAX_PRINTED_BYTES:
            limits = f"{MAX_LINES:,} lines or {MAX_PRINTED_BYTES >> 20} MiB"
            self._fail(DialectError(f"printed over {limits} at once ({DEBUG_TEXT})"))
        elif has_break:
            self._advance([*lines.decode(errors="replace").split("\n")])

    def _advance(self, lines: list[str | None]) -> None:
        """Gives each line to the talk that waits for it. None begins the first talk."""
        talks = self._talks
        try:
            for line in lines:
                if line is not None and not talks:
                    self.dialect.overhear(line)
                while talks:
                    try:
                        talks[0].send(cast(str, line))
                        break
                    except StopIteration:
                        talks.popleft()
                        line = None
        except Exception as error:  # The event loop would only log it, and the bot would time out.
            self._fail(error)
        if self._say() > _MAX_UNSENT_BYTES:
            self._fail(DialectError("went on answering without reading its standard input"))
        if not talks:
            self._changed.set()

    def _say(self) -> int:
        """Sends the dialect's lines, and returns how many bytes are waiting for room."""
        if not (lines := self.dialect.unsent) or not self.pipes:
            return 0
        data = ("\n".join(lines) + "\n").encode(errors="replace")
        lines.clear()
        return self.pipes.write(data)

    def _fail(self, error: Exception) -> None:
        self.error, self.violation = error, str(error)
        self.close()


class PipeBot(LocalBot):
    stream: PipeStream | None
    _NOT_READY = "was not ready"

    def __init__(
        self,
        name: str,
        new_dialect: Callable[[], Dialect],
        launch: Launch,
        clean: Callable[[str], str],
        trace: Trace | None = None,
    ) -> None:
        """`clean` makes a line that the program printed safe to store and to show."""
        super().__init__()
        self._name = name
        self._new_dialect = new_dialect
        self._launch = launch
        self._clean = clean
        self._trace = trace
        self._yield_at = 0.0
        if new_dialect().adds_no_lines:
            self.plays_one_match, self._time_to_exit = True, _TIME_FOR_LAST_LINES

    async def open(self, start_time: float) -> BotStream:
        """A quick bot never makes us wait, so the event loop gets its turns here, off the clock."""
        if (now := time.monotonic()) > self._yield_at:
            self._yield_at = now + _MAX_BLOCKING
            await asyncio.sleep(0)
        return await super().open(start_time)

    async def _start(self) -> None:
        self.stream = stream = PipeStream(self._new_dialect(), self._trace)
        self.process = await self._launch("", "")
        if self.process.pipes:
            is_busy = self.process.is_runnable if self.plays_one_match else None
            stream.attach(self.process.pipes, is_busy)

    async def prepare(self, message: RefereeMessage, start_time: float) -> None:
        """An engine clears its tables for a new match, which is no part of its first move."""
        stream = self.stream
        assert stream is not None
        clock = self.start_clock(start_time)
        stream.send(RefereeMessage(ended=message.ended, started=message.started))
        del message.ended[:], message.started[:]
        if not await self.wait(stream, clock):
            detail = f"was not ready for a new match within {start_time:g} s{self.why_late()}"
            raise BotFailure(FaultKind.TIMEOUT, detail)

    async def why_closed(self, stream: BotStream) -> BotFailure:
        assert isinstance(stream, PipeStream)
        if (error := stream.error) is None:
            assert self._exit is not None
            end = await self._exit
            when = "" if stream.hello else " before it was ready"
            if end.reason.endswith("status 0"):
                when += " (it must go on reading lines until its standard input ends)"
            if remark := stream.dialect.remark:
                when += f", after it printed {self._quote(remark)}"
            return exit_failure(end, when)
        if not isinstance(error, DialectError):
            raise error
        if isinstance(error, BadParameter) and not self.has_qualified:
            raise BadInput(f"{self._name} {self._describe(error)}.")
        return BotFailure(error.kind, self._describe(error))

    def why_late(self) -> str:
        stream, process = self.stream, self.process
        if not (stream and stream.pipes and process):
            return ""
        if stream.unfinished.strip():
            printed = self._quote(stream.unfinished.decode(errors="replace"))
            return f". It printed {printed} with no line break: end each answer with one"
        if stream.pipes.unread():
            return ". It had not read its standard input"
        if process.is_runnable():
            return ""
        return f". It had read its input, and was waiting: {stream.dialect.silence}"

    def _describe(self, error: DialectError) -> str:
        if error.line is None:
            return str(error)
        if "\ufffd" in error.line or "\0" in error.line:
            return "printed bytes that are not text (print text in UTF-8)"
        return f"printed {self._quote(error.line)}, {error}"

    def _quote(self, line: str) -> str:
        text = self._clean(line)
        return f'"{text}"' if len(text) <= _MAX_QUOTED else f'"{text[:_MAX_QUOTED]}..."'

"""The referee's end of one bot's stream. It checks that the bot follows the protocol."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import grpc
from google.protobuf.message import DecodeError, Message

from copsarena.v1.referee_pb2 import Answers, BotMessage, Hello, RefereeMessage
from engine.counters import Counts
from engine.match import RESIGN, Answer
from engine.reads import EVERYTHING, Reads
from engine.scoresheet import Evaluation

MAX_BYTES = 1 << 20
"""The largest message that a bot may send."""

Context = grpc.aio.ServicerContext[bytes, bytes]
Trace = Callable[[Message], None]


class StatusError(Exception):
    """Ends a stream with a gRPC status."""

    def __init__(self, code: grpc.StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def _invalid(reason: str) -> StatusError:
    return StatusError(grpc.StatusCode.INVALID_ARGUMENT, reason)


class BotStream:
    """One bot's stream: first its Hello, then decisions and answers in turn, until it closes."""

    def __init__(self, token: str = "", trace: Trace | None = None) -> None:
        self.token = token
        self.hello: Hello | None = None
        self.reads = EVERYTHING
        self.closed = False
        self.violation: str | None = None
        """How the bot broke the protocol, in words that follow its name."""
        self.next_id = 1
        """Ids count this stream's own decisions, so they tell the bot nothing."""
        self.answers: list[Answer | None] = []
        """The answer to each decision of the last message that had any."""
        self.action_bytes = 0
        """The total size of the Actions among those answers."""
        self.notes: dict[int, str] | None = None
        """The notes on those answers, by the same indexes. While it is None, none are read."""
        self.evaluations: dict[int, Evaluation] = {}
        """The evaluations on those answers, by the same indexes."""
        self.counts: dict[int, Counts] = {}
        self.outages: dict[int, str] = {}
        """Why the bot is unavailable, by the same indexes. Each such answer stands as RESIGN."""
        self._trace = trace
        self._unanswered = 0
        self._may_be_empty = 0
        self._changed = asyncio.Event()
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()

    @property
    def idle(self) -> bool:
        """Whether the bot has sent its Hello and has answered every decision."""
        return self.hello is not None and not self._unanswered

    def send(self, message: RefereeMessage, data: bytes | None = None) -> int:
        """Sends decisions whose ids count up from `next_id`, and returns the size in bytes.

        `data` is the serialised message, if the caller already has it.
        """
        if count := len(message.decisions):
            self.answers = [None] * count
            self.action_bytes = 0
            self.evaluations.clear()
            self.counts.clear()
            self.outages.clear()
            self._unanswered = count
            self.next_id += count
        else:
            self._may_be_empty += 1
        if self._trace:
            self._trace(message)
        data = data or message.SerializeToString()
        self._transmit(message, data)
        return len(data)

    def _transmit(self, message: RefereeMessage, data: bytes) -> None:
        self._outbox.put_nowait(data)

    async def wait(self, seconds: float) -> bool:
        """Waits until the stream is idle or closed. Returns False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if seconds < float("inf") else None):
                while not (self.idle or self.closed):
                    self._changed.clear()
                    await self._changed.wait()
        return self.idle or self.closed

    def close(self) -> None:
        """Ends the stream after the messages already sent, and wakes any task that waits on it."""
        self.closed = True
        self._outbox.put_nowait(None)
        self._changed.set()

    async def serve(self, context: Context) -> None:
        """Runs the stream until either end closes it. Raises StatusError on a protocol error."""
        # With two tasks, reading continues while a write is blocked, and `send` never waits.
        reader = asyncio.create_task(self._read(context))
        writer = asyncio.create_task(self._write(context))
        try:
            done, _ = await asyncio.wait([reader, writer], return_when=asyncio.FIRST_COMPLETED)
            if reader in done and (error := reader.result()):
                self.violation = str(error)
                self.close()
                await asyncio.wait([writer], timeout=1)  # The status must follow the last write.
                raise StatusError(error.code, f"The bot {error}.")
        finally:
            reader.cancel()
            writer.cancel()
            self.close()

    async def _write(self, context: Context) -> None:
        # gRPC reports a lost peer with several exceptions, and some of their classes are private.
        with suppress(Exception):
            while (data := await self._outbox.get()) is not None:
                await context.write(data)

    async def _read(self, context: Context) -> StatusError | None:
        try:
            while isinstance(data := await context.read(), bytes):
                self._receive(data)
        except StatusError as error:
            return error
        except grpc.aio.BaseError:
            pass
        return None

    def _receive(self, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            reason = f"sent a message of {len(data):,} bytes, over the limit of {MAX_BYTES:,}"
            raise StatusError(grpc.StatusCode.RESOURCE_EXHAUSTED, reason)
        try:
            message = BotMessage.FromString(data)
        except DecodeError:
            raise _invalid("sent bytes that are not a valid BotMessage") from None
        self._handle(message)

    def _handle(self, message: BotMessage) -> None:
        if self._trace:
            self._trace(message)
        if message.HasField("hello"):
            self._greet(message.hello)
        elif self.hello is None:
            raise _invalid("did not begin with a Hello")
        else:
            self._take(message.answers)
        if not self._unanswered:
            self._changed.set()

    def _greet(self, hello: Hello) -> None:
        if self.hello is not None:
            raise _invalid("sent a second Hello")
        if hello.HasField("reads"):
            try:
                self.reads = Reads.parse(hello.reads.parts)
            except ValueError as error:
                raise _invalid(str(error)) from None
        self.hello = hello

    def _take(self, given: Answers) -> None:
        answers = self.answers
        count = len(answers)
        first = self.next_id - count
        if not given.answers:
            self._may_be_empty -= 1
            if self._may_be_empty < 0:
                reason = "sent a flood of messages that answer nothing"
                raise StatusError(grpc.StatusCode.RESOURCE_EXHAUSTED, reason)
        for answer in given.answers:
            index = answer.id - first
            if not 0 <= index < count or answers[index] is not None:
                if 0 < answer.id < self.next_id:
                    raise _invalid(f"answered decision {answer.id} twice")
                raise _invalid(f"answered decision {answer.id}, which was never asked")
            if answer.HasField("evaluation"):
                judged = answer.evaluation
                self.evaluations[index] = Evaluation(judged.score, judged.mate, judged.depth)
            if answer.counters:
                self.counts[index] = answer.counters
            if answer.unavailable:
                answers[index], self.outages[index] = RESIGN, answer.unavailable
            elif answer.resign:
                answers[index] = RESIGN
            elif not answer.HasField("action"):
                answers[index] = answer.choices[:]
            elif answer.choices:
                raise _invalid(f"answered decision {answer.id} with both choices and an action")
            else:
                answers[index] = action = answer.action
                self.action_bytes += len(action)
        if self.notes is not None:
            self.notes |= {answer.id - first: answer.note for answer in given.answers}
        self._unanswered -= len(given.answers)

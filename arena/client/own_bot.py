"""Starts a bot on its author's machine, and gives its messages as bytes, whatever it speaks."""

import asyncio
import math
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Protocol

import grpc
from google.protobuf.message import DecodeError, Message

from arena.hosting.build.builder import Built
from arena.hosting.host import Host
from arena.hosting.process.hosted import SUCCESS
from arena.packages.version import BotVersion
from arena.worker.pipe_bots import pipe_bot
from copsarena.v1.referee_pb2 import BotMessage, Hello, RefereeMessage
from engine.errors import ArenaError
from engine.referee.connection import BotFailure
from engine.referee.pipes import PipeBot, PipeStream
from engine.referee.process import Exit, Launch
from engine.referee.service import serve_referee
from engine.referee.stream import BotStream, Context

_TIME_TO_EXIT = 2.0


class OwnBot(Protocol):
    """A bot that is ready to play. The competition's referee times it and checks its answers."""

    hello: Hello

    async def read(self) -> bytes | None:
        """Its next BotMessage, or None if it has left."""

    async def write(self, data: bytes) -> None:
        """Gives it a RefereeMessage. If it has left, `read` finds that out."""

    async def why_left(self) -> str:
        """Words that follow its name."""


@asynccontextmanager
async def start(
    host: Host, built: Built, bot: BotVersion, start_time: float
) -> AsyncIterator[OwnBot]:
    """Raises ArenaError if the bot does not get ready."""
    launch, text_bot = partial(host.launch, built, bot), _TextBot()
    try:
        if connection := pipe_bot(bot, launch, text_bot.overhear):
            ready = text_bot.running(connection, start_time)
        else:
            ready = _grpc_bot(host, launch, start_time)
        async with ready as own_bot:
            yield own_bot
    except _NotReady as error:
        raise ArenaError(f"{bot.name} {error}. Find out why with: arena check") from None


class _NotReady(Exception):
    pass


class _TextBot:
    hello: Hello

    def __init__(self) -> None:
        self._answers: asyncio.Queue[bytes | None] = asyncio.Queue()

    @asynccontextmanager
    async def running(self, connection: PipeBot, start_time: float) -> AsyncIterator[OwnBot]:
        self._connection, self._start_time = connection, start_time
        try:
            await self._open()
            yield self
        finally:
            await connection.close()

    async def _open(self) -> None:
        try:
            stream = await self._connection.open(self._start_time)
        except BotFailure as failure:
            raise _NotReady(failure) from None
        assert isinstance(stream, PipeStream)
        assert stream.hello is not None
        self._stream, self.hello = stream, stream.hello
        stream.on_close = partial(self._answers.put_nowait, None)
        if stream.closed:
            stream.on_close()
        self._connection.start_clock(math.inf)  # In one endless turn it is never paused.

    def overhear(self, message: Message) -> None:
        if isinstance(message, BotMessage) and message.HasField("answers"):
            self._answers.put_nowait(message.SerializeToString())

    async def read(self) -> bytes | None:
        return await self._answers.get()

    async def write(self, data: bytes) -> None:
        message = RefereeMessage.FromString(data)
        if message.ended and self._connection.plays_one_match:
            self._stream.on_close = None
            self._stream.send(RefereeMessage(ended=message.ended))
            del message.ended[:]
            await self._connection.close()
            await self._open()
        if message.decisions:
            self._stream.next_id = message.decisions[0].id
        self._stream.send(message)

    async def why_left(self) -> str:
        return str(await self._connection.why_closed(self._stream))


class _GrpcBot(BotStream):
    """Gives access to the bot's raw stream."""

    hello: Hello
    ended: asyncio.Task[Exit]

    def __init__(self) -> None:
        super().__init__(secrets.token_hex(16))
        self._context: asyncio.Future[Context] = asyncio.Future()
        self._over = asyncio.Event()

    async def serve(self, context: Context) -> None:
        self._context.set_result(context)
        await self._over.wait()

    def close(self) -> None:
        self._over.set()

    async def read(self) -> bytes | None:
        with suppress(grpc.aio.BaseError):
            if isinstance(data := await (await self._context).read(), bytes):
                return data
        return None

    async def write(self, data: bytes) -> None:
        with suppress(Exception):
            await self._context.result().write(data)

    async def why_left(self) -> str:
        self.close()
        await asyncio.wait([self.ended], timeout=_TIME_TO_EXIT)
        if not self.ended.done():
            return "ended its stream"
        exit = self.ended.result()
        return exit.reason if exit == SUCCESS else f"crashed: it {exit.reason}"


@asynccontextmanager
async def _grpc_bot(host: Host, launch: Launch, start_time: float) -> AsyncIterator[OwnBot]:
    async with serve_referee(host.address) as referee:
        bot = _GrpcBot()
        referee.register(bot)
        process = await launch(referee.address, bot.token)
        ended = bot.ended = asyncio.create_task(process.wait())
        greeted = asyncio.create_task(bot.read())
        try:
            either: list[asyncio.Task[Any]] = [ended, greeted]
            await asyncio.wait(either, timeout=start_time, return_when=asyncio.FIRST_COMPLETED)
            if not greeted.done() or (hello := _hello_in(greeted.result())) is None:
                late = f"sent no Hello within {start_time:g} s"
                raise _NotReady(ended.result().reason if ended.done() else late)
            bot.hello = hello
            yield bot
            bot.close()
            await asyncio.wait([ended], timeout=_TIME_TO_EXIT)
        finally:
            greeted.cancel()
            bot.close()
            await process.kill()


def _hello_in(data: bytes | None) -> Hello | None:
    with suppress(DecodeError):
        return None if data is None else BotMessage.FromString(data).hello
    return None

"""Plays a bot on its author's machine, and forwards its stream to a competition's referee."""

import asyncio
import logging
import secrets
from contextlib import suppress
from typing import Any

import grpc
from grpc import StatusCode

from arena.client.competition import CompetitionClient
from arena.hosting.build import BuildFailed, Built
from arena.hosting.host import Host
from arena.hosting.process import SUCCESS
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from copsarena.v1.referee_pb2 import BotMessage, Hello, RefereeMessage
from engine.errors import ArenaError
from engine.referee.process import Exit
from engine.referee.service import SERVICE_NAME, serve_referee
from engine.referee.stream import BotStream, Context

_FIRST_WAIT, _MAX_WAIT = 1.0, 30.0
_REPORT_EVERY = 10.0
_IDLE = "No match for now. The bot is waiting for its turn, or has played enough matches."
_FATAL_CODES = (
    StatusCode.INVALID_ARGUMENT,
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.FAILED_PRECONDITION,
)

logger = logging.getLogger(__name__)


class _PassthroughStream(BotStream):
    """Gives access to the bot's raw stream. The competition's referee checks the messages."""

    def __init__(self) -> None:
        super().__init__(secrets.token_hex(16))
        self.stream: asyncio.Future[Context] = asyncio.Future()
        self._over = asyncio.Event()

    async def serve(self, context: Context) -> None:
        self.stream.set_result(context)
        await self._over.wait()

    def close(self) -> None:
        self._over.set()


class Relay:
    def __init__(self, server: CompetitionClient, package: BotVersion, hello: Hello) -> None:
        self._server, self._package, self._hello = server, package, hello
        self._matches = self._wins = self._in_play = 0

    @property
    def summary(self) -> str:
        return f"Matches played: {self._matches:,}. Won: {self._wins:,}."

    async def run(self, host: Host, archives: ArchiveStore, start_time: float) -> None:
        """Plays until the service refuses the bot, or its unrated matches are over."""
        package, wait = self._package, _FIRST_WAIT
        try:
            built = await host.build(package, lambda: archives.path(package))
        except BuildFailed as failed:
            raise failed.of(package.name) from None
        while True:
            before = self._matches
            why = await self._session(host, built, start_time)
            if self._hello.against:
                if why:
                    raise ArenaError(why)
                return
            wait = _FIRST_WAIT if self._matches > before else min(2 * wait, _MAX_WAIT)
            logger.info("%s Connecting again in %g s.", why or "The stream ended.", wait)
            await asyncio.sleep(wait)

    async def _session(self, host: Host, built: Built, start_time: float) -> str | None:
        """Runs one bot process on one stream. Returns what went wrong, if anything did."""
        name = self._package.name
        async with serve_referee(host.address) as referee:
            passthrough = _PassthroughStream()
            referee.register(passthrough)
            process = await host.launch(built, self._package, referee.address, passthrough.token)
            ended = asyncio.create_task(process.wait())
            greeted = asyncio.create_task(_greeting(passthrough))
            try:
                # We connect only when the bot is ready, so its start is not timed by the service.
                either: list[asyncio.Task[Any]] = [ended, greeted]
                await asyncio.wait(either, timeout=start_time, return_when=asyncio.FIRST_COMPLETED)
                if not (greeted.done() and greeted.result()):
                    late = f"sent no Hello within {start_time:g} s"
                    what = ended.result().reason if ended.done() else late
                    raise ArenaError(f"{name} {what}. Find out why with: arena check")
                self._in_play = 0
                why, has_left = await self._forward(passthrough.stream.result())
                passthrough.close()
                await asyncio.wait([ended], timeout=2)
                if has_left:
                    return self._why_left(ended.result() if ended.done() else None)
                return why
            finally:
                greeted.cancel()
                passthrough.close()
                await process.kill()

    def _why_left(self, exit: Exit | None) -> str:
        what = "ended its stream"
        if exit:
            what = exit.reason if exit == SUCCESS else f"crashed: it {exit.reason}"
        cost = " It forfeited the match in progress." if self._in_play > 0 else ""
        return f"{self._package.name} {what}.{cost}"

    async def _forward(self, bot: Context) -> tuple[str | None, bool]:
        """Returns what went wrong with the connection, and whether it was the bot that left."""
        server, target = self._server, str(self._server.address)
        if server.credentials:
            channel = grpc.aio.secure_channel(target, server.credentials, server.options)
        else:
            channel = grpc.aio.insecure_channel(target, server.options)
        async with channel:
            call: Any = channel.stream_stream(f"/{SERVICE_NAME}/Play")(metadata=server.metadata)
            answering = asyncio.create_task(self._answer(bot, call))
            reporting = asyncio.create_task(self._report_progress())
            try:
                while isinstance(data := await call.read(), bytes):
                    self._record(RefereeMessage.FromString(data))
                    with suppress(Exception):  # If the bot has gone, `_answer` finds that out.
                        await bot.write(data)
            except grpc.aio.AioRpcError as error:
                problem = server.explain(error.code(), error.details() or "")
                if error.code() in _FATAL_CODES:
                    raise problem from None
                return str(problem).partition(". Check the address")[0].rstrip(".") + ".", False
            finally:
                has_left = answering.done()
                answering.cancel()
                reporting.cancel()
        return None, has_left

    async def _answer(self, bot: Context, call: Any) -> None:
        with suppress(grpc.aio.BaseError, grpc.RpcError, asyncio.InvalidStateError):
            await call.write(BotMessage(hello=self._hello).SerializeToString())
            logger.info("Connected to %s. Leave with Ctrl-C.", self._server.address)
            with suppress(grpc.aio.BaseError):
                while isinstance(data := await bot.read(), bytes):
                    await call.write(data)
            await call.done_writing()

    def _record(self, message: RefereeMessage) -> None:
        self._in_play += len(message.started) - len(message.ended)
        for start in message.started if self._hello.against else ():
            logger.info("Playing %s in seat %d (%s)", start.board, start.seat, start.role)
        for end in message.ended:
            self._matches += 1
            self._wins += end.rank == 1 and end.rank != max(end.ranks)
            if end.fault:
                logger.warning("%s forfeited a match (%s).", self._package.name, end.fault)
            if self._hello.against:
                logger.info("It ranked %d. By seat: %s.", end.rank, ", ".join(map(str, end.ranks)))

    async def _report_progress(self) -> None:
        reported, was_idle = self._matches, False
        while not self._hello.against:
            await asyncio.sleep(_REPORT_EVERY)
            is_idle = self._matches == reported and self._in_play <= 0
            if self._matches != reported:
                logger.info(self.summary)
            elif is_idle and not was_idle:
                logger.info(_IDLE)
            reported, was_idle = self._matches, is_idle


async def _greeting(passthrough: _PassthroughStream) -> bool:
    """Waits for the bot's Hello and drops it, because the relay sends its own."""
    with suppress(grpc.aio.BaseError):
        return isinstance(await (await passthrough.stream).read(), bytes)
    return False

"""Plays a bot on its author's machine, and forwards its stream to a competition's referee."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import grpc
from grpc import StatusCode

from arena.client import own_bot
from arena.client.competition import CompetitionClient
from arena.client.own_bot import OwnBot
from arena.hosting.build.builder import BuildFailed, Built
from arena.hosting.host import Host
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from copsarena.v1.referee_pb2 import BotMessage, Hello, RefereeMessage
from engine.errors import ArenaError
from engine.referee.service import SERVICE_NAME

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
        # We connect only when the bot is ready, so its start is not timed by the service.
        async with own_bot.start(host, built, self._package, start_time) as bot:
            self._in_play = 0
            self._hello.ClearField("reads")
            if bot.hello.HasField("reads"):
                self._hello.reads.CopyFrom(bot.hello.reads)
            why, has_left = await self._forward(bot)
            if not has_left:
                return why
            cost = " It forfeited the match in progress." if self._in_play > 0 else ""
            return f"{self._package.name} {await bot.why_left()}.{cost}"

    async def _forward(self, bot: OwnBot) -> tuple[str | None, bool]:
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

    async def _answer(self, bot: OwnBot, call: Any) -> None:
        with suppress(grpc.aio.BaseError, grpc.RpcError, asyncio.InvalidStateError):
            await call.write(BotMessage(hello=self._hello).SerializeToString())
            logger.info("Connected to %s. Leave with Ctrl-C.", self._server.address)
            while (data := await bot.read()) is not None:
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

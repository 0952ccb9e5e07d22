"""The gRPC front: it passes calls to the operations, and turns their errors into statuses."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

import grpc
from grpc import StatusCode

from arena.competition import errors
from arena.competition.operations import Operations
from arena.competition.registry import Team
from arena.competition.remote_bots import RemoteBots
from arena.competition.to_proto import truncate_text
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1 import competition_pb2_grpc as rpc
from engine.errors import BadInput
from engine.referee.stream import BotStream, StatusError

Context = grpc.aio.ServicerContext[Any, Any]
Authenticate = Callable[[Context], Team]

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Competition"].full_name
_MAX_REASON = 1500
"""A status is sent in headers, which gRPC limits to 8 KiB."""
_STATUS_CODES = {
    errors.Unauthenticated: StatusCode.UNAUTHENTICATED,
    errors.Disqualified: StatusCode.PERMISSION_DENIED,
    errors.NotAllowedNow: StatusCode.FAILED_PRECONDITION,
    errors.LimitExceeded: StatusCode.RESOURCE_EXHAUSTED,
    errors.TimedOut: StatusCode.DEADLINE_EXCEEDED,
    errors.Unavailable: StatusCode.UNAVAILABLE,
    BadInput: StatusCode.INVALID_ARGUMENT,
}

logger = logging.getLogger(__name__)


class CompetitionServicer(rpc.CompetitionServicer):
    def __init__(self, operations: Operations, authenticate: Authenticate) -> None:
        self._operations = operations
        self._authenticate = authenticate

    async def Submit(  # type: ignore[override]  # The generated type doesn't allow `context.write`.
        self, requests: AsyncIterator[pb.SubmitRequest], context: Context
    ) -> None:
        async with self._as_team(context) as team:
            requests = aiter(requests)
            first = await anext(requests, pb.SubmitRequest())
            chunks = _chunks(first, requests)
            if first.check_only:
                updates = self._operations.check(team, first.size, chunks, first.boards)
            else:
                updates = self._operations.submit(team, first.size, chunks)
            async with aclosing(updates):
                async for update in updates:
                    await context.write(update)

    async def GetStatus(self, _: pb.GetStatusRequest, context: Context) -> pb.GetStatusResponse:
        async with self._as_team(context) as team:
            return await self._operations.status(team)

    async def GetLeaderboard(
        self, request: pb.GetLeaderboardRequest, context: Context
    ) -> pb.GetLeaderboardResponse:
        async with _abort_on_error(context):
            return self._operations.leaderboard(request.board)

    async def ListFaults(
        self, request: pb.ListFaultsRequest, context: Context
    ) -> pb.ListFaultsResponse:
        async with self._as_team(context) as team:
            return await self._operations.faults(team, request.bot, request.limit)

    async def GetReplay(
        self, request: pb.GetReplayRequest, context: Context
    ) -> pb.GetReplayResponse:
        async with self._as_team(context) as team:
            seat = request.seat if request.HasField("seat") else None
            return await self._operations.replay(team, request.match, seat)

    async def PlayUnrated(
        self, request: pb.PlayUnratedRequest, context: Context
    ) -> pb.PlayUnratedResponse:
        async with self._as_team(context) as team:
            played = await self._operations.play_unrated(team, request.board, request.opponent)
            return pb.PlayUnratedResponse(story=played.story())

    @asynccontextmanager
    async def _as_team(self, context: Context) -> AsyncIterator[Team]:
        async with _abort_on_error(context):
            yield self._authenticate(context)


class RemoteBotStream(BotStream):
    """The referee's stream for a remote bot. The bot gets matches for as long as it is open."""

    def __init__(self, remote_bots: RemoteBots, authenticate: Authenticate, token: str) -> None:
        super().__init__(token)
        self._remote_bots = remote_bots
        self._authenticate = authenticate

    async def serve(self, context: Context) -> None:
        with _refusals_as_status(), self._remote_bots.playing(self._authenticate(context), self):
            await super().serve(context)


class ReflectionGuard(grpc.aio.ServerInterceptor):
    """Requires a token for reflection, whose handlers belong to gRPC."""

    def __init__(self, authenticate: Authenticate) -> None:
        self._authenticate = authenticate

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        if handler is None or not details.method.startswith("/grpc.reflection."):
            return handler

        async def guarded(requests: Any, context: Context) -> None:
            async with _abort_on_error(context):
                self._authenticate(context)
            async for response in handler.stream_stream(requests, context):
                await context.write(response)

        return handler._replace(stream_stream=guarded)


@contextmanager
def _refusals_as_status() -> Iterator[None]:
    try:
        yield
    except (errors.Refusal, BadInput) as error:
        code = next(code for kind, code in _STATUS_CODES.items() if isinstance(error, kind))
        raise StatusError(code, truncate_text(str(error)[:_MAX_REASON])) from None


@asynccontextmanager
async def _abort_on_error(context: Context) -> AsyncIterator[None]:
    try:
        with _refusals_as_status():
            yield
    except StatusError as status:
        await context.abort(status.code, str(status))
    except Exception as error:
        if context.done():  # The caller has left, so writing to it failed.
            raise asyncio.CancelledError from None
        logger.error("A call failed: %r", error)
        await context.abort(StatusCode.UNAVAILABLE, "The service failed. Try again later.")


async def _chunks(
    first: pb.SubmitRequest, rest: AsyncIterator[pb.SubmitRequest]
) -> AsyncIterator[bytes]:
    yield first.chunk
    async for request in rest:
        yield request.chunk

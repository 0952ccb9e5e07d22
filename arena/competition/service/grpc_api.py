"""The gRPC front: it passes calls to the operations, and turns their errors into statuses."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc import StatusCode

from arena.competition import disk, errors
from arena.competition.ladder.remote_bots import RemoteBots
from arena.competition.registry.records import Team
from arena.competition.team import Operations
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
_KINDS_OF_CALL = "unary_unary", "unary_stream", "stream_unary", "stream_stream"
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
        team = self._authenticate(context)
        requests = aiter(requests)
        first = await anext(requests, pb.SubmitRequest())
        chunks = _chunks(first, requests)
        if first.check_only:
            updates = self._operations.check(team, first.size, chunks, first.boards)
        else:
            updates = self._operations.submit(team, first.size, chunks, first.round)
        async with aclosing(updates):
            async for update in updates:
                await context.write(update)

    async def GetStatus(self, _: pb.GetStatusRequest, context: Context) -> pb.GetStatusResponse:
        team = self._authenticate(context)
        return await self._operations.status(team)

    async def GetLeaderboard(
        self, request: pb.GetLeaderboardRequest, context: Context
    ) -> pb.GetLeaderboardResponse:
        if not self._operations.is_public:
            self._authenticate(context)
        return self._operations.leaderboard(request.board)

    async def ListFaults(
        self, request: pb.ListFaultsRequest, context: Context
    ) -> pb.ListFaultsResponse:
        team = self._authenticate(context)
        return await self._operations.faults(team, request.bot, request.limit)

    async def GetReplay(
        self, request: pb.GetReplayRequest, context: Context
    ) -> pb.GetReplayResponse:
        team = self._authenticate(context)
        seat = request.seat if request.HasField("seat") else None
        return await self._operations.replay(team, request.match, seat)

    async def PlayUnrated(
        self, request: pb.PlayUnratedRequest, context: Context
    ) -> pb.PlayUnratedResponse:
        team = self._authenticate(context)
        played = await self._operations.play_unrated(team, request.board, request.opponent)
        return pb.PlayUnratedResponse(story=played.story())


class RemoteBotStream(BotStream):
    """The referee's stream for a remote bot. The bot gets matches for as long as it is open."""

    def __init__(self, remote_bots: RemoteBots, authenticate: Authenticate, token: str) -> None:
        super().__init__(token)
        self._remote_bots = remote_bots
        self._authenticate = authenticate

    async def serve(self, context: Context) -> None:
        with _refusals_as_status(), self._remote_bots.playing(self._authenticate(context), self):
            await super().serve(context)


class RequestGuard(grpc.aio.ServerInterceptor):
    """Turns the errors of every call into statuses, and requires a token for reflection.

    It parses the requests too, because gRPC would log a traceback for each one that is garbage.
    """

    def __init__(self, authenticate: Authenticate) -> None:
        self._authenticate = authenticate

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        if handler is None or handler.request_deserializer is None:
            return handler
        kind = next(kind for kind in _KINDS_OF_CALL if getattr(handler, kind))

        def parse(data: bytes) -> Any:
            try:
                return handler.request_deserializer(data)
            except DecodeError:
                raise BadInput("The message is not the request that this call takes.") from None

        async def guarded(sent: Any, context: Context) -> Any:
            async with _abort_on_error(context):
                if details.method.startswith("/grpc.reflection."):
                    self._authenticate(context)
                is_stream = handler.request_streaming
                request = (parse(data) async for data in sent) if is_stream else parse(sent)
                answer = getattr(handler, kind)(request, context)
                if not isinstance(answer, AsyncIterator):
                    return await answer
                async for response in answer:
                    await context.write(response)
            return None

        return handler._replace(request_deserializer=None, **{kind: guarded})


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
        reason = disk.IS_FULL if disk.is_out_of_room(error) else errors.FAILED
        await context.abort(StatusCode.UNAVAILABLE, reason)


async def _chunks(
    first: pb.SubmitRequest, rest: AsyncIterator[pb.SubmitRequest]
) -> AsyncIterator[bytes]:
    yield first.chunk
    async for request in rest:
        yield request.chunk

"""The gRPC service `Competition`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import grpc
from grpc import StatusCode

from arena.competition import queries, to_proto
from arena.competition.auth import deadline_for
from arena.competition.context import PerTeamSemaphore, ServiceContext
from arena.competition.registry import RateLimitKind, SubmissionState, Team
from arena.competition.submissions import SubmissionQueue
from arena.competition.unrated import play_unrated
from arena.competition.uploads import TooLarge
from arena.store.reader import ResultsReader, read
from copsarena.v1 import competition_pb2 as pb
from engine.errors import BadInput
from engine.referee.service import bearer_token
from engine.referee.stream import StatusError

T = TypeVar("T")
Context = grpc.aio.ServicerContext[Any, Any]

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Competition"].full_name
_MAX_REASON = 1500
"""A status travels in headers, which gRPC holds to 8 KiB."""
_READERS = 2
_MAX_SUBMISSIONS_SHOWN = 100


class CompetitionServicer:
    def __init__(self, service: ServiceContext, submission_queue: SubmissionQueue) -> None:
        self._service = service
        self._access = service.access
        self._submission_queue = submission_queue
        self._readers = PerTeamSemaphore(_READERS)

    def add_to(self, server: grpc.aio.Server) -> None:
        def unary(answer: Callable[[Any, str], Awaitable[Any]], request: Any) -> Any:
            async def handle(message: Any, context: Context) -> Any:
                async with self._errors_as_status(context):
                    return await answer(message, bearer_token(context))

            return grpc.unary_unary_rpc_method_handler(handle, request.FromString, _serialise)

        submit: Any = self._submit
        handlers = {
            "Submit": grpc.stream_stream_rpc_method_handler(
                submit, pb.SubmitRequest.FromString, _serialise
            ),
            "GetStatus": unary(self._status, pb.GetStatusRequest),
            "GetLeaderboard": unary(self._leaderboard, pb.GetLeaderboardRequest),
            "ListFaults": unary(self._faults, pb.ListFaultsRequest),
            "GetReplay": unary(self._replay, pb.GetReplayRequest),
            "PlayUnrated": unary(self._unrated, pb.PlayUnratedRequest),
        }
        service = grpc.method_handlers_generic_handler(SERVICE_NAME, handlers)
        server.add_generic_rpc_handlers([service])

    @asynccontextmanager
    async def _errors_as_status(self, context: Context) -> AsyncIterator[None]:
        try:
            yield
        except StatusError as refusal:
            code, reason = refusal.code, str(refusal)
        except TooLarge as error:
            code, reason = StatusCode.RESOURCE_EXHAUSTED, str(error)
        except BadInput as error:
            code, reason = StatusCode.INVALID_ARGUMENT, str(error)
        except Exception as error:
            if context.done():
                return
            # Its words are for the organiser: they may hold paths, or another team's build log.
            self._service.log(f"A call failed: {error!r}")
            code, reason = StatusCode.UNAVAILABLE, "The service failed. Try again later."
        else:
            return
        await context.abort(code, to_proto.truncate_text(reason[:_MAX_REASON]))

    async def _submit(self, requests: AsyncIterator[pb.SubmitRequest], context: Context) -> None:
        async with self._errors_as_status(context):
            team = self._access.admit(bearer_token(context))
            with self._access.stream(team):
                folder = self._submission_queue.new_folder()
                await self._take(team, aiter(requests), folder, context)

    async def _take(
        self, team: Team, requests: AsyncIterator[pb.SubmitRequest], folder: Path, context: Context
    ) -> None:
        access, submission_queue, is_kept = self._access, self._submission_queue, False
        news: asyncio.Queue[str | None] = asyncio.Queue()
        try:
            first = await anext(requests, pb.SubmitRequest())
            if not first.check_only:
                access.check_deadline(team, time.time())
            await access.count(
                team, RateLimitKind.TRIAL if first.check_only else RateLimitKind.SUBMISSION
            )
            chunks = _chunks(first, requests)
            package, received = await submission_queue.receive(
                team.name, first.size, chunks, folder
            )
            team = access.admit(bearer_token(context))
            boards = submission_queue.boards_for(package, first.boards if first.check_only else ())
            if first.check_only:
                checking = submission_queue.check(package, folder, boards, news.put_nowait)
                verdict = asyncio.create_task(checking)
                try:
                    await _report(verdict, news, context)
                finally:
                    verdict.cancel()
                    await asyncio.wait([verdict])
                return
            access.check_deadline(team, received)
            is_kept = True
            entering = submission_queue.enter(package, folder, received, news.put_nowait)
            submission, verdict = await asyncio.shield(entering)
            await context.write(pb.SubmitResponse(received=to_proto.submission_message(submission)))
            await _report(verdict, news, context)
        finally:
            if not is_kept:
                submission_queue.discard(folder)

    async def _read(self, team: Team, answer: Callable[[ResultsReader], T]) -> T:
        def ask() -> T:
            with read(self._service.config.out) as store:
                return answer(store)

        async with self._readers.take(team.name):
            return await asyncio.to_thread(ask)

    async def _status(self, _: pb.GetStatusRequest, token: str) -> pb.GetStatusResponse:
        team, config = self._access.authenticate(token), self._service.config
        registry = self._service.registry
        submissions = registry.submissions(team.name, _MAX_SUBMISSIONS_SHOWN)
        async with self._readers.take(team.name):
            standing = await asyncio.to_thread(queries.standing, config, registry, team)
        status = pb.GetStatusResponse(
            title=config.title,
            team=team.name,
            disqualified=team.disqualified or "",
            terms=to_proto.terms_message(config),
            submissions=map(to_proto.submission_message, submissions),
            versions=await self._read(team, partial(queries.version_records, team=team.name)),
            standing=standing,
        )
        if deadline := deadline_for(team, config):
            status.deadline.FromDatetime(deadline)
        if submissions and submissions[0].state is not SubmissionState.PENDING:
            status.last_verdict.CopyFrom(to_proto.verdict_message(submissions[0]))
        return status

    async def _leaderboard(
        self, request: pb.GetLeaderboardRequest, _: str
    ) -> pb.GetLeaderboardResponse:
        config, rated = self._service.config, self._service.ladder.leaderboards
        names = [config.board_named(request.board[:200]).name] if request.board else rated
        return pb.GetLeaderboardResponse(title=config.title, boards=[rated[each] for each in names])

    async def _faults(self, request: pb.ListFaultsRequest, token: str) -> pb.ListFaultsResponse:
        team = self._access.authenticate(token)
        return await self._read(team, partial(queries.list_faults, team=team.name, request=request))

    async def _replay(self, request: pb.GetReplayRequest, token: str) -> pb.GetReplayResponse:
        team = self._access.authenticate(token)
        return await self._read(team, partial(queries.get_replay, request=request))

    async def _unrated(self, request: pb.PlayUnratedRequest, token: str) -> pb.PlayUnratedResponse:
        team = self._access.admit(token)
        with self._access.stream(team):
            board = self._service.config.board_named(request.board[:200])
            story = await play_unrated(self._service, team, board, request.opponent)
        return pb.PlayUnratedResponse(story=story)


def _serialise(message: Any) -> bytes:
    return bytes(message.SerializeToString())


async def _chunks(
    first: pb.SubmitRequest, rest: AsyncIterator[pb.SubmitRequest]
) -> AsyncIterator[bytes]:
    yield first.chunk
    async for request in rest:
        yield request.chunk


async def _report(
    verdict: asyncio.Task[pb.Verdict], news: asyncio.Queue[str | None], context: Context
) -> None:
    verdict.add_done_callback(lambda _: news.put_nowait(None))
    while (progress := await news.get()) is not None:
        await context.write(pb.SubmitResponse(progress=progress))
    if verdict.cancelled():
        reason = "The service is stopping. The submission is safe, and is checked when it is back."
        raise StatusError(StatusCode.UNAVAILABLE, reason)
    await context.write(pb.SubmitResponse(verdict=verdict.result()))

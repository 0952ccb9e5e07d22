"""What a team can ask of a competition. The gRPC service and the web site call these operations.

A front first finds the team with `authenticate`. The operations enforce all other rules and limits,
and raise a Refusal or a BadInput. Most return the messages of competition.proto as plain data.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from arena.competition import queries, to_proto
from arena.competition.context import ServiceContext
from arena.competition.entries import entries, withdraw
from arena.competition.errors import NotFound, Unavailable
from arena.competition.lateness import late_notice
from arena.competition.rate_limits import PerTeamSemaphore
from arena.competition.registry import RateLimitKind, Submission, SubmissionState, Team
from arena.competition.rounds import Round, open_round
from arena.competition.submissions import SubmissionQueue
from arena.competition.unrated import UnratedMatch, play_unrated
from arena.config.layout import UPLOADED_BOT
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.store.reader import ResultsReader, read
from copsarena.v1 import competition_pb2 as pb
from engine.errors import BadInput

T = TypeVar("T")
Updates = AsyncGenerator[pb.SubmitResponse, None]
"""Progress reports, and then the verdict. The caller must close it, as with `aclosing`."""

_READERS = 2
_MAX_SUBMISSIONS_SHOWN = 100
_MAX_BOARD_NAME = 200


class Operations:
    def __init__(self, service: ServiceContext, submissions: SubmissionQueue) -> None:
        self._service = service
        self._access, self._rate_limits = service.access, service.rate_limits
        self._submissions = submissions
        self._readers = PerTeamSemaphore(_READERS)

    def authenticate(self, token: str) -> Team:
        return self._access.authenticate(token)

    def round_for(self, team: Team) -> Round:
        """The round to which the team submits now, or else the last one."""
        return open_round(self._service.rounds, team, time.time()) or self._service.rounds[-1]

    def submit(self, team: Team, size: int, chunks: AsyncIterator[bytes]) -> Updates:
        """Stores an upload and reports on its check, which goes on even if the caller leaves."""
        return self._enter(team, partial(self._submissions.receive, team.name, size, chunks))

    def restore(self, team: Team, number: int) -> Updates:
        """Submits the files of one of the team's earlier submissions again."""

        async def copy(folder: Path) -> tuple[BotVersion, float]:
            earlier, received = self.submission(team, number), time.time()
            if earlier.state is not SubmissionState.QUALIFIED:
                raise BadInput(f"Submission {number} did not pass its check. Choose one that did.")
            upload = ArchiveStore(folder / UPLOADED_BOT)
            await asyncio.to_thread(upload.copy_from, self._service.archives, earlier.package)
            return earlier.package, received

        return self._enter(team, copy)

    @asynccontextmanager
    async def receiving(self, team: Team, min_size: int) -> AsyncIterator[None]:
        """Applies the limits of an upload while a front reads it, before it can call `submit`."""
        team = self._access.authorize(team)
        self._access.check_deadline(team, time.time())
        with self._rate_limits.stream(team):
            async with self._submissions.within_limits(min_size):
                yield

    async def _enter(
        self, team: Team, receive: Callable[[Path], Awaitable[tuple[BotVersion, float]]]
    ) -> Updates:
        team, queue = self._access.authorize(team), self._submissions
        with self._rate_limits.stream(team):
            self._access.check_deadline(team, time.time())
            await self._rate_limits.count(team, RateLimitKind.SUBMISSION)
            with ExitStack() as unless_accepted:
                folder = queue.new_folder()
                unless_accepted.callback(queue.discard, folder)
                package, received = await receive(folder)
                team = self._access.authorize(team)
                round = self._access.check_deadline(team, received)
                queue.boards_for(round, package)
                unless_accepted.pop_all()
            progress = _Progress()
            accepting = queue.accept(round, package, folder, received, progress.report)
            submission, verdict = await asyncio.shield(accepting)
            yield pb.SubmitResponse(received=to_proto.submission_message(submission))
            if notice := late_notice(self._service.registry, round, team, submission):
                yield pb.SubmitResponse(progress=notice)
            async for update in progress.until(verdict):
                yield update

    async def withdraw(self, team: Team) -> None:
        """Takes the team's bot out of the rounds that are open for it, until it submits again."""
        team, ladder = self._access.authorize(team), self._service.ladder
        self._access.check_deadline(team, time.time())
        await asyncio.to_thread(withdraw, self._service.registry, team)
        await ladder.call_in_thread(ladder.refresh)

    def submission(self, team: Team, number: int) -> Submission:
        where = "team = ? AND number = ?"
        if found := self._service.registry.submissions_where(where, team.name, number):
            return found[0]
        raise NotFound(f"{team.name} has no submission {number}.")

    async def check(
        self, team: Team, size: int, chunks: AsyncIterator[bytes], boards: Sequence[str]
    ) -> Updates:
        """Checks an upload on these boards, or on all that it plays, and stores nothing."""
        team, queue = self._access.authorize(team), self._submissions
        with self._rate_limits.stream(team), ExitStack() as cleanup:
            await self._rate_limits.count(team, RateLimitKind.TRIAL)
            folder = queue.new_folder()
            cleanup.callback(queue.discard, folder)
            package, _ = await queue.receive(team.name, size, chunks, folder)
            self._access.authorize(team)
            round, progress = self.round_for(team), _Progress()
            played, archives = (
                queue.boards_for(round, package, boards),
                ArchiveStore(folder / UPLOADED_BOT),
            )
            verdict = asyncio.create_task(
                queue.check(round, package, archives, played, progress.report)
            )
            try:
                async for update in progress.until(verdict):
                    yield update
            finally:
                verdict.cancel()
                await asyncio.wait([verdict])

    async def status(self, team: Team) -> pb.GetStatusResponse:
        config, registry = self._service.config, self._service.registry
        submissions = registry.submissions(team.name, _MAX_SUBMISSIONS_SHOWN)
        async with self._readers.take(team.name):
            standing, by_round = await asyncio.to_thread(queries.standings, registry, team)
            round = self.round_for(team)
            entry = (await asyncio.to_thread(entries, registry, round, team)).get(team.name)
        status = pb.GetStatusResponse(
            title=config.title,
            team=team.name,
            disqualified=team.disqualified or "",
            terms=to_proto.terms_message(round.config),
            submissions=map(to_proto.submission_message, submissions),
            versions=await self._read(team, partial(queries.version_records, team=team.name)),
            standing=standing,
            round=round.name,
            round_standings=by_round,
            entry=to_proto.submission_message(entry) if entry else None,
        )
        if entry and entry.state is not SubmissionState.PENDING:
            status.entry_verdict.CopyFrom(to_proto.verdict_message(entry))
        if deadline := round.due_for(team):
            status.deadline.FromDatetime(deadline)
        if submissions and submissions[0].state is not SubmissionState.PENDING:
            status.last_verdict.CopyFrom(to_proto.verdict_message(submissions[0]))
        return status

    def leaderboard(self, board: str = "") -> pb.GetLeaderboardResponse:
        """Returns one board of the ladder, or all of them. This is public, so it takes no team."""
        config, rated = self._service.round.config, self._service.ladder.leaderboards
        names = [config.board_named(board[:_MAX_BOARD_NAME]).name] if board else rated
        return pb.GetLeaderboardResponse(title=config.title, boards=[rated[name] for name in names])

    async def faults(
        self, team: Team, bot: str, limit: int, folder: Path | None = None
    ) -> pb.ListFaultsResponse:
        """Looks on the current ladder, unless `folder` names other results."""
        query = partial(queries.list_faults, team=team.name, bot=bot, limit=limit)
        return await self._read(team, query, folder)

    async def replay(self, team: Team, match: str, seat: int | None) -> pb.GetReplayResponse:
        rounds = self._service.rounds[: self._service.round.number]
        async with self._readers.take(team.name):
            return await asyncio.to_thread(queries.find_replay, rounds, team.name, match, seat)

    async def play_unrated(self, team: Team, board: str, opponent: str) -> UnratedMatch:
        team = self._access.authorize(team)
        with self._rate_limits.stream(team):
            named = self._service.round.config.board_named(board[:_MAX_BOARD_NAME])
            return await play_unrated(self._service, team, named, opponent)

    async def _read(
        self, team: Team, query: Callable[[ResultsReader], T], folder: Path | None = None
    ) -> T:
        def run() -> T:
            with read(folder or self._service.round.folder) as store:
                return query(store)

        async with self._readers.take(team.name):
            return await asyncio.to_thread(run)


class _Progress:
    """Queues the progress reports of a check until the caller is ready for them."""

    def __init__(self) -> None:
        self._reports: asyncio.Queue[str | None] = asyncio.Queue()

    def report(self, text: str) -> None:
        self._reports.put_nowait(text)

    async def until(self, verdict: asyncio.Task[pb.Verdict]) -> Updates:
        verdict.add_done_callback(lambda _: self._reports.put_nowait(None))
        while (text := await self._reports.get()) is not None:
            yield pb.SubmitResponse(progress=text)
        if verdict.cancelled():
            raise Unavailable(
                "The service is stopping. The submission is safe, and is checked when it is back."
            )
        yield pb.SubmitResponse(verdict=verdict.result())

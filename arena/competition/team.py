"""What a team can ask of a competition. The gRPC service and the web site call these operations.

A front first finds the team with `authenticate`. The operations enforce all other rules and limits,
and raise a Refusal or a BadInput. Most return the messages of competition.proto as plain data.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from arena.competition import queries, to_proto
from arena.competition.errors import NotFound, Unavailable
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.intake.submissions import SubmissionQueue
from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.tables import Tables
from arena.competition.ladder.unrated import UnratedMatch, play_unrated
from arena.competition.ledger import Ledger
from arena.competition.registry import announcements
from arena.competition.registry import submissions as stored
from arena.competition.registry.records import Submission, SubmissionState, Team
from arena.competition.registry.registry import RateLimitKind
from arena.competition.rules.lateness import describe_late_period, notice
from arena.competition.rules.rounds import Round
from arena.competition.turns import Turns
from arena.config.layout import UPLOADED_BOT
from arena.devtools.browser.table import Table
from arena.hosting.files.threads import in_thread
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.store.reader import ResultsReader, read
from copsarena.v1 import competition_pb2 as pb
from engine.errors import BadInput
from leaderboards.output.escape import strip_control

T = TypeVar("T")
Updates = AsyncGenerator[pb.SubmitResponse, None]
"""Progress reports, and then the verdict. The caller must close it, as with `aclosing`."""

_READERS = 2
_MAX_SUBMISSIONS_SHOWN = 100
_MAX_BOARD_NAME = 200
_MAX_LABEL = 60


class Operations:
    def __init__(self, service: ServiceContext, submissions: SubmissionQueue) -> None:
        self._service = service
        self._access, self._rate_limits = service.access, service.rate_limits
        self._submissions = submissions
        self.is_public = service.config.public
        self.scoreboard = LiveScoreboard(service.registry)
        self.tables = Tables(service)
        self._readers = Turns(_READERS)

    def authenticate(self, token: str) -> Team:
        return self._access.authenticate(token)

    def ledger(self, team: Team) -> Ledger:
        """It holds only this team."""
        return Ledger(self._service.registry, self._service.rounds, team)

    def round_for(self, team: Team) -> Round:
        """The round to which the team submits now, or else the last one."""
        return self.ledger(team).round_for(team.name, time.time()) or self._service.rounds[-1]

    def rounds_to_choose(self, team: Team) -> list[Round]:
        """The rounds that have begun and are still open for the team, even late."""
        now = time.time()
        return [round for round in self._service.begun_rounds if round.is_open_for(team, now)]

    def submit(
        self, team: Team, size: int, chunks: AsyncIterator[bytes], round: str = "", label: str = ""
    ) -> Updates:
        """Stores an upload and reports on its check, which goes on even if the caller leaves."""
        receive = partial(self._submissions.receive, team.name, size, chunks)
        return self._enter(team, receive, round, strip_control(label)[:_MAX_LABEL])

    def restore(self, team: Team, number: int, round: str = "") -> Updates:
        """Submits the files of one of the team's earlier submissions again."""
        earlier = self.submission(team, number)

        async def copy(folder: Path) -> tuple[BotVersion, float]:
            received = time.time()
            if earlier.state is not SubmissionState.QUALIFIED:
                raise BadInput(f"Submission {number} did not pass its check. Choose one that did.")
            if earlier.is_deleted:
                raise BadInput(f"Submission {number} is no longer kept. Upload its files again.")
            upload = ArchiveStore(folder / UPLOADED_BOT)
            await in_thread(upload.copy_from, self._service.archives, earlier.package)
            return earlier.package, received

        return self._enter(team, copy, round, earlier.label)

    @asynccontextmanager
    async def receiving(
        self, team: Team, min_size: int, *, may_repeat: bool
    ) -> AsyncIterator[None]:
        """Applies the limits of an upload while a front reads it, before it can call `submit`.

        The repeat of an upload that was taken needs no time or allowance, so it is not refused yet.
        """
        team = self._access.authorize(team)
        if not may_repeat:
            self._access.round_for(team, time.time())
            self._rate_limits.check(team, RateLimitKind.SUBMISSION)
        with self._rate_limits.stream(team):
            async with self._submissions.within_limits(min_size):
                yield

    async def _enter(
        self,
        team: Team,
        receive: Callable[[Path], Awaitable[tuple[BotVersion, float]]],
        chosen: str,
        label: str,
    ) -> Updates:
        team, queue = self._access.authorize(team), self._submissions
        with self._rate_limits.stream(team):
            self._access.round_for(team, time.time(), chosen)
            self._rate_limits.check(team, RateLimitKind.SUBMISSION)
            await self._rate_limits.count(team, RateLimitKind.UPLOAD)
            with ExitStack() as unless_accepted:
                folder = queue.new_folder()
                unless_accepted.callback(queue.discard, folder)
                package, received = await receive(folder)
                team = self._access.authorize(team)
                round = self._access.round_for(team, received, chosen)
                queue.boards_for(round, package)
                await self._rate_limits.count(team, RateLimitKind.SUBMISSION)
                unless_accepted.pop_all()
            progress = _Progress()
            accepting = queue.accept(
                round,
                package,
                folder,
                received,
                progress.report,
                round_is_chosen=bool(chosen),
                label=label,
            )
            submission, verdict = await asyncio.shield(accepting)
            yield pb.SubmitResponse(received=to_proto.submission_message(submission))
            sent = self.ledger(team).sent(team.name)
            if text := notice(self._service.rounds, team, sent, submission.number):
                yield pb.SubmitResponse(progress=text)
            async for update in progress.until(verdict):
                yield update

    async def withdraw(self, team: Team) -> None:
        """Takes the team's bot out of its open round and the later ones, until it submits again."""
        team = self._access.authorize(team)
        round = self._access.round_for(team, time.time())
        await asyncio.to_thread(stored.withdraw, self._service.registry, team.name, round.number)
        await self._service.refresh_ladder()

    def submission(self, team: Team, number: int) -> Submission:
        if found := stored.numbered(self._service.registry, {team.name: number}):
            return found[team.name]
        raise NotFound(f"{team.name} has no submission {number}.")

    def submissions(self, team: Team) -> list[Submission]:
        """Returns the latest, newest first."""
        return stored.of_team(self._service.registry, team.name, _MAX_SUBMISSIONS_SHOWN)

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
        submissions = self.submissions(team)
        async with self._readers.take(team.name):
            standing, by_round = await in_thread(queries.standings, self.scoreboard, team)
            grade = await in_thread(queries.grade, self.scoreboard, team)
            round = self.round_for(team)
            ledger = self.ledger(team)
            entry = (await in_thread(ledger.submissions, round)).get(team.name)
        earlier = (each for each in self.rounds_to_choose(team) if each.number < round.number)
        status = pb.GetStatusResponse(
            title=config.title,
            team=team.name,
            disqualified=team.disqualified or "",
            terms=to_proto.terms_message(round.config, self._service.python.main_packages),
            submissions=map(to_proto.submission_message, submissions),
            versions=await self.versions(team),
            standing=standing,
            round=round.name,
            round_standings=by_round,
            grade=grade,
            late_periods=[describe_late_period(r, team, ledger.sent(team.name)) for r in earlier],
            announcements=map(to_proto.announcement_message, announcements.newest_first(registry)),
            entry=to_proto.submission_message(entry) if entry else None,
        )
        if entry and entry.state is not SubmissionState.PENDING:
            status.entry_verdict.CopyFrom(to_proto.verdict_message(entry))
        allowance = self._rate_limits.allowance(team, RateLimitKind.SUBMISSION)
        status.submissions_left = allowance.left
        if allowance.grows_at:
            status.one_more_at.FromSeconds(math.ceil(allowance.grows_at))
        if deadline := round.due_for(team):
            status.deadline.FromDatetime(deadline)
        if submissions and submissions[0].state is not SubmissionState.PENDING:
            status.last_verdict.CopyFrom(to_proto.verdict_message(submissions[0]))
        return status

    async def versions(self, team: Team) -> list[pb.VersionRecord]:
        """Those that the current ladder has had, newest first."""
        return await self._read(team, partial(queries.version_records, team=team.name))

    def leaderboard(self, board: str = "") -> pb.GetLeaderboardResponse:
        """Returns one board of the ladder, or all of them. Every team gets the same."""
        config, rated = self._service.round.config, self._service.ladder.leaderboards
        names = [config.board_named(board[:_MAX_BOARD_NAME]).name] if board else rated
        return pb.GetLeaderboardResponse(title=config.title, boards=[rated[name] for name in names])

    async def faults(
        self, team: Team, bot: str, limit: int, folder: Path | None = None
    ) -> pb.ListFaultsResponse:
        """Looks on the current ladder, unless `folder` names other results."""
        query = partial(queries.list_faults, team=team.name, bot=bot, limit=limit)
        return await self._read(team, query, folder)

    async def counters(self, team: Team) -> queries.OwnCounters:
        return await self._read(team, partial(queries.own_counters, team=team.name))

    async def replay(self, team: Team, match: str, seat: int | None) -> pb.GetReplayResponse:
        query = partial(queries.find_replay, self._service.begun_rounds, team.name, match, seat)
        return await self._readers.run(team.name, query)

    async def play_unrated(self, team: Team, board: str, opponent: str) -> UnratedMatch:
        team = self._access.authorize(team)
        with self._rate_limits.stream(team):
            named = self._service.round.config.board_named(board[:_MAX_BOARD_NAME])
            return await play_unrated(self._service, team, named, opponent)

    def begin_table(self, team: Team, board: str, slot: int, opponent: str) -> str:
        """Begins a match that a person plays in that slot, and returns its id."""
        team = self._access.authorize(team)
        named = self._service.round.config.board_named(board[:_MAX_BOARD_NAME])
        return self.tables.begin(team, named, slot, opponent).id

    def table(self, team: Team, id: str) -> Table:
        return self.tables.find(self._access.authorize(team), id)

    async def _read(
        self, team: Team, query: Callable[[ResultsReader], T], folder: Path | None = None
    ) -> T:
        def run() -> T:
            with read(folder or self._service.round.folder) as store:
                return query(store)

        return await self._readers.run(team.name, run)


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

"""Joins a referee to a host: it builds bots, starts their processes and plays batches."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from dataclasses import replace
from functools import cache, partial
from types import MappingProxyType

from arena.config.settings import WorkerSettings
from arena.hosting.build.builder import BuildFailed
from arena.hosting.host import Host
from arena.lineups import Deals
from arena.packages.version import BotVersion
from arena.starts.pool import NO_POOL
from arena.store.records import StoredGameFault
from arena.worker.failed_groups import FailedGroups
from arena.worker.messages import Batch, BatchResult, BotVersions, Postponed, QualificationFailure
from arena.worker.notes import note_cleaner
from arena.worker.pipe_bots import pipe_bot
from arena.worker.process_pool import PooledBot, ProcessPool
from arena.worker.qualify import qualify
from arena.worker.recorder import MatchKey, Recorder
from arena.worker.worker_boards import Archives, WorkerBoards
from engine.counters import add_counts
from engine.errors import ArenaError, BadInput
from engine.game import Board
from engine.referee import waiting
from engine.referee.connection import BotFailure, GrpcBot, LocalBot
from engine.referee.match_loop import MatchLoop, MatchSpec
from engine.referee.process import Launch
from engine.referee.service import Referee, serve_referee
from engine.referee.session import BotSession
from engine.referee.stream import Trace

_NO_REMOTE_BOTS: Mapping[str, BotSession] = MappingProxyType({})
_MEASURE_EVERY = 0.5
_LATER_ROTATIONS = 3
"""A later rotation may take this many times as long as the first, before its groups are cut."""


class MatchRunner:
    """Plays one batch at a time."""

    def __init__(
        self,
        settings: WorkerSettings,
        host: Host,
        referee: Referee,
        archives: Archives,
        boards: WorkerBoards,
        environment: Mapping[str, str] | None,
    ) -> None:
        self.host = host
        self.referee = referee
        self.adjudication = settings.adjudication
        self._settings = settings
        self._archives = archives
        self._boards = boards
        self._environment = environment
        self._pool = ProcessPool(settings.memory)
        self._hangs: Counter[Board] = Counter()

    def another(self, settings: WorkerSettings) -> AbstractAsyncContextManager["MatchRunner"]:
        """Opens a runner that finds bots and toolchains where this one does."""
        return open_runner(settings, self._archives, environment=self._environment)

    async def board(self, name: str) -> Board:
        return await self._boards.open(name)

    async def launcher(self, bot: BotVersion, label: str | None = None) -> Launch:
        """Builds the bot if necessary, and returns what starts it. It may raise BuildFailed.

        `label` replaces the bot's name in front of its output.
        """
        built = await self.host.build(bot, partial(self._archives, bot))
        return partial(self.host.launch, built, replace(bot, name=label) if label else bot)

    async def build_log(self, bot: BotVersion) -> str:
        return (await self.host.build(bot, partial(self._archives, bot))).log

    def session(self, bot: BotVersion, launch: Launch, trace: Trace | None = None) -> BotSession:
        """Returns a session outside the pool, which the caller must close."""
        connection = pipe_bot(bot, launch, trace) or GrpcBot(self.referee, launch, trace)
        limits, manifest = self._settings.limits, bot.manifest
        most = manifest.matches_at_once
        made = waiting.new_session(connection, limits, most, manifest.concurrency)
        made.clean, made.keeps_notes = note_cleaner(bot.variables), self._settings.notes
        made.may_be_unavailable = self._settings.allows_outages
        return made

    async def qualify(
        self, bot: BotVersion, boards: Sequence[str]
    ) -> dict[str, QualificationFailure]:
        """Returns the boards that the bot cannot play, each with the reason."""
        try:
            launch = await self.launcher(bot)
        except BuildFailed as failed:
            self.host.check_health()
            reason = f"did not build: {failed.reason}"
            return dict.fromkeys(boards, QualificationFailure(reason, failed.log))
        opened = [await self._boards.open(name) for name in boards]
        await self._pool.trim(self._boards.memory())
        # A process from the pool may have seen these deals in an earlier try, so this one is new.
        pooled = self._pool.add(self._pooled_bot(bot, launch))
        failures: dict[str, QualificationFailure] = {}
        try:
            await pooled.connection.open(self._settings.limits.start_time)
            for board in opened:
                secret, pool = self._settings.secret, self._settings.pools.get(board.name, NO_POOL)
                tried = qualify(pooled.session, bot.key, board, pool, secret, self._hangs)
                if failure := await tried:
                    failures[board.name] = failure
            await self._pool.release_all(())
        except BotFailure as error:
            await pooled.connection.reset()
            log = pooled.connection.log_tail()
            failures = dict.fromkeys(boards, QualificationFailure(str(error), log))
        except BadInput as error:
            failures = dict.fromkeys(boards, QualificationFailure(str(error), "", bad_input=True))
        finally:
            await self._pool.discard_acquired()
        if failures:
            self.host.check_health()
        return failures

    async def play(
        self,
        batch: Batch,
        bots: BotVersions,
        seconds: float,
        remote_bots: Mapping[str, BotSession] = _NO_REMOTE_BOTS,
        keep_going: Callable[[], bool] = lambda: True,
    ) -> BatchResult:
        """Plays the batch's groups in order: as many as fit in `seconds`, and at least one.

        The first rotation begins matches for its share of the time, and the others play the same
        deals. `remote_bots` holds their sessions by key. Once `keep_going` is false, no more
        groups begin.
        """
        board, began = await self._boards.open(batch.board), time.monotonic()
        launches = {key: await self._built(bots[key]) for key in batch.bots - remote_bots.keys()}
        for remote in remote_bots.values():
            remote.clean, remote.keeps_notes = note_cleaner({}), self._settings.notes
        starts_before = self._pool.start_seconds
        seated: dict[BotSession, str] = {}

        def session(bot: str, deals: Sequence[Deals]) -> BotSession:
            if bot in remote_bots:
                return remote_bots[bot]
            pooled = self._pool.acquire(bot, deals)
            pooled = pooled or self._pool.add(self._pooled_bot(bots[bot], launches[bot]))
            pooled.connection.has_qualified = True
            seated[pooled.session] = bot
            return pooled.session

        recorder, first, *others = Recorder(board), *batch.rotations
        allowed, failed = seconds / (1 + len(others)), FailedGroups()
        for rotation in (first, *others):
            clock = self._play_clock()
            playing = replace(batch, deals=failed.others(batch))
            specs = self._specs(board, rotation, playing.deals, session)
            loop = MatchLoop(board, specs, recorder.record, self.adjudication)
            try:
                await self._run(loop, clock + allowed, keep_going)
                took = self._play_clock() - clock
                batch = failed.record(batch, loop)
                await self._pool.release_all(playing.split(loop.begun)[0].deals)
            finally:
                await self._pool.discard_acquired()
            if rotation == first:
                allowed = seconds + _LATER_ROTATIONS * took
        rows, faults, decisions = recorder.results(failed.others(batch))
        if recorder.has_faults:
            self.host.check_health()
        spent, starting = time.monotonic() - began, self._pool.start_seconds - starts_before
        counted = _counted(seated)
        return BatchResult(
            *(batch.groups, rows, faults, decisions, spent, starting),
            game_faults=failed.of_kind(StoredGameFault, batch),
            notes=recorder.notes(rows),
            sheets=recorder.sheets(rows),
            counters=recorder.counters(rows) if self._settings.counters else (),
            postponed=failed.of_kind(Postponed, batch),
            counted=counted,
            wasted=recorder.wasted(counted, rows),
        )

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._pool.sessions()))

    def with_start(self, board: Board, deal: bytes) -> Board:
        """The board with a start from its pool, for a match that belongs to no batch."""
        return self._settings.pools.get(board.name, NO_POOL).for_deal(board, deal)

    def _play_clock(self) -> float:
        """A clock that leaves out the usual cost of starting this rotation's processes."""
        return time.monotonic() - self._pool.usual_start_seconds

    async def _built(self, bot: BotVersion) -> Launch:
        try:
            return await self.launcher(bot)
        except BuildFailed as failed:
            raise ArenaError(
                f"{bot.name} has qualified, but did not build here: {failed.reason}\n"
                f"{failed.log[-2000:]}"
            ) from None

    def _pooled_bot(self, bot: BotVersion, launch: Launch) -> PooledBot:
        session = self.session(bot, launch)
        assert isinstance(session.connection, LocalBot)
        return PooledBot(bot.key, session, session.connection)

    def _specs(
        self,
        board: Board,
        rotation: int,
        deals: Sequence[Deals],
        new_session: Callable[[str, Sequence[Deals]], BotSession],
    ) -> Iterator[MatchSpec[MatchKey]]:
        deals_of = defaultdict[str, list[Deals]](list)
        for lineup_deals in deals:
            for bot in set(lineup_deals.lineup.members):
                deals_of[bot].append(lineup_deals)

        @cache
        def session(bot: str, copy: int) -> BotSession:
            return new_session(bot, deals_of[bot])

        @cache
        def sessions(members: tuple[str, ...], seating: tuple[int, ...]) -> list[BotSession]:
            copies: Counter[str] = Counter()
            seated = []
            for bot in map(members.__getitem__, seating):
                seated.append(session(bot, copies[bot]))
                copies[bot] += 1
            assert len(set(seated)) == len(seated), "A remote bot has one seat in a match."
            return seated

        secret, pool = self._settings.secret, self._settings.pools.get(board.name)
        for lineup, counters in deals:
            for counter in counters:
                deal = lineup.deal(secret, counter)
                start = pool.start(board, secret, lineup, counter) if pool else None
                seating = tuple(lineup.seating(board, deal, rotation))
                key = MatchKey(lineup, counter, rotation, seating)
                yield MatchSpec(key, deal, sessions(lineup.members, seating), start)

    async def _run(
        self, loop: MatchLoop[MatchKey], stop_at: float, keep_going: Callable[[], bool]
    ) -> None:
        measure_at, has_room = 0.0, True

        def may_begin() -> bool:
            in_time = (self._play_clock() < stop_at or loop.is_filling) and keep_going()
            # Only one match at a time may bring processes whose size is not known yet.
            fits = not loop.live or (has_room and self._pool.is_measured)
            return not loop.begun or (in_time and fits)

        while True:
            loop.begin_matches(may_begin)
            # New processes are started and measured between rounds, so that no round is small.
            if not await self._pool.start_seated() and not await loop.play_round(may_begin):
                return
            if time.monotonic() > measure_at or not self._pool.is_measured:
                has_room = await self._pool.trim(self._boards.memory())
                measure_at = time.monotonic() + _MEASURE_EVERY


def _counted(bots: Mapping[BotSession, str]) -> dict[str, dict[str, float]]:
    totals: dict[str, dict[str, float]] = {}
    for session, bot in bots.items():
        if counts := session.counts.take_totals():
            add_counts(totals.setdefault(bot, {}), counts)
    return totals


@asynccontextmanager
async def open_runner(
    settings: WorkerSettings,
    archives: Archives,
    *,
    environment: Mapping[str, str] | None = None,
    echo: bool = False,
) -> AsyncIterator[MatchRunner]:
    host = Host(
        settings.hosting, environment=environment, echo=echo, share_cache=settings.share_cache
    )
    async with host, serve_referee(host.address) as referee:
        with closing(WorkerBoards(settings, archives, environment)) as boards:
            runner = MatchRunner(settings, host, referee, archives, boards, environment)
            yield runner
            await runner.close()

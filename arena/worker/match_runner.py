"""A referee with a host for its bots: it builds them, starts them and plays batches."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType

from arena.config.settings import WorkerSettings
from arena.hosting.build import BuildFailed
from arena.hosting.host import Host
from arena.lineups import Deals
from arena.packages.version import BotVersion
from arena.worker.messages import Batch, BatchResult, BotVersions, QualificationFailure
from arena.worker.process_pool import PooledBot, ProcessPool
from arena.worker.qualify import qualify
from arena.worker.recorder import MatchKey, Recorder
from engine.catalog import parse_board
from engine.errors import ArenaError
from engine.game import Board
from engine.referee import match_loop as refereeing
from engine.referee.connection import BotFailure, LocalBot
from engine.referee.process import Launch
from engine.referee.service import Referee, serve_referee
from engine.referee.session import BotSession
from engine.referee.stream import Trace

Archives = Callable[[BotVersion], Path]
"""Gives a bot's archive. It is asked only for a bot that this machine has not built."""

_NO_REMOTE_BOTS: Mapping[str, BotSession] = MappingProxyType({})
_TRIM_EVERY = 0.25


class MatchRunner:
    """It plays one batch at a time."""

    def __init__(
        self, worker_settings: WorkerSettings, host: Host, referee: Referee, archives: Archives
    ) -> None:
        self.host = host
        self.referee = referee
        self._worker_settings = worker_settings
        self._archives = archives
        self._pool = ProcessPool(worker_settings.memory)

    async def launcher(self, package: BotVersion) -> Launch:
        """Builds the bot if need be, and returns what starts it. It may raise BuildFailed."""
        built = await self.host.build(package, partial(self._archives, package))
        return partial(self.host.launch, built, package)

    async def build_log(self, package: BotVersion) -> str:
        return (await self.host.build(package, partial(self._archives, package))).log

    def session(
        self, package: BotVersion, launch: Launch, trace: Trace | None = None
    ) -> BotSession:
        """A player outside the pool, which the caller closes."""
        connection = LocalBot(self.referee, launch, trace)
        return BotSession(connection, self._worker_settings.limits, package.manifest.max_matches)

    async def qualify(
        self, package: BotVersion, boards: Sequence[str]
    ) -> dict[str, QualificationFailure]:
        """The boards that the bot can't play, with why."""
        try:
            launch = await self.launcher(package)
        except BuildFailed as failed:
            self.host.check_health()
            return dict.fromkeys(
                boards, QualificationFailure(f"did not build: {failed.reason}", failed.log)
            )
        # Always a new process: one from the pool may have seen these deals in an earlier try.
        await self._pool.trim()
        member = self._pool.acquire("", (), partial(self._member, package, launch))
        refusals: dict[str, QualificationFailure] = {}
        try:
            await member.connection.open(self._worker_settings.limits.start_time)
            for board in map(parse_board, boards):
                secret = self._worker_settings.secret
                if refused := await qualify(member.session, package.key, board, secret):
                    refusals[board.name] = refused
            await self._pool.release_all(())
        except BotFailure as failure:
            await member.connection.reset()
            refusals = dict.fromkeys(
                boards, QualificationFailure(str(failure), member.connection.log_tail())
            )
        finally:
            await self._pool.discard_acquired()
        if refusals:
            self.host.check_health()
        return refusals

    async def play(
        self,
        batch: Batch,
        packages: BotVersions,
        seconds: float,
        remote_bots: Mapping[str, BotSession] = _NO_REMOTE_BOTS,
        keep_going: Callable[[], bool] = lambda: True,
    ) -> BatchResult:
        """Begins the batch's matches, in order, for so many seconds, and finishes those begun.

        `remote_bots` holds their sessions by key. Once `keep_going` is false, no match begins.
        """
        board = parse_board(batch.board)
        recorder = Recorder(board, batch.rotation)
        launches = {
            key: await self._built(packages[key]) for key in batch.bots - remote_bots.keys()
        }
        lent: list[LocalBot] = []

        @cache
        def session(bot: str, copy: int) -> BotSession:
            if bot in remote_bots:
                assert copy == 0, "a remote bot has one seat in a match"
                return remote_bots[bot]
            make = partial(self._member, packages[bot], launches[bot])
            member = self._pool.acquire(bot, batch.deals, make)
            member.connection.start_seconds = 0
            lent.append(member.connection)
            return member.session

        began = time.monotonic()
        try:
            specs = self._specs(board, batch.rotation, batch.deals, session)
            matches = refereeing.MatchLoop(board, specs, recorder.record)
            memory = await self._play(matches, seconds, keep_going)
            await self._pool.release_all(batch.split(len(recorder.rows))[0].deals)
        finally:
            await self._pool.discard_acquired()
        if recorder.faults:
            self.host.check_health()
        starting = sum(connection.start_seconds for connection in lent)
        spent = time.monotonic() - began
        rows = sorted(recorder.rows)
        return BatchResult(rows, recorder.faults, recorder.decisions, spent, starting, memory)

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._pool.sessions()))

    async def _built(self, package: BotVersion) -> Launch:
        try:
            return await self.launcher(package)
        except BuildFailed as failed:
            raise ArenaError(
                f"{package.name} has qualified, but did not build here: {failed.reason}\n"
                f"{failed.log[-2000:]}"
            ) from None

    def _member(self, package: BotVersion, launch: Launch) -> PooledBot:
        session = self.session(package, launch)
        assert isinstance(session.connection, LocalBot)
        return PooledBot(package.key, session, session.connection)

    def _specs(
        self,
        board: Board,
        rotation: int,
        deals: Sequence[Deals],
        session: Callable[[str, int], BotSession],
    ) -> Iterator[refereeing.MatchSpec[MatchKey]]:
        @cache
        def sessions(members: tuple[str, ...], seating: tuple[int, ...]) -> list[BotSession]:
            copies: Counter[str] = Counter()
            seated = []
            for bot in map(members.__getitem__, seating):
                seated.append(session(bot, copies[bot]))
                copies[bot] += 1
            return seated

        for lineup, counters in deals:
            for counter in counters:
                deal = lineup.deal(self._worker_settings.secret, counter)
                seating = tuple(lineup.seating(board, deal, rotation))
                key = MatchKey(lineup, counter, seating)
                yield refereeing.MatchSpec(key, deal, sessions(lineup.members, seating))

    async def _play(
        self, batch: refereeing.MatchLoop[MatchKey], seconds: float, keep_going: Callable[[], bool]
    ) -> int:
        """Returns the most memory that the bots took."""
        stop_at, trim_at = time.monotonic() + seconds, 0.0
        most_memory, has_room = 0, True

        def may_begin() -> bool:
            in_time = time.monotonic() < stop_at and keep_going()
            # Only one match at a time brings processes whose size is not known yet.
            fits = not batch.live or (has_room and self._pool.is_measured)
            return not batch.begun or (in_time and fits)

        while await batch.play_round(may_begin):
            if time.monotonic() > trim_at or not self._pool.is_measured:
                memory, has_room = await self._pool.trim()
                most_memory = max(most_memory, memory)
                trim_at = time.monotonic() + _TRIM_EVERY
        return most_memory


@asynccontextmanager
async def open_runner(
    worker_settings: WorkerSettings,
    archives: Archives,
    *,
    environment: Mapping[str, str] | None = None,
    echo: bool = False,
) -> AsyncIterator[MatchRunner]:
    host = Host(
        worker_settings.hosting,
        environment=environment,
        echo=echo,
        share_cache=worker_settings.share_cache,
    )
    async with host, serve_referee(host.address) as referee:
        runner = MatchRunner(worker_settings, host, referee, archives)
        yield runner
        await runner.close()

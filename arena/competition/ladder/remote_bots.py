"""Plays matches between the ladder's bots and bots that run on their teams' own machines."""

import asyncio
import json
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b

from arena.competition.errors import (
    ROUND_IS_OVER,
    STOPPING,
    NotAllowedNow,
    Refusal,
    TimedOut,
    Unavailable,
)
from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.ladder import allows_remote
from arena.competition.ladder.unrated import find_opponent, game_failed
from arena.competition.registry.records import REMOTE, Team
from arena.competition.registry.registry import RateLimitKind
from arena.competition.rules.rounds import Round
from arena.competition.tasks import Tasks
from arena.competition.turns import Turns
from arena.lineups import Deals
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from arena.store.records import of_matches
from arena.worker.match_runner import MatchRunner, open_runner
from arena.worker.messages import Batch, BatchResult, BotVersions
from copsarena.v1.referee_pb2 import Hello
from engine.errors import ArenaError, BadInput
from engine.game import Board
from engine.referee.connection import BotFailure, RemoteBot
from engine.referee.process import HostError
from engine.referee.session import BotSession
from engine.referee.stream import BotStream
from engine.referee.waiting import new_session

_SLICE = 2.0
_IDLE = 1.0
_KEEP_FOR = 10
"""Opponents are used for at least this many times as long as they took to start."""
_UNASKED = ", before this decision was sent"
_NOT_YOURS = "The service could not play the other bots. Yours is not blamed. Try again later."

logger = logging.getLogger(__name__)


@dataclass
class _CachedRunner:
    """A runner that is reused between batches, so that its bot processes need no restart."""

    runner: MatchRunner
    stack: AsyncExitStack
    opponents: Collection[str] = ()
    keep_until: float = 0.0

    @property
    def running(self) -> Collection[str]:
        return self.opponents if time.monotonic() < self.keep_until else ()

    def record_batch(self, opponents: Collection[str], report: BatchResult) -> None:
        self.opponents = opponents
        self.keep_until = max(self.keep_until, time.monotonic() + _KEEP_FOR * report.start_seconds)


class _TeamBot(RemoteBot):
    async def open(self, start_time: float) -> BotStream:
        try:
            return await super().open(start_time)
        except BotFailure as failure:
            raise BotFailure(failure.kind, f"{failure}{_UNASKED}") from None


class RemoteBots:
    def __init__(self, service: ServiceContext) -> None:
        self.service = service
        self.tasks = Tasks()
        self._slots = Turns(service.config.remote.at_once)
        self._free: defaultdict[int, list[_CachedRunner]] = defaultdict(list)
        """The runners of each round, since they hold bots to that round's limits."""
        self._newest: dict[str, str] = {}
        """For each team, the key of the remote version that connected last."""

    @contextmanager
    def playing(self, team: Team, stream: BotStream) -> Iterator[None]:
        """Plays matches on the stream until it closes. If we closed it, this raises the reason."""
        team = self.service.access.authorize(team)
        if not self.service.config.remote.allowed:
            raise NotAllowedNow(
                "Remote bots are off in this competition. Send yours with: arena submit"
            )
        with self.service.rate_limits.stream(team):
            # The task outlives a broken stream, to finish and store the match in progress.
            task = self.tasks.start(self._host(team, stream))
            yield
        if task.done() and (reason := task.result()):
            raise reason

    async def close(self) -> None:
        await self.end_round(self.service.round)

    async def end_round(self, round: Round) -> None:
        """Ends every session. Matches in progress are dropped, and no bot is blamed."""
        await self.tasks.cancel()
        await asyncio.gather(
            *(cached.stack.aclose() for cached in self._free.pop(round.number, ()))
        )

    async def _host(self, team: Team, stream: BotStream) -> Exception | None:
        """Returns the reason to give to the bot, if we end its session before it does."""
        try:
            await self._serve(team, stream)
        except (Refusal, BadInput) as error:
            return error
        except asyncio.CancelledError:
            return Unavailable(STOPPING if self.service.access.is_stopping else ROUND_IS_OVER)
        except Exception as error:
            logger.error("Could not play a remote bot's matches: %r", error)
            return Unavailable(_NOT_YOURS)
        finally:
            stream.close()
        return None

    async def _serve(self, team: Team, stream: BotStream) -> None:
        config = self.service.round.config
        if not await stream.wait(config.start_time):
            raise TimedOut(f"The bot sent no Hello within {config.start_time:g} s.")
        if stream.closed or stream.hello is None:
            return
        team, hello = self.service.access.authorize(team), stream.hello
        boards = _boards(config.boards, hello)
        concurrency = max(min(hello.concurrency, config.remote.concurrency), 1)
        # It holds only the matches that it can answer at once. With more, it would forfeit more.
        max_matches = min(hello.max_matches or concurrency, concurrency)
        connection = _TeamBot(stream, config.remote.allowance)
        session = new_session(connection, config.limits, max_matches, concurrency)
        remote_bot = _package(team, hello, concurrency)
        if hello.against:
            await self._play_unrated(team, remote_bot, session, boards, hello.against)
        else:
            await self._play_rated(team, remote_bot, session, connection, boards)

    async def _play_unrated(
        self,
        team: Team,
        remote_bot: BotVersion,
        session: BotSession,
        boards: Sequence[Board],
        against: str,
    ) -> None:
        ladder = self.service.ladder
        opponent = find_opponent(ladder, against, boards)
        for board in (board for board in boards if opponent.plays(board.name)):
            await self.service.rate_limits.count(team, RateLimitKind.TRIAL)
            async with self._cached_runner(team) as cached:
                deal = partial(ladder.plan_single_matches, board, remote_bot.key, [opponent.key], 1)
                batch = await ladder.call_in_thread(deal)
                packages = {opponent.key: opponent}
                report = await self._play(cached, batch, packages, remote_bot, session)
            if report.game_faults:
                raise game_failed(report)

    async def _play_rated(
        self,
        team: Team,
        remote_bot: BotVersion,
        session: BotSession,
        connection: _TeamBot,
        boards: list[Board],
    ) -> None:
        access, ladder, stream = self.service.access, self.service.ladder, connection.stream
        if not await ladder.call_in_thread(partial(ladder.has_met, remote_bot)):
            await self.service.rate_limits.count(team, RateLimitKind.SUBMISSION)
        self._newest[team.name] = remote_bot.key
        await ladder.call_in_thread(partial(ladder.register_remote_bot, remote_bot))
        while not stream.closed:
            async with self._cached_runner(team) as cached:
                access.authorize(team)
                if self._newest[team.name] != remote_bot.key:
                    raise NotAllowedNow(
                        f"Another version of {remote_bot.name} has connected, and takes its place."
                    )
                plan = await ladder.call_in_thread(
                    partial(ladder.plan_remote_batch, remote_bot, boards, cached.running)
                )
                if plan and not stream.closed:
                    batch, packages = plan
                    report = await self._play(cached, batch, packages, remote_bot, session)
                    played = _without_unstarted_matches(batch, report)
                    await ladder.call_in_thread(partial(ladder.commit_remote_batch, *played))
            if plan is None:
                await asyncio.sleep(_IDLE)

    async def _play(
        self,
        cached: _CachedRunner,
        batch: Batch,
        packages: BotVersions,
        remote_bot: BotVersion,
        session: BotSession,
    ) -> BatchResult:
        stream = session.connection.stream
        assert stream is not None

        def keep_going() -> bool:
            return not (stream.closed or self.service.access.is_stopping)

        report = await cached.runner.play(
            batch, packages, _SLICE, {remote_bot.key: session}, keep_going
        )
        session.flush()
        cached.record_batch(packages.keys(), report)
        return report

    @asynccontextmanager
    async def _cached_runner(self, team: Team) -> AsyncIterator[_CachedRunner]:
        service = self.service
        async with self._slots.take(team.name):
            if free := self._free[service.round.number]:
                cached = free.pop()
            else:
                # Together the runners take no more memory than one worker.
                memory = service.worker_settings.memory // service.config.remote.at_once
                opening = open_runner(
                    replace(service.worker_settings, memory=memory), service.archives.path
                )
                stack = AsyncExitStack()
                cached = _CachedRunner(await stack.enter_async_context(opening), stack)
            is_sound = True
            try:
                yield cached
            except (HostError, ArenaError):
                is_sound = False
                raise
            finally:
                if is_sound:
                    free.append(cached)
                else:
                    with suppress(Exception):
                        await cached.stack.aclose()


def _boards(boards: Sequence[Board], hello: Hello) -> list[Board]:
    allowed = [board for board in boards if allows_remote(board)]
    if played := [board for board in allowed if not hello.games or board.game.id in hello.games]:
        return played
    raise BadInput(
        "The bot plays none of the boards that are open to remote bots: "
        f"{', '.join(board.name for board in allowed) or 'there are none'}. "
        "Send it with: arena submit"
    )


def _package(team: Team, hello: Hello, concurrency: int) -> BotVersion:
    """A remote bot has no files here, so its version comes from the label in its Hello."""
    files = blake2b(json.dumps(hello.version).encode(), digest_size=16).hexdigest()
    manifest = Manifest(name="remote", run=("remote",), concurrency=concurrency)
    return BotVersion(team.name + REMOTE, manifest, files)


def _without_unstarted_matches(batch: Batch, report: BatchResult) -> tuple[Batch, BatchResult]:
    """Removes the matches that the bot had not yet heard of when it left."""
    unstarted = {
        stored.match.counter
        for stored in report.faults
        if stored.fault.detail.endswith(_UNASKED) and not stored.fault.decision
    }
    rows = [row for row in report.rows if row[2] not in unstarted]
    faults = [stored for stored in report.faults if stored.match.counter not in unstarted]
    ((lineup, counters),) = batch.deals
    played = Deals(lineup, [each for each in counters[: report.groups] if each not in unstarted])
    notes, sheets = of_matches(report.notes, rows), of_matches(report.sheets, rows)
    counted = of_matches(report.counters, rows)
    kept = replace(report, rows=rows, faults=faults, notes=notes, sheets=sheets, counters=counted)
    return replace(batch, deals=[played]), kept

"""A referee with a host for its bots: it builds them, starts them and plays batches."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType

from arena.hosting.build import BuildFailed
from arena.hosting.host import Host
from arena.lineups import Deals
from arena.packages.package import Package
from arena.play.orders import Batch, Conditions, Packages, Refused, Report
from arena.play.pool import Member, Pool
from arena.play.qualify import qualify
from arena.play.recorder import Recorder, Ticket
from engine.catalog import parse_board
from engine.errors import Failure
from engine.game import Board
from engine.referee import batch as refereeing
from engine.referee.connection import Lapse, LocalBot
from engine.referee.line import Trace
from engine.referee.player import Player
from engine.referee.process import Launch
from engine.referee.service import Referee, serve_referee

Archives = Callable[[Package], Path]
"""Gives a bot's archive. It is asked only for a bot that this machine has not built."""

_NO_GUESTS: Mapping[str, Player] = MappingProxyType({})
_TRIM_EVERY = 0.25


class Stage:
    """It plays one batch at a time."""

    def __init__(
        self, conditions: Conditions, host: Host, referee: Referee, archives: Archives
    ) -> None:
        self.host = host
        self.referee = referee
        self._conditions = conditions
        self._archives = archives
        self._pool = Pool(conditions.memory)

    async def launcher(self, package: Package) -> Launch:
        """Builds the bot if need be, and returns what starts it. It may raise BuildFailed."""
        built = await self.host.build(package, partial(self._archives, package))
        return partial(self.host.launch, built, package)

    async def build_log(self, package: Package) -> str:
        return (await self.host.build(package, partial(self._archives, package))).log

    def player(self, package: Package, launch: Launch, trace: Trace | None = None) -> Player:
        """A player outside the pool, which the caller closes."""
        connection = LocalBot(self.referee, launch, trace)
        return Player(connection, self._conditions.limits, package.manifest.max_matches)

    async def qualify(self, package: Package, boards: Sequence[str]) -> dict[str, Refused]:
        """The boards that the bot can't play, with why."""
        try:
            launch = await self.launcher(package)
        except BuildFailed as failed:
            self.host.check_health()
            return dict.fromkeys(boards, Refused(f"did not build: {failed.reason}", failed.log))
        # Always a new process: one from the pool may have seen these deals in an earlier try.
        await self._pool.trim()
        member = self._pool.lend("", (), partial(self._member, package, launch))
        refusals: dict[str, Refused] = {}
        try:
            await member.connection.open(self._conditions.limits.start_time)
            for board in map(parse_board, boards):
                secret = self._conditions.secret
                if refused := await qualify(member.player, package.key, board, secret):
                    refusals[board.name] = refused
            await self._pool.take_back(())
        except Lapse as lapse:
            await member.connection.reset()
            refusals = dict.fromkeys(boards, Refused(str(lapse), member.connection.log_tail()))
        finally:
            await self._pool.discard_lent()
        if refusals:
            self.host.check_health()
        return refusals

    async def play(
        self,
        batch: Batch,
        packages: Packages,
        seconds: float,
        guests: Mapping[str, Player] = _NO_GUESTS,
        go_on: Callable[[], bool] = lambda: True,
    ) -> Report:
        """Begins the batch's matches, in order, for so many seconds, and finishes those begun.

        `guests` are the players of remote bots, by key. `go_on` can end the seconds early.
        """
        board = parse_board(batch.board)
        recorder = Recorder(board, batch.rotation)
        launches = {key: await self._built(packages[key]) for key in batch.bots - guests.keys()}
        lent: list[LocalBot] = []

        @cache
        def player(bot: str, copy: int) -> Player:
            if bot in guests:
                assert copy == 0, "a remote bot has one seat in a match"
                return guests[bot]
            make = partial(self._member, packages[bot], launches[bot])
            member = self._pool.lend(bot, batch.deals, make)
            member.connection.start_seconds = 0
            lent.append(member.connection)
            return member.player

        began = time.monotonic()
        try:
            fixtures = self._fixtures(board, batch.rotation, batch.deals, player)
            matches = refereeing.Batch(board, fixtures, recorder.record)
            memory = await self._play(matches, seconds, go_on)
            await self._pool.take_back(batch.split(len(recorder.rows))[0].deals)
        finally:
            await self._pool.discard_lent()
        if recorder.faults:
            self.host.check_health()
        starting = sum(connection.start_seconds for connection in lent)
        spent = time.monotonic() - began
        rows = sorted(recorder.rows)
        return Report(rows, recorder.faults, recorder.decisions, spent, starting, memory)

    async def close(self) -> None:
        await asyncio.gather(*(player.close() for player in self._pool.players()))

    async def _built(self, package: Package) -> Launch:
        try:
            return await self.launcher(package)
        except BuildFailed as failed:
            raise Failure(
                f"{package.name} has qualified, but did not build here: {failed.reason}\n"
                f"{failed.log[-2000:]}"
            ) from None

    def _member(self, package: Package, launch: Launch) -> Member:
        player = self.player(package, launch)
        assert isinstance(player.connection, LocalBot)
        return Member(package.key, player, player.connection)

    def _fixtures(
        self,
        board: Board,
        rotation: int,
        deals: Sequence[Deals],
        player: Callable[[str, int], Player],
    ) -> Iterator[refereeing.Fixture[Ticket]]:
        @cache
        def players(members: tuple[str, ...], seating: tuple[int, ...]) -> list[Player]:
            copies: Counter[str] = Counter()
            seated = []
            for bot in map(members.__getitem__, seating):
                seated.append(player(bot, copies[bot]))
                copies[bot] += 1
            return seated

        for lineup, counters in deals:
            for counter in counters:
                deal = lineup.deal(self._conditions.secret, counter)
                seating = tuple(lineup.seating(board, deal, rotation))
                ticket = Ticket(lineup, counter, seating)
                yield refereeing.Fixture(ticket, deal, players(lineup.members, seating))

    async def _play(
        self, batch: refereeing.Batch[Ticket], seconds: float, go_on: Callable[[], bool]
    ) -> int:
        """Returns the most memory that the bots took."""
        stop_at, trim_at = time.monotonic() + seconds, 0.0
        most_memory, has_room = 0, True

        def may_begin() -> bool:
            in_time = time.monotonic() < stop_at and go_on()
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
async def open_stage(
    conditions: Conditions,
    archives: Archives,
    *,
    environment: Mapping[str, str] | None = None,
    echo: bool = False,
) -> AsyncIterator[Stage]:
    host = Host(
        conditions.hosting, environment=environment, echo=echo, share_cache=conditions.share_cache
    )
    async with host, serve_referee(host.address) as referee:
        stage = Stage(conditions, host, referee, archives)
        yield stage
        await stage.close()

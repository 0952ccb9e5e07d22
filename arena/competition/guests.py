"""Remote bots: streams that show a team's token, and play against the ladder's bots."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b

from grpc import StatusCode

from arena.competition.gate import STOPPING
from arena.competition.grounds import Grounds, Turns
from arena.competition.ladder import suits_a_guest
from arena.competition.pulse import Pulse
from arena.competition.registry import REMOTE, Attempt, Team
from arena.competition.unrated import find_opponent
from arena.packages.manifest import Manifest
from arena.packages.package import Package
from arena.play.orders import Batch, Packages, Report
from arena.play.stage import Stage, open_stage
from copsarena.v1.referee_pb2 import Hello
from engine.errors import BadInput, Failure
from engine.game import Board
from engine.referee.connection import Guest, Lapse
from engine.referee.line import Context, Line, Refusal
from engine.referee.player import Player
from engine.referee.process import HostError

_SLICE = 2.0
_IDLE = 1.0
_KEEP_FOR = 10
"""Opponents are changed only after so many times what it took to start them."""
_NOT_YOURS = "The service could not play the other bots. Yours is not blamed. Try again later."


@dataclass
class _Room:
    """A stage, kept from one visit to the next for the sake of its processes."""

    stage: Stage
    stack: AsyncExitStack
    opponents: Collection[str] = ()
    keep_until: float = 0.0

    @property
    def running(self) -> Collection[str]:
        return self.opponents if time.monotonic() < self.keep_until else ()

    def note(self, opponents: Collection[str], report: Report) -> None:
        self.opponents = opponents
        self.keep_until = max(self.keep_until, time.monotonic() + _KEEP_FOR * report.start_seconds)


class _Visitor(Guest):
    left_unasked = False
    """Whether it had gone before a decision could be sent."""

    def __init__(self, line: Line, allowance: float, pulse: Pulse) -> None:
        super().__init__(line, allowance)
        self._pulse = pulse

    def now(self) -> float:
        return self._pulse.now()

    async def open(self, start_time: float) -> Line:
        try:
            return await super().open(start_time)
        except Lapse:
            self.left_unasked = True
            raise


class _TeamLine(Line):
    """A line whose matches are played for as long as its stream is served."""

    def __init__(self, guests: "Guests", token: str) -> None:
        super().__init__(token)
        self.refusal: Refusal | None = None
        self._guests = guests

    async def serve(self, context: Context) -> None:
        with self._guests.grounds.gate.stream(self._guests.grounds.gate.admit(self.token)):
            # The visit outlives a stream that is cut, to finish and store its match in progress.
            self._guests.begin(self)
            await super().serve(context)
        if self.refusal:
            raise self.refusal


class Guests:
    def __init__(self, grounds: Grounds) -> None:
        self.grounds = grounds
        self.visits: set[asyncio.Task[None]] = set()
        self._turns = Turns(grounds.config.remote.at_once)
        self._free: list[_Room] = []
        self._pulse = Pulse()
        self._newest: dict[str, str] = {}
        """The key of each team's remote version that last connected."""

    def admit(self, token: str) -> Line:
        self.grounds.gate.admit(token)
        if not self.grounds.config.remote.allowed:
            reason = "Remote bots are off in this competition. Send yours with: arena submit"
            raise Refusal(StatusCode.FAILED_PRECONDITION, reason)
        return _TeamLine(self, token)

    def begin(self, line: _TeamLine) -> None:
        visit = asyncio.create_task(self._host(line))
        self.visits.add(visit)
        visit.add_done_callback(self.visits.discard)

    async def close(self) -> None:
        for visit in self.visits:
            visit.cancel()
        await asyncio.gather(*self.visits, return_exceptions=True)
        await asyncio.gather(*(room.stack.aclose() for room in self._free))

    async def _host(self, line: _TeamLine) -> None:
        try:
            await self._visit(line)
        except Refusal as refusal:
            line.refusal = refusal
        except BadInput as error:
            line.refusal = Refusal(StatusCode.INVALID_ARGUMENT, str(error)[:1000])
        except asyncio.CancelledError:
            line.refusal = Refusal(StatusCode.UNAVAILABLE, STOPPING)
        except Exception as error:
            self.grounds.log(f"Could not play a remote bot's matches: {error!r}")
            line.refusal = Refusal(StatusCode.UNAVAILABLE, _NOT_YOURS)
        finally:
            line.close()

    async def _visit(self, line: Line) -> None:
        config = self.grounds.config
        if not await line.wait(config.start_time):
            reason = f"The bot sent no Hello within {config.start_time:g} s."
            raise Refusal(StatusCode.DEADLINE_EXCEEDED, reason)
        if line.closed or line.hello is None:
            return
        team, hello = self.grounds.gate.admit(line.token), line.hello
        boards = _boards(config.boards, hello)
        # It is asked one decision at a time, so more matches at once would only raise the stake.
        visitor = _Visitor(line, config.remote.allowance, self._pulse)
        player = Player(visitor, config.limits, max_matches=1)
        guest = _package(team, hello)
        if hello.against:
            await self._play_unrated(team, guest, player, boards, hello.against)
        else:
            await self._play_rated(team, guest, player, visitor, boards)

    async def _play_unrated(
        self, team: Team, guest: Package, player: Player, boards: Sequence[Board], against: str
    ) -> None:
        ladder = self.grounds.ladder
        opponent = find_opponent(ladder, against, boards)
        for board in (each for each in boards if opponent.plays(each.game.id)):
            await self.grounds.gate.count(team, Attempt.TRIAL)
            async with self._room(team) as room:
                deal = partial(ladder.deal_singles, board, guest.key, [opponent.key], 1)
                batch = await ladder.ask(deal)
                await self._play(room, batch, {opponent.key: opponent}, guest, player)

    async def _play_rated(
        self, team: Team, guest: Package, player: Player, visitor: _Visitor, boards: list[Board]
    ) -> None:
        gate, ladder, line = self.grounds.gate, self.grounds.ladder, visitor.line
        if not await ladder.ask(partial(ladder.has_met, guest)):
            await gate.count(team, Attempt.SUBMISSION)
        self._newest[team.name] = guest.key
        await ladder.ask(partial(ladder.enter_guest, guest))
        while not line.closed:
            async with self._room(team) as room:
                gate.admit(line.token)
                if self._newest[team.name] != guest.key:
                    reason = f"Another version of {guest.name} has connected, and takes its place."
                    raise Refusal(StatusCode.FAILED_PRECONDITION, reason)
                plan = await ladder.ask(partial(ladder.plan_visit, guest, boards, room.running))
                if plan and not line.closed:
                    batch, packages = plan
                    report = await self._play(room, batch, packages, guest, player)
                    if visitor.left_unasked:
                        report = _less_unseen(report, guest.key)
                    await ladder.ask(partial(ladder.commit_visit, batch.deals[0].lineup, report))
            if plan is None:
                await asyncio.sleep(_IDLE)

    async def _play(
        self, room: _Room, batch: Batch, packages: Packages, guest: Package, player: Player
    ) -> Report:
        line = player.connection.line
        assert line is not None

        def go_on() -> bool:
            return not (line.closed or self.grounds.gate.is_stopping)

        report = await room.stage.play(batch, packages, _SLICE, {guest.key: player}, go_on)
        player.flush()
        room.note(packages.keys(), report)
        return report

    @asynccontextmanager
    async def _room(self, team: Team) -> AsyncIterator[_Room]:
        grounds = self.grounds
        async with self._turns.take(team.name):
            if self._free:
                room = self._free.pop()
            else:
                # Together the stages take no more memory than one worker.
                memory = grounds.conditions.memory // grounds.config.remote.at_once
                opening = open_stage(replace(grounds.conditions, memory=memory), grounds.shelf.path)
                stack = AsyncExitStack()
                room = _Room(await stack.enter_async_context(opening), stack)
            is_sound = True
            try:
                yield room
            except (HostError, Failure):
                is_sound = False
                raise
            finally:
                if is_sound:
                    self._free.append(room)
                else:
                    with suppress(Exception):
                        await room.stack.aclose()


def _boards(boards: Sequence[Board], hello: Hello) -> list[Board]:
    open_to_it = [board for board in boards if suits_a_guest(board)]
    if played := [each for each in open_to_it if not hello.games or each.game.id in hello.games]:
        return played
    raise BadInput(
        "The bot plays none of the boards that are open to remote bots: "
        f"{', '.join(board.name for board in open_to_it) or 'there are none'}. "
        "Send it with: arena submit"
    )


def _package(team: Team, hello: Hello) -> Package:
    """All that can be known of a remote bot is what it says."""
    files = blake2b(json.dumps(hello.version).encode(), digest_size=16).hexdigest()
    return Package(team.name + REMOTE, Manifest(name=team.name, run=("remote",)), files)


def _less_unseen(report: Report, guest: str) -> Report:
    """Without the last match, if the bot left before it was told of it."""
    *rows, (_, _, last, *_) = report.rows
    its_faults = (each for each in report.faults if each.bot == guest)
    if not any(each.match.counter == last and not each.fault.decision for each in its_faults):
        return report
    faults = [each for each in report.faults if each.match.counter != last]
    return replace(report, rows=rows, faults=faults)

"""Plays one match outside any tournament. A person or a bot started by hand may take a seat."""

import logging
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial

from google.protobuf.message import Message

from arena.devtools.person import Person
from arena.hosting.build.builder import BuildFailed
from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner
from arena.worker.notes import note_cleaner
from copsarena.v1.referee_pb2 import RefereeMessage
from engine.game import Board
from engine.game_faults import GameError
from engine.referee.clock import NO_CLOCK
from engine.referee.connection import RemoteBot
from engine.referee.live_match import LiveMatch
from engine.referee.match_loop import MatchLoop, MatchSpec
from engine.referee.session import BotSession
from engine.referee.stream import BotStream, Trace
from engine.transcript import describe_note, narrate_events

logger = logging.getLogger(__name__)


class ManualPlayer(StrEnum):
    """Who can take a seat besides a bot that the arena starts."""

    HUMAN = "human"
    EXTERNAL = "external"


class Commentary:
    """Tells a match while it is played."""

    def __init__(self) -> None:
        self._events = self._notes = 0

    def news(self, live_match: LiveMatch) -> list[str]:
        """The notes and events since the last call."""
        state, notes = live_match.match.state, live_match.notes
        lines = [
            *map(describe_note, notes[self._notes :]),
            *narrate_events(state, None, self._events),
        ]
        self._events, self._notes = len(state.log), len(notes)
        return lines


async def built_player(
    runner: MatchRunner, package: BotVersion, trace: Trace | None = None, label: str | None = None
) -> BotSession:
    try:
        return runner.session(package, await runner.launcher(package, label), trace)
    except BuildFailed as failed:
        raise failed.of(package.name) from None


async def play_match(
    runner: MatchRunner,
    board: Board,
    deal: bytes,
    seated: Sequence[BotVersion | ManualPlayer],
    labels: Sequence[str],
    person: Person | None,
    watch: Callable[[LiveMatch], None] | None = None,
    trace: Callable[[int, Message], None] | None = None,
) -> LiveMatch:
    """Plays the match with a process for each seat, and returns it when it is over.

    `person` plays the human seats. `watch` is called before each decision is sent to a bot, so
    between the output of one and the next.
    """
    sessions: list[BotSession] = []

    def on_message(seat: int, message: Message) -> None:
        if watch and isinstance(message, RefereeMessage) and message.decisions:
            watch(live_match)
        if trace:
            trace(seat, message)

    external: list[BotStream] = []
    for seat, who in enumerate(seated):
        traced = partial(on_message, seat)
        if isinstance(who, BotVersion):
            sessions.append(await built_player(runner, who, traced, labels[seat]))
        elif who is ManualPlayer.HUMAN:
            assert person is not None
            sessions.append(person.session())
        else:
            external.append(stream := runner.referee.issue_token(traced))
            sessions.append(BotSession(RemoteBot(stream), NO_CLOCK))
            sessions[-1].clean, sessions[-1].keeps_notes = note_cleaner({}), True
            logger.info(
                "Seat %d waits, with no clock, for a bot that you start with:\n"
                "ARENA_ADDRESS=%s\nARENA_TOKEN=%s",
                seat,
                runner.referee.address,
                stream.token,
            )
    live_matches: dict[int, LiveMatch] = {}
    specs = [MatchSpec(0, deal, sessions)]
    loop = MatchLoop(
        runner.with_start(board, deal), specs, live_matches.__setitem__, runner.adjudication
    )
    try:
        for stream in external:  # Even a seat that is never asked anything is waited for.
            await stream.wait(NO_CLOCK.start_time)
        loop.begin_matches(lambda: True)
        if first := next((session.due[0] for session in sessions if session.due), None):
            live_match = first.live_match
        await loop.play()
    finally:
        for session in sessions:
            await session.close()
    if loop.game_faults:
        raise GameError(loop.game_faults[0])
    if person:
        person.look(live_matches[0])
    return live_matches[0]

"""Plays one match outside any tournament. A person or a bot started by hand may take a seat."""

import logging
import threading
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial

from google.protobuf.message import Message

from arena.devtools.human import Terminal
from arena.hosting.build import BuildFailed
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


class _HumanSession(BotSession):
    """Gives the terminal the match, so that it can check a person's answer before sending it."""

    def __init__(self, stream: BotStream, terminal: Terminal) -> None:
        super().__init__(RemoteBot(stream), NO_CLOCK)
        self._terminal = terminal

    async def take_turn(self) -> None:
        self._terminal.match = self.due[0].match
        await super().take_turn()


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
    watch: Callable[[LiveMatch], None],
    trace: Callable[[int, Message], None] | None = None,
) -> LiveMatch:
    """Plays the match with a process for each seat, and returns it when it is over.

    `watch` is called before each decision is sent, so between the output of one and the next.
    """
    sessions: list[BotSession] = []

    def on_message(seat: int, message: Message) -> None:
        if isinstance(message, RefereeMessage) and message.decisions:
            watch(live_match)
        if trace:
            trace(seat, message)

    terminal = Terminal(
        board, [seat for seat, who in enumerate(seated) if who is ManualPlayer.HUMAN]
    )
    for seat, who in enumerate(seated):
        traced = partial(on_message, seat)
        if isinstance(who, BotVersion):
            sessions.append(await built_player(runner, who, traced, labels[seat]))
            continue
        stream = runner.referee.issue_token(traced)
        if who is ManualPlayer.HUMAN:
            sessions.append(_HumanSession(stream, terminal))
            arguments = runner.referee.address, stream.token
            threading.Thread(target=terminal.play, args=arguments, daemon=True).start()
        else:
            sessions.append(BotSession(RemoteBot(stream), NO_CLOCK))
            sessions[-1].clean_note = note_cleaner({})
            logger.info(
                "Seat %d waits, with no clock, for a bot that you start with:\n"
                "ARENA_ADDRESS=%s\nARENA_TOKEN=%s",
                seat,
                runner.referee.address,
                stream.token,
            )
    live_matches: dict[int, LiveMatch] = {}
    loop = MatchLoop(board, [MatchSpec(0, deal, sessions)], live_matches.__setitem__)
    try:
        for session in sessions:
            if isinstance(session.connection, RemoteBot):
                # Even a seat that is never asked anything is waited for.
                await session.connection.stream.wait(NO_CLOCK.start_time)
        loop.begin_matches(lambda: True)
        if first := next((session.due[0] for session in sessions if session.due), None):
            live_match = first.live_match
        await loop.play()
    finally:
        for session in sessions:
            await session.close()
    if loop.game_faults:
        raise GameError(loop.game_faults[0])
    return live_matches[0]

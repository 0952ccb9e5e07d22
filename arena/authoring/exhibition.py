"""One match outside any tournament, which a person or a bot started by hand may sit in."""

import threading
from collections.abc import Callable, Sequence
from enum import StrEnum

from google.protobuf.message import Message

from arena.authoring.human import Terminal
from arena.hosting.build import BuildFailed
from arena.packages.package import Package
from arena.play.stage import Stage
from engine.game import Board
from engine.referee.batch import Batch, Fixture
from engine.referee.clock import NO_CLOCK
from engine.referee.connection import Guest
from engine.referee.line import Trace
from engine.referee.player import Player
from engine.referee.table import Table


class Visitor(StrEnum):
    """Who can take a seat besides a bot that the arena starts."""

    HUMAN = "human"
    EXTERNAL = "external"


async def built_player(stage: Stage, package: Package, trace: Trace | None = None) -> Player:
    try:
        return stage.player(package, await stage.launcher(package), trace)
    except BuildFailed as failed:
        raise failed.of(package.name) from None


async def exhibition(
    stage: Stage,
    board: Board,
    deal: bytes,
    seated: Sequence[Package | Visitor],
    say: Callable[[str], None],
    trace: Callable[[int, Message], None] | None = None,
) -> Table:
    """Plays the match with a process for each seat, and returns its table."""
    players = []
    terminal = Terminal(board, [seat for seat, who in enumerate(seated) if who is Visitor.HUMAN])
    for seat, who in enumerate(seated):
        traced = (lambda message, seat=seat: trace(seat, message)) if trace else None
        if isinstance(who, Package):
            players.append(await built_player(stage, who, traced))
            continue
        line = stage.referee.invite(traced)
        players.append(Player(Guest(line), NO_CLOCK))
        if who is Visitor.HUMAN:
            arguments = stage.referee.address, line.token
            threading.Thread(target=terminal.play, args=arguments, daemon=True).start()
        else:
            say(
                f"Seat {seat} waits, with no clock, for a bot that you start with:\n"
                f"ARENA_ADDRESS={stage.referee.address}\nARENA_TOKEN={line.token}"
            )
    tables: list[Table] = []
    try:
        for player in players:
            if isinstance(player.connection, Guest):
                # Even a seat that is never asked anything is waited for.
                await player.connection.line.wait(NO_CLOCK.start_time)
        await Batch(
            board, [Fixture(0, deal, players)], lambda _, table: tables.append(table)
        ).play()
    finally:
        for player in players:
            await player.close()
    return tables[0]

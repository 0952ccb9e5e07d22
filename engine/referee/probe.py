"""Puts single decisions to a bot outside any rated match."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from engine.faults import FaultKind
from engine.game import Board
from engine.match import IllegalAnswer, check
from engine.referee.connection import Lapse
from engine.referee.player import Player
from engine.referee.table import Place, Table
from engine.replay import Replay


@dataclass(frozen=True)
class Reply:
    """What came of asking a seat its decision number `decision`, counted from 0."""

    decision: int
    choices: list[int] | None
    lapse: Lapse | None


async def first_decision(player: Player, board: Board, deal: bytes, seat: int) -> Reply | None:
    """Asks the seat's first decision in a match of random play, if it has one."""
    table = _alone_at_a_table(player, board, deal, seat)
    table.move_on()
    if not table.match.waiting:
        return None
    reply = await _ask(table.places[seat])
    table.hand_over([seat])
    return reply


async def ask_again(player: Player, replay: Replay, seat: int) -> AsyncIterator[Reply]:
    """Asks the seat each of its decisions in turn. Whatever it says, the match goes as stored."""
    table = _alone_at_a_table(player, replay.board, replay.deal, seat)
    for answering in replay.decisions(table.match):
        if answering == seat:
            yield await _ask(table.places[seat])
            table.places[seat].move_past()


def _alone_at_a_table(player: Player, board: Board, deal: bytes, seat: int) -> Table:
    players = [player if each == seat else None for each in range(board.seats)]
    return Table(board, deal, players, done=lambda table: None)


async def _ask(place: Place) -> Reply:
    choices = None
    try:
        (choices,) = await place.player.ask([place])
        check(place.match.waiting[place.seat], choices)
    except IllegalAnswer as error:
        return Reply(place.answered, choices, Lapse(FaultKind.ILLEGAL, str(error)))
    except Lapse as lapse:
        await place.player.restart()
        return Reply(place.answered, None, lapse)
    return Reply(place.answered, choices, None)

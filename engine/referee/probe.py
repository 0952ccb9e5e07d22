"""Puts single decisions to a bot outside any rated match."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from engine.chance import Chance
from engine.faults import FaultKind
from engine.game import Board
from engine.match import IllegalAnswer, check, play_randomly, random_choices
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
    table = _table(player, board, deal)
    match, chance, reply = table.match, Chance(deal), None
    while match.waiting and seat not in match.waiting:
        other, question = next(iter(match.waiting.items()))
        match.answer(other, random_choices(question, chance, "random play"))
    if match.waiting:
        reply = await _ask(table.places[seat])
    play_randomly(match, chance)
    table.move_on()
    return reply


async def ask_again(player: Player, replay: Replay, seat: int) -> AsyncIterator[Reply]:
    """Asks the seat each of its decisions in turn. Whatever it says, the match goes as stored."""
    table = _table(player, replay.board, replay.deal)
    place = table.places[seat]
    for answering in replay.decisions(table.match):
        if answering == seat:
            yield await _ask(place)
            place.move_past()


def _table(player: Player, board: Board, deal: bytes) -> Table:
    # The player is in every seat, but hears only of the one that it is asked for.
    return Table(board, deal, [player] * board.seats, done=lambda table: None)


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

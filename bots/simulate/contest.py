"""Plays Bot classes against each other in this process."""

from collections.abc import Sequence
from weakref import WeakSet

from bots.sdk.bot import Bot
from bots.simulate.simulation import Simulation
from engine import Board, Outcome
from engine.catalog import parse_board
from engine.errors import BadInput

_loaded: WeakSet[type[Bot]] = WeakSet()


def play(board: str, bots: Sequence[type[Bot]], seed: str | int | None = None) -> Outcome:
    """One match, with a bot for each seat, or for each side where the sides are fixed.

    There is no clock and no forfeit: an exception in a bot, or an illegal answer, is raised.
    """
    players = [_load(bot)() for bot in _by_seat(parse_board(board), bots)]
    simulation = Simulation(board)
    turn = simulation.reset(seed)
    for player, seat in zip(players, simulation.seats, strict=True):
        player.seat = seat
        player.start()
    while turn is not None:
        player = players[turn.seat.number]
        (answer,) = player.decide_many([(player, turn)])
        turn = simulation.step(answer)
    for player, result in zip(players, simulation.results, strict=True):
        player.end(result)
    assert simulation.outcome is not None
    return simulation.outcome


def _by_seat(board: Board, bots: Sequence[type[Bot]]) -> Sequence[type[Bot]]:
    if len(bots) == board.seats:
        return bots
    if len(bots) == len(board.slots):
        seated = {seat: bot for slot, bot in zip(board.slots, bots, strict=True) for seat in slot}
        return [seated[seat] for seat in range(board.seats)]
    or_sides = f", or {len(board.slots)} for its sides" * (len(board.slots) != board.seats)
    raise BadInput(f"{board} needs {board.seats} bots for its seats{or_sides}, not {len(bots)}.")


def _load(bot: type[Bot]) -> type[Bot]:
    if bot not in _loaded:
        bot.load()
        _loaded.add(bot)
    return bot

"""Plays Bot classes against each other in this process."""

from collections.abc import Sequence

from bots.sdk.bot import Bot
from bots.simulate.opponents import Opponent, class_of
from bots.simulate.simulation import Simulation
from engine import Board, Outcome
from engine.catalog import parse_board
from engine.errors import BadInput


def play(board: str, bots: Sequence[Opponent], seed: str | int | None = None) -> Outcome:
    """Plays one match. Give a bot for each seat, or for each side if the sides are fixed.

    A bot is a subclass of Bot, or the name of a built-in.
    There is no clock and no forfeit: an exception in a bot, or an illegal answer, is raised.
    """
    playing = parse_board(board)
    classes = [class_of(bot, playing.game.id) for bot in bots]
    simulation = Simulation(board, opponents=dict(enumerate(_by_seat(playing, classes))))
    simulation.reset(seed)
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

"""Plays Bot classes against each other in this process."""

from collections.abc import Sequence
from weakref import WeakSet

from bots import builtin
from bots.sdk.bot import Bot
from bots.sdk.coroutines import resolve
from bots.simulate.simulation import Simulation
from engine import Board, Outcome
from engine.catalog import parse_board
from engine.errors import BadInput, unknown_name_error

_loaded: WeakSet[type[Bot]] = WeakSet()


def play(board: str, bots: Sequence[type[Bot] | str], seed: str | int | None = None) -> Outcome:
    """Plays one match. Give a bot for each seat, or for each side if the sides are fixed.

    A bot is a subclass of Bot, or the name of a built-in.
    There is no clock and no forfeit: an exception in a bot, or an illegal answer, is raised.
    """
    playing = parse_board(board)
    classes = [_class_of(bot, playing.game.id) for bot in bots]
    players = [_load(bot)() for bot in _by_seat(playing, classes)]
    simulation = Simulation(board)
    turn = simulation.reset(seed)
    for player, seat in zip(players, simulation.seats, strict=True):
        player.seat = seat
        player.start()
    while turn is not None:
        player = players[turn.seat.number]
        (answer,) = resolve(player.decide_many([(player, turn)]))
        turn = simulation.step(resolve(answer))
    for player, result in zip(players, simulation.results, strict=True):
        player.end(result)
    assert simulation.outcome is not None
    return simulation.outcome


def _class_of(bot: object, game: str) -> type[Bot]:
    if isinstance(bot, str):
        if reason := builtin.unfit(bot, game):
            raise BadInput(f"{bot} doesn't play {game}: {reason}.")
        if bot not in builtin.names(game):
            raise unknown_name_error(f"built-in {game} bot", bot, builtin.names(game))
        return builtin.find(bot, game)
    if isinstance(bot, type) and issubclass(bot, Bot):
        return bot
    if isinstance(bot, Bot):
        name = type(bot).__name__
        raise BadInput(f"Give the class {name}, not {name}(): each seat gets its own instance.")
    raise BadInput(f"A bot is a subclass of bots.Bot or the name of a built-in, not {bot!r}.")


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

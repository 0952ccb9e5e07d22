"""Finds the class of a bot that plays in this process, starts it, and asks it for an answer."""

from typing import Any
from weakref import WeakSet

from bots import builtin
from bots.sdk.bot import Bot
from bots.sdk.coroutines import resolve
from bots.sdk.turn import Seat, Turn
from engine.errors import BadInput, unknown_name_error

Opponent = type[Bot] | str
"""A subclass of Bot, or the name of a built-in."""

_loaded: WeakSet[type[Bot]] = WeakSet()


def class_of(bot: object, game: str) -> type[Bot]:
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


def start(kind: type[Bot], seat: Seat) -> Bot:
    if kind not in _loaded:
        kind.load()
        _loaded.add(kind)
    bot = kind()
    bot.seat = seat
    bot.start()
    return bot


def ask(bot: Bot, turn: Turn) -> Any:
    (answer,) = resolve(bot.decide_many([(bot, turn)]))
    return resolve(answer)

"""The bots that come with the arena.

`random` and `search` play every game. Each module of `bots.builtin.games` has the id of a game for
its name, and in `BOTS` the bots written for that game, weakest first.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from bots.sdk.bot import Bot

FOR_EVERY_GAME = {"random": "Random", "search": "Search"}
PARAMETERS = {"search": ("budget",)}
"""Each takes a whole number."""
SLOW = frozenset({"search"})
"""Built-ins that play only when they are asked for by name."""
REVISIONS = {
    "random": "7aee06884c13f79be419771826f85999",
    "search": "8c8ffccf868346a1137291ec28856762",
    "greedy": "f359ecda4b3e2a17884151768201aebf",
    "expert": "f359ecda4b3e2a17884151768201aebf",
}
"""A built-in's version follows from its revision. Change one only when the bot plays differently,
because a results folder plays all the matches of a new version again."""


@cache
def _written_for(game: str) -> dict[str, type[Bot]]:
    module = f"bots.builtin.games.{game}"
    return import_module(module).BOTS if game.isidentifier() and find_spec(module) else {}


def names(game: str) -> list[str]:
    """The built-in bots that play a game."""
    return ["random", *_written_for(game), "search"]


@cache
def find(name: str, game: str) -> type[Bot]:
    if name in FOR_EVERY_GAME:
        bot: type[Bot] = getattr(import_module(f"bots.builtin.{name}"), FOR_EVERY_GAME[name])
        return bot
    return _written_for(game)[name]

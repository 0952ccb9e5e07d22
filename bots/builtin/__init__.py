"""The bots that come with the arena.

`random` plays every game, and `search` plays every game that defines `State.imagine`. Each module
of `bots.builtin.games` is named after a game. Its `BOTS` lists that game's bots, weakest first.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from bots.sdk.bot import Bot

FOR_EVERY_GAME = {"random": "Random", "search": "Search"}
PARAMETERS: dict[str, dict[str, type]] = {
    "search": {"budget": int},
    "greedy": {"threshold": float, "skip": float, "thrift": float},
}
"""None of them is negative. Those of `greedy` are its weights in `dice`."""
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
def written_for(game: str) -> dict[str, type[Bot]]:
    """The bots that were written for this game alone, by name."""
    module = f"bots.builtin.games.{game}"
    return import_module(module).BOTS if game.isidentifier() and find_spec(module) else {}


def names(board: str) -> list[str]:
    """The built-in bots that play a board. A game's id names its default board."""
    own = written_for(board.partition(":")[0])
    return [name for name in ("random", *own, "search") if not unfit(name, board)]


def unfit(name: str, board: str) -> str | None:
    """Why `search` can't play a board. None if it can, and for every other name."""
    if name != "search":
        return None
    # Imported here, so that the other built-in bots start without the engine.
    from engine.catalog import parse_board
    from engine.state import can_imagine

    if can_imagine(parse_board(board).game.state):
        return None
    return "it needs State.imagine() to look ahead, and this game does not define it"


@cache
def find(name: str, game: str) -> type[Bot]:
    if name in FOR_EVERY_GAME:
        bot: type[Bot] = getattr(import_module(f"bots.builtin.{name}"), FOR_EVERY_GAME[name])
        return bot
    return written_for(game)[name]

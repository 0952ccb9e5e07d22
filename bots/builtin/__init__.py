"""The bots that come with the arena.

`random` and `search` play every game. Each module of `bots.builtin.games` has the id of a game for
its name, and in `BOTS` the bots written for that game, weakest first.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from bots.sdk.bot import Bot

FOR_EVERY_GAME = {"random": "Random", "search": "Search"}
PARAMETERS = {"search": ("budget",)}
"""Each takes a whole number."""
SLOW = frozenset({"search"})
"""Built-ins that play only when they are asked for by name."""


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


def source_files(name: str) -> list[Path]:
    """The code of a built-in, from which its version follows."""
    pattern = f"{name}.py" if name in FOR_EVERY_GAME else "games/**/*.py"
    return sorted(Path(__file__).parent.glob(pattern))

"""OpenSpiel's games, played by one adapter. Only `flaws` and `commentary` treat games apart.

This module is cheap to import. The others import OpenSpiel, which is an optional dependency.
"""

from importlib.util import find_spec

from engine.errors import BadInput
from engine.game import Game

PREFIX = "openspiel."
"""The arena's id for an OpenSpiel game is this prefix followed by the game's short name."""


def is_available() -> bool:
    """Whether OpenSpiel is installed."""
    return find_spec("pyspiel") is not None


def game_ids() -> list[str]:
    """The ids of all of OpenSpiel's games, including those that the arena refuses."""
    _require_openspiel()
    from engine.openspiel.games import game_types

    return [PREFIX + name for name in game_types()]


def load(game_id: str) -> Game:
    """The game with its default options. Raises BadInput with the reason if it can't be hosted."""
    _require_openspiel()
    from engine.openspiel.games import default_game

    return default_game(game_id.removeprefix(PREFIX))


def _require_openspiel() -> None:
    if not is_available():
        raise BadInput(
            "OpenSpiel is not installed. In the folder of cops-arena, install it with: "
            'pip install ".[openspiel]"'
        )

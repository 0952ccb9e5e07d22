"""Finds a game's rules in words."""

import re
import sys
from importlib.resources import files

from engine.game import Game
from engine.program.game import ProgramGame


def read_rules(game: Game) -> str:
    """Reads the game's rules.md, without its title. It may be missing."""
    page = game.rules if isinstance(game, ProgramGame) else _beside_state(game)
    return re.sub(r"\A\s*# .*", "", page)


def _beside_state(game: Game) -> str:
    package = sys.modules[game.state.__module__].__package__
    if not package or not (file := files(package) / "rules.md").is_file():
        return ""
    return file.read_bytes().decode("utf-8-sig", "replace")

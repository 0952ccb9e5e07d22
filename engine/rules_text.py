"""Finds a game's rules in words."""

import re
import sys
from importlib.resources import files

from engine.game import Game


def read_rules(game: Game) -> str:
    """Reads the rules.md beside the game's State class, without its title. It may be missing."""
    package = sys.modules[game.state.__module__].__package__
    if not package or not (file := files(package) / "rules.md").is_file():
        return ""
    return re.sub(r"\A\s*# .*", "", file.read_bytes().decode("utf-8-sig", "replace"))

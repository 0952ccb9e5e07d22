"""Importing this raises a clear error if an author's own `engine.py` hides the rules.

The parts of `bots` that need the rules import it first. They can't use the arena's check of all
our names, because a bot runs without the package `arena`.
"""

from importlib.util import find_spec
from pathlib import Path

_spec = find_spec("engine")
if _spec and _spec.origin and not Path(_spec.origin).with_name("referee").is_dir():
    raise ImportError(
        f'"{_spec.origin}" hides the package "engine" of cops-arena, which has the rules of the '
        "games. Give your module another name, such as my_engine.",
        name="engine",
    )

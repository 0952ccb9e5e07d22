"""Recognises a board that is written with its game's folder, such as `./tron:seats=3`."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from engine.catalog import is_packaged
from engine.errors import BadInput

GAME_FILE = "game.toml"


class GameFiles(NamedTuple):
    """Names the archive of one version of a game that is a program."""

    name: str
    files: str
    is_trusted: bool = False
    """Whether the user has named its folder. Otherwise it runs only in the sandbox."""


def split_folder(board: str, base: Path = Path()) -> tuple[Path, str] | None:
    """The folder, and the rest of the text from its colon on. None if it names no folder."""
    first = board.partition(":")[0].strip()
    if not first or is_packaged(first):
        return None
    # The path may hold a colon too.
    for end in [*(place for place, letter in enumerate(board) if letter == ":"), len(board)]:
        path = base / os.path.expanduser(board[:end].strip())
        folder = path.parent if path.name == GAME_FILE else path
        if os.path.isfile(folder / GAME_FILE):
            return folder, board[end:]
    if "/" in first or first.startswith("."):
        folder = base / first
        if not os.path.isdir(folder):
            raise BadInput(f'There is no folder "{folder}". Check the path of the game.')
        make = f"arena new {shlex.quote(first)} --kind game --language cpp"
        raise BadInput(
            f'There is no {GAME_FILE} in "{folder}". Write one as docs/program-games.md says, '
            f"or start in an empty folder with: {make}"
        )
    return None


def names_a_game(text: str) -> bool:
    """For a command that takes a bot or a game. A folder that is both counts as a bot."""
    try:
        found = split_folder(text)
    except BadInput:
        return False
    return bool(found and (GAME_FILE in text or not os.path.isfile(found[0] / "bot.toml")))


def from_base(board: str, base: Path) -> str:
    """The same board, with a folder's path that holds in any working folder."""
    found = split_folder(board, base)
    return f"{found[0].absolute()}{found[1]}" if found else board

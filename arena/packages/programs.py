"""Packs a bot that is given as a command, such as `uci:stockfish`, and identifies its program."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from arena.config.limits import MAX_BOT_BYTES
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import FILE_NAME, MAX_NAME
from arena.packages.version import BotVersion
from engine.dialects import DIALECTS
from engine.errors import BadInput

GAMES_FOLDER = "/usr/games"
"""Debian installs engines here, but leaves it out of the PATH of root and of services."""
PROGRAM_HASH = "program.sha256"
"""The parameter that makes an installed program a part of the bot's version."""
_INTERPRETERS = re.compile(r"(python|pypy)[0-9]*|java|node|dotnet|mono|ruby|perl|lua|(ba)?sh")
_NEEDED_ARGUMENTS = {"gnugo": ("--mode", "gtp", "--chinese-rules", "--positional-superko")}
"""GTP has no command for the rules, and GNU Go would play by Japanese ones. Later flags win."""


def is_command(bot: str) -> bool:
    protocol, colon, _ = bot.partition(":")
    return bool(colon) and protocol in DIALECTS


def pack_command(archives: ArchiveStore, bot: str, base: Path) -> BotVersion:
    """Packs `PROTOCOL:COMMAND`, with each file that it names, except an installed program."""
    protocol, _, command = bot.partition(":")
    try:
        program, *arguments = shlex.split(command, posix=os.name == "posix")
    except ValueError:
        raise BadInput(
            f'"{bot}" is not a command. Write {protocol}:PROGRAM, and close any quotes.'
        ) from None
    files: dict[str, Path | bytes] = {}

    def packed(word: str) -> str:
        path = base / os.path.expanduser(word)
        if not os.path.isfile(path):
            return word
        if path.stat().st_size > MAX_BOT_BYTES:
            raise BadInput(f'"{path}" is over the limit of {format_size(MAX_BOT_BYTES)} for a bot.')
        if files.setdefault(path.name, path) != path or path.name == FILE_NAME:
            raise BadInput(f'"{bot}" needs two files called {path.name}. Rename one of them.')
        return path.name

    if not _installed(program):
        if not os.path.isfile(base / os.path.expanduser(program)):
            raise BadInput(f'There is no program "{program}". Install it, or give its path.')
        program = f"./{packed(program)}"
    run = [program, *_NEEDED_ARGUMENTS.get(Path(program).stem, ()), *map(packed, arguments)]
    # An interpreter is not what the bot is called.
    name = Path(next(iter(files)) if _is_interpreter(program) and files else program).stem
    keys = {"name": name[:MAX_NAME], "protocol": protocol, "run": run}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    files[FILE_NAME] = "".join(lines).encode(errors="replace")
    return with_program_hash(archives.add_files(files))


def with_program_hash(bot: BotVersion) -> BotVersion:
    """An engine that is installed is not among the bot's files, so its hash stands in for it."""
    program = bot.manifest.run[0]
    if bot.manifest.is_engine and not _is_interpreter(program) and (path := _installed(program)):
        return replace(bot, params={**bot.params, PROGRAM_HASH: program_hash(path)})
    return bot


def program_hash(path: str) -> str:
    status = os.stat(path)
    return _hash(path, status.st_mtime_ns, status.st_size)


@cache
def _hash(path: str, modified: int, size: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _installed(program: str) -> str | None:
    """The program's path, if it is in a folder in which bots' programs are looked for."""
    listed = [os.path.dirname(sys.executable), *os.get_exec_path(), GAMES_FOLDER]
    folders = list(filter(os.path.isabs, listed))
    if os.path.dirname(program) not in ("", *folders):
        return None
    return shutil.which(program, path=os.pathsep.join(folders))


def _is_interpreter(program: str) -> bool:
    """An interpreter is a toolchain of the host, which is no part of any bot's version."""
    return bool(_INTERPRETERS.fullmatch(Path(program).stem))

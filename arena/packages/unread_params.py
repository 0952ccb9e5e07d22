"""Finds the parameters that a Python bot is given but never reads, such as misspelt ones.

It reads the bot's source and runs nothing, so the warning comes before any match is played.
"""

import ast
import logging
import re
import tarfile
import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from arena.packages.version import BotVersion

_PREFIX = "ARENA_PARAM_"
_MAX_FILE_BYTES = 1 << 20

logger = logging.getLogger(__name__)


def warn_of_unread_params(bot: BotVersion, archive: Path) -> None:
    if not bot.params or bot.built_in or bot.manifest.is_engine or bot.manifest.run[0] != "python":
        return
    files = dict(_small_files(archive))
    try:
        keys = {key for name in files if name.endswith(".py") for key in _keys_read(files[name])}
    except (SyntaxError, ValueError, RecursionError):
        return  # If the bot needs that file, it reports this itself, and with the line.
    known = {key.lower() for key in keys if isinstance(key, str)}
    patterns = [key for key in keys if isinstance(key, re.Pattern)]
    if None in keys:  # A key that comes from a variable may be any word in the bot's files.
        words = (word for data in files.values() for word in re.findall(rb"\w+", data))
        known |= {word.decode().lower() for word in words}
    for key in bot.params:
        if key not in known and not any(pattern.fullmatch(key) for pattern in patterns):
            nearest = get_close_matches(key, known, n=1, cutoff=0.6 if None in keys else 0)
            fix = f'Did you mean "{nearest[0]}"?' if nearest else f'Use param("{key}", DEFAULT).'
            logger.warning('%s never reads the parameter "%s". %s', bot.name, key, fix)


def _small_files(archive: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(archive) as tar:
        for entry in tar:
            if entry.size <= _MAX_FILE_BYTES and (file := tar.extractfile(entry)):
                yield entry.name, file.read()


def _keys_read(source: bytes) -> Iterator[str | re.Pattern[str] | None]:
    """Yields each key that the code reads, a pattern for an f-string, or None if it can't tell."""
    if b"param" not in source.lower():
        return
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(source)))
    imports = (node for node in nodes if isinstance(node, ast.alias) and node.name == "param")
    names = {"param", *(node.asname for node in imports if node.asname)}
    first_arguments = {
        node.func: node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args
    }
    for node in nodes:
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in names:
                yield _key(first_arguments.get(node))
            case ast.Constant(value=str(text)) if text.startswith(_PREFIX):
                yield text.removeprefix(_PREFIX) or None


def _key(argument: ast.expr | None) -> str | re.Pattern[str] | None:
    match argument:
        case ast.Constant(value=str(key)):
            return key
        case ast.JoinedStr(values=parts) if any(isinstance(part, ast.Constant) for part in parts):
            pieces = (
                re.escape(str(part.value)) if isinstance(part, ast.Constant) else ".*"
                for part in parts
            )
            return re.compile("".join(pieces), re.IGNORECASE)
    return None

"""Which files of a folder are part of the bot."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from arena.config.layout import DATABASE
from arena.packages.manifest import FILE_NAME, Manifest
from engine.errors import BadInput

_NEVER = (".git", ".venv", "__pycache__", ".DS_Store", ".*_cache")
_BUILD_OUTPUT = ("/target", "/build", "/dist")
_FETCHED = ("/node_modules",)


def bot_files(folder: Path, manifest: Manifest) -> Iterator[tuple[str, Path]]:
    """Each file's name within the bot, and its path. Links are followed."""
    # With no step to make them again, these folders are what the bot runs from.
    patterns = [
        *_NEVER,
        *(_BUILD_OUTPUT if manifest.build else ()),
        *(_FETCHED if manifest.fetch else ()),
        *manifest.ignore,
    ]
    return _walk(folder, PurePosixPath(), patterns, (folder.resolve(),))


def _walk(
    folder: Path, within: PurePosixPath, patterns: Sequence[str], above: tuple[Path, ...]
) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir(), key=lambda each: os.fsencode(each.name)):
        name = within / path.name
        if str(name) != FILE_NAME and any(_matches(name, pattern) for pattern in patterns):
            continue
        if path.is_file():
            yield str(name), path
        elif not path.is_dir() or path.resolve() in above:
            raise BadInput(
                f'"{path}" is a broken link, a loop of links or a special file. '
                f"Remove it, or add it to `ignore` in {FILE_NAME}."
            )
        elif not (path / DATABASE).exists():  # Results kept beside a bot are no edit of it.
            yield from _walk(path, name, patterns, (*above, path.resolve()))


def _matches(name: PurePosixPath, pattern: str) -> bool:
    """As in .gitignore, a pattern with a slash starts at the top, and any other fits any depth."""
    pattern = pattern.removesuffix("/").removeprefix("**/")
    if "/" in pattern:
        return fnmatchcase(str(name), pattern.removeprefix("./").removeprefix("/"))
    return fnmatchcase(name.name, pattern)

"""Finds the files of a folder that are part of the bot."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from arena.config.layout import DATABASE, FROM_COMPETITION
from arena.packages.manifest import FILE_NAME, Manifest
from engine.errors import BadInput

_NEVER = (".git", ".venv", "__pycache__", ".DS_Store", "._*", ".*_cache", FROM_COMPETITION)
_ENV_FILE = re.compile(r"\.env(\.(?!(example|sample|template)$).*)?", re.IGNORECASE)
_BUILD_OUTPUT = ("/target", "/build", "/dist")
_FETCHED = ("/node_modules",)
_MAX_PATTERN_TEXT = 32_000

_Matcher = Callable[[PurePosixPath], object]


def bot_files(
    folder: Path, manifest: Manifest, on_env_file: Callable[[str], object] = lambda name: None
) -> Iterator[tuple[str, Path]]:
    """Yields each file's name within the bot, and its path. Links are followed.

    `on_env_file` gets the name of each .env file that is left out although `ignore` lacks it.
    """
    is_ignored = _ignored(manifest)

    def is_left_out(name: PurePosixPath) -> bool:
        if is_ignored(name):
            return True
        if is_env_file(name) and (folder / name).is_file():
            on_env_file(str(name))
        return is_env_file(name)

    return _walk(folder, PurePosixPath(), is_left_out, (folder.resolve(),))


def is_env_file(name: PurePosixPath) -> bool:
    """Whether it is a file such as .env or .env.local, in which people keep their keys."""
    return bool(_ENV_FILE.fullmatch(name.name))


def env_files_notice(names: Sequence[str]) -> str:
    return (
        f"Left out of the bot, to keep passwords and keys private: {', '.join(names[:10])}. "
        "If the bot needs settings from there, move them to a file with another name. "
        "On your own machine, pass it a key with --env."
    )


def parts_of_bot(names: Iterable[PurePosixPath], manifest: Manifest) -> list[PurePosixPath]:
    """Returns those of the paths within a bot's folder that are not ignored."""
    is_ignored = _ignored(manifest)
    return [
        name
        for name in names
        if not any(is_ignored(part) or is_env_file(part) for part in [name, *name.parents[:-1]])
    ]


def _ignored(manifest: Manifest) -> _Matcher:
    if sum(len(pattern) + 1 for pattern in manifest.ignore) > _MAX_PATTERN_TEXT:
        raise BadInput(
            f"{FILE_NAME}: ignore: The patterns are over the limit of {_MAX_PATTERN_TEXT:,} "
            "characters. Name whole folders, or use *."
        )
    # Without a build or fetch step nothing would make these folders again, so they are included.
    patterns = [
        *_NEVER,
        *(_BUILD_OUTPUT if manifest.build else ()),
        *(_FETCHED if manifest.fetch else ()),
        *manifest.ignore,
    ]
    return _matcher(patterns)


def _walk(
    folder: Path, within: PurePosixPath, is_ignored: _Matcher, above: tuple[Path, ...]
) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir(), key=lambda entry: os.fsencode(entry.name)):
        name = within / path.name
        if str(name) != FILE_NAME and is_ignored(name):
            continue
        if path.is_file():
            yield str(name), path
        elif not path.is_dir() or path.resolve() in above:
            raise BadInput(
                f'"{path}" is a broken link, a loop of links or a special file. '
                f"Remove it, or add it to `ignore` in {FILE_NAME}."
            )
        elif not (path / DATABASE).exists():  # A results folder is not part of the bot.
            yield from _walk(path, name, is_ignored, (*above, path.resolve()))


def _matcher(patterns: Sequence[str]) -> _Matcher:
    """As in .gitignore, a pattern with a slash starts at the top. Others match at any depth."""
    cleaned = [pattern.removesuffix("/").removeprefix("**/") for pattern in patterns]
    paths = _any_of([text.removeprefix("./").removeprefix("/") for text in cleaned if "/" in text])
    names = _any_of([text for text in cleaned if "/" not in text])
    return lambda path: paths.fullmatch(str(path)) or names.fullmatch(path.name)


def _any_of(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))

"""Packs a bot as the user names it: a built-in, a file, a folder or an archived version."""

import json
import re
import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from arena.config.limits import MAX_BOT_BYTES
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import FILE_NAME, check_name
from arena.packages.unread_params import warn_of_unread_params
from arena.packages.version import RUN_BUILT_IN, BotVersion
from bots import builtin
from engine.catalog import game_ids
from engine.errors import BadInput, unknown_name_error

FindArchived = Callable[[str, str, BotVersion | None], tuple[BotVersion, ArchiveStore]]
"""Finds an archived version from a name, "previous" or a hash, and the bot's current version."""


class BotResolver:
    """Packs one command's bots into a temporary ArchiveStore, so that bad input stores nothing."""

    def __init__(self, archives: ArchiveStore, find_archived: FindArchived) -> None:
        self.archives = archives
        self.archived: set[str] = set()
        """The keys of the versions that were named as NAME@previous or NAME@HASH."""
        self._find_archived = find_archived
        self._current: dict[str, BotVersion] = {}

    def pack(self, bot: str, *, name: str | None = None, base: Path = Path()) -> BotVersion:
        """Returns the version for `BOT` or `NAME=BOT`. A path is relative to `base`."""
        if name is None and "=" in bot[1:] and not _exists(base / bot):
            split = bot.index("=", 1)
            name, bot = bot[:split], bot[split + 1 :]
        package = self._pack(bot, base)
        if name is not None:
            package = replace(package, name=_checked(name))
        if package.key not in self.archived:
            self._current[package.name] = package
        return package

    def with_params(
        self, packages: Sequence[BotVersion], settings: Sequence[str]
    ) -> list[BotVersion]:
        """Gives each `NAME.KEY=VALUE` to its bot. An archived version keeps its old parameters."""
        params = parse_params(settings, [package.name for package in packages])
        versions = [
            package if package.key in self.archived else set_params(package, params[package.name])
            for package in packages
        ]
        for version in versions:
            if version.key not in self.archived:
                warn_of_unread_params(version, self.archives.path(version))
        return versions

    def _pack(self, bot: str, base: Path) -> BotVersion:
        if not bot:
            raise BadInput("A bot is a built-in's name, a .py file or a folder. This one is empty.")
        path = base / (Path(bot).expanduser() if bot.startswith("~/") else bot)
        if bot in _built_in_games():
            return self._built_in(bot)
        if _exists(path):
            return self._folder(path) if path.is_dir() else self._file(path)
        name, _, version = bot.rpartition("@")
        if name and re.fullmatch("previous|v?[0-9a-f]{4,}", version):
            package, archives = self._find_archived(name, version, self._current.get(name))
            self.archived.add(package.key)
            self.archives.copy_from(archives, package)
            return package
        raise _not_found(bot, path)

    def _built_in(self, name: str) -> BotVersion:
        manifest = _manifest(name, [*RUN_BUILT_IN, name], _built_in_games()[name])
        stamp = f"# {builtin.REVISIONS[name]}\n".encode()
        return self.archives.add_files({FILE_NAME: manifest + stamp})

    def _folder(self, folder: Path) -> BotVersion:
        if not (folder / FILE_NAME).is_file():
            make = f"arena new {shlex.quote(str(folder))} --language python"
            raise BadInput(f'There is no {FILE_NAME} in "{folder}". Make a bot with: {make}')
        return replace(self.archives.add_folder(folder), source=str(folder))

    def _file(self, path: Path) -> BotVersion:
        if path.name == FILE_NAME:
            return self._folder(path.parent)
        if path.suffix != ".py" or not path.is_file():
            raise BadInput(f'"{path}" is not a bot. Give a .py file or a folder with {FILE_NAME}.')
        if path.stat().st_size > MAX_BOT_BYTES:
            raise BadInput(f'"{path}" is over the limit of {format_size(MAX_BOT_BYTES)} for a bot.')
        try:
            code = path.read_bytes()
        except OSError as error:
            raise BadInput(f'Cannot read "{path}": {error.strerror}.') from None
        return replace(pack_script(self.archives, path.name, code), source=str(path))


def pack_script(archives: ArchiveStore, name: str, code: bytes) -> BotVersion:
    """Packs a bot that is one .py file, and is named after it."""
    manifest = _manifest(_checked(Path(name).stem), [f"./{name}"], ())
    return archives.add_files({FILE_NAME: manifest, name: code})


@contextmanager
def open_resolver(find_archived: FindArchived) -> Iterator[BotResolver]:
    with tempfile.TemporaryDirectory(prefix="arena-bots-") as folder:
        yield BotResolver(ArchiveStore(Path(folder)), find_archived)


def parse_params(settings: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, str]]:
    """The parameters for each name, from settings written as `NAME.KEY=VALUE`."""
    params: dict[str, dict[str, str]] = {name: {} for name in names}
    for setting in settings:
        found = re.fullmatch(r"(.+?)\.(\w+)=(.*)", setting, re.DOTALL)
        if not found:
            raise BadInput(f'Write --param as NAME.KEY=VALUE, not "{setting}".')
        if found[1] not in params:
            raise unknown_name_error("bot", found[1], params)
        params[found[1]][found[2]] = found[3]
    return params


def set_params(package: BotVersion, params: Mapping[str, str]) -> BotVersion:
    for key, value in params.items():
        if name := package.built_in:
            known = builtin.PARAMETERS.get(name, ())
            if key.lower() not in known:
                raise unknown_name_error(f"parameter of {name} called", key, known)
            if not re.fullmatch("[0-9]{1,12}", value):
                raise BadInput(f'The {key} of {name} must be a whole number, not "{value[:80]}".')
        if not re.fullmatch(r"\w{1,64}", key, re.ASCII) or "\0" in value or len(value) > 4096:
            raise BadInput(
                f'The parameter "{key}" needs a name of letters, digits and _, '
                "and a value of at most 4,096 characters."
            )
    # A bot reads them from its environment in upper case, so we ignore their case.
    given = {key.lower(): value for key, value in params.items()}
    return replace(package, params={**package.params, **given})


def _built_in_games() -> dict[str, list[str]]:
    """Each built-in, with the games that it plays. An empty list means all."""
    games: dict[str, list[str]] = {name: [] for name in builtin.FOR_EVERY_GAME}
    for game in game_ids(outside=False):
        for name in builtin.written_for(game):
            games.setdefault(name, []).append(game)
    return games


def _manifest(name: str, arguments: list[str], games: Sequence[str]) -> bytes:
    # -P keeps the folder off sys.path, where a bot called random.py would hide the real module.
    keys = {"name": name, "games": games, "run": ["python", "-P", *arguments]}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    return "".join(lines).encode()


def _checked(name: str) -> str:
    try:
        return check_name(name)
    except ValueError as error:
        raise BadInput(f"{error}. Rename the bot with NAME=BOT.") from None


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _not_found(bot: str, path: Path) -> BadInput:
    nearby = []
    if _exists(path.parent) and path.parent.is_dir():
        nearby = [
            str(Path(bot).parent / entry.name)
            for entry in path.parent.iterdir()
            if entry.suffix == ".py" or _exists(entry / FILE_NAME)
        ]
    if "/" in bot or bot.endswith(".py"):
        if not nearby:
            return BadInput(f'There is no file or folder "{path}". Check the path of the bot.')
        return unknown_name_error("bot", bot, nearby)
    return unknown_name_error("bot", bot, [*_built_in_games(), *nearby])

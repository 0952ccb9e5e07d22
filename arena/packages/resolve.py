"""Packs a bot as the user names it: a built-in, a file, a folder or an archived version."""

import json
import logging
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.config.limits import MAX_BOT_BYTES
from arena.config.units import format_size
from arena.packages.archive import ArchiveStore
from arena.packages.files import env_files_notice
from arena.packages.manifest import FILE_NAME, check_name
from arena.packages.origin import is_from_competition
from arena.packages.programs import is_command, pack_command, with_program_hash
from arena.packages.unread_params import warn_of_unread_params
from arena.packages.variables import with_variables
from arena.packages.version import RUN_BUILT_IN, BotVersion
from bots import builtin
from engine.catalog import game_ids
from engine.dialects import DIALECTS
from engine.dialects.engines import OPTION
from engine.errors import BadInput, unknown_name_error

FindArchived = Callable[[str, str, BotVersion | None], tuple[BotVersion, ArchiveStore]]
"""Finds an archived version from a name, "previous" or a hash, and the bot's current version."""
_NUMBERS: dict[type, tuple[str, str]] = {
    int: ("[0-9]{1,12}", "a whole number"),
    float: (r"[0-9]{1,12}|[0-9]{0,12}\.[0-9]+", "a number of 0 or more"),
}

logger = logging.getLogger(__name__)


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
        if name is None and "=" in bot[1:] and not (is_command(bot) or _exists(base / bot)):
            split = bot.index("=", 1)
            name, bot = bot[:split], bot[split + 1 :]
        package = self._pack(bot, base)
        if name is not None:
            package = replace(package, name=_checked(name))
        if package.key not in self.archived:
            self._current[package.name] = package
        return package

    def with_params(
        self, packages: Sequence[BotVersion], settings: Sequence[str], variables: Sequence[str] = ()
    ) -> list[BotVersion]:
        """Gives each `NAME.KEY=VALUE` and `NAME.VARIABLE` to its bot.

        An archived version keeps its old parameters.
        """
        params = parse_params(settings, [package.name for package in packages])
        versions = [
            package if package.key in self.archived else set_params(package, params[package.name])
            for package in packages
        ]
        for version in versions:
            if version.key not in self.archived:
                warn_of_unread_params(version, self.archives.path(version))
        return with_variables(versions, variables)

    def _pack(self, bot: str, base: Path) -> BotVersion:
        if not bot:
            raise BadInput("A bot is a built-in's name, a .py file or a folder. This one is empty.")
        path = base / (Path(bot).expanduser() if bot.startswith("~/") else bot)
        if bot in _built_in_games():
            return self._built_in(bot)
        if _exists(path):
            package = self._folder(path) if path.is_dir() else self._file(path)
            if package.env_files:
                logger.warning("%s: %s", package.name, env_files_notice(package.env_files))
            return replace(package, from_competition=is_from_competition(path))
        if is_command(bot):
            package = pack_command(self.archives, bot, base)
            named = (base / word for word in shlex.split(bot.partition(":")[2]))
            is_foreign = any(map(is_from_competition, filter(_exists, named)))
            return replace(package, from_competition=is_foreign)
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
        return replace(with_program_hash(self.archives.add_folder(folder)), source=str(folder))

    def _file(self, path: Path) -> BotVersion:
        if path.name == FILE_NAME:
            return self._folder(path.parent)
        if path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
            raise BadInput(f'"{path}" is an archive. Unpack it, and give the bot\'s folder.')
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


def parse_params(settings: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, str]]:
    """The parameters for each name, from settings written as `NAME.KEY=VALUE`."""
    params: dict[str, dict[str, str]] = {name: {} for name in names}
    for setting in settings:
        found = re.fullmatch(r"(.+?)\.(option\.[^=]+|\w+)=(.*)", setting, re.DOTALL)
        if not found:
            raise BadInput(f'Write --param as NAME.KEY=VALUE, not "{setting}".')
        if found[1] not in params:
            raise unknown_name_error("bot", found[1], params)
        params[found[1]][found[2]] = found[3]
    return params


def set_params(package: BotVersion, params: Mapping[str, str]) -> BotVersion:
    # A bot reads them from its environment in upper case, so we ignore their case.
    given = {key.lower(): value for key, value in params.items()}
    if dialect := DIALECTS.get(package.manifest.protocol):
        dialect.check_params(given)
    for key, value in params.items():
        if name := package.built_in:
            known = builtin.PARAMETERS.get(name, {})
            if key.lower() not in known:
                raise unknown_name_error(f"parameter of {name} called", key, known)
            pattern, kind = _NUMBERS[known[key.lower()]]
            if not re.fullmatch(pattern, value):
                raise BadInput(f'The {key} of {name} must be {kind}, not "{value[:80]}".')
        is_option = package.manifest.is_engine and key.lower().startswith(OPTION)
        is_name = re.fullmatch(r"[^=]{1,200}" if is_option else r"\w{1,64}", key, re.ASCII)
        if not is_name or "\0" in value or len(value) > 4096:
            raise BadInput(
                f'The parameter "{key}" needs a name of letters, digits and _, '
                "and a value of at most 4,096 characters."
            )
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

"""A game that is a program, as files: its game.toml, and the archive of its folder."""

import glob
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arena.config.game_folders import GAME_FILE
from arena.config.layout import REGISTRY
from arena.config.settings import Count, MoveTime, StartTime, Text
from arena.config.toml import ConfigModel, decode, parse_toml, read_toml
from arena.config.units import Size, format_size
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import FILE_NAME, Command, Manifest, Name
from arena.packages.version import BotVersion
from engine.errors import BadInput
from engine.game import SEATS_SYNONYMS, Value
from engine.program.rules import CONTROL_CHARACTERS

MAX_SEATS = 32
_RULES, _PICTURE = "rules.md", "picture.js"
_MAX_PAGE_BYTES = 256 << 10
"""The rules are part of a Setup, which has a limit."""


def _id(text: str) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{0,63}", text):
        raise ValueError('Write up to 64 letters, digits, "-" and "_", such as "tron"')
    return text


def _setting_name(name: str) -> str:
    if name in ("seats", *SEATS_SYNONYMS):
        raise ValueError('The number of seats is no setting. Write it in the key "seats"')
    return _id(name)


def _one_line(value: Value) -> Value:
    if isinstance(value, str) and ("\n" in value or CONTROL_CHARACTERS.search(value)):
        raise ValueError("It must be one line of text")
    return value


def _as_range(value: Any) -> Any:
    ends = value if isinstance(value, list) else [value]
    is_valid = 1 <= len(ends) <= 2 and all(type(end) is int for end in ends)
    if not (is_valid and 2 <= ends[0] <= ends[-1] <= MAX_SEATS):
        raise ValueError(f"Write the least and the most, from 2 to {MAX_SEATS}, such as [2, 4]")
    return ends[0], ends[-1]


Line = Annotated[Text, AfterValidator(_one_line)]
SettingName = Annotated[str, AfterValidator(_setting_name)]


class GameManifest(ConfigModel):
    """The file game.toml. docs/program-games.md explains each key."""

    id: Annotated[str, AfterValidator(_id)]
    title: Line = ""
    summary: Line = ""
    seats: Annotated[tuple[int, int], BeforeValidator(_as_range)]
    roles: tuple[Name, ...] = ()
    sides: tuple[Name, ...] = ()
    options: tuple[Line, ...] = ()
    answer_end: Annotated[Line, AfterValidator(str.strip)] = ""
    lowest_score: float | None = None
    settings: dict[SettingName, Annotated[Value, AfterValidator(_one_line)]] = Field(
        default_factory=dict
    )
    run: Annotated[Command, Field(min_length=1)]
    fetch: Command = ()
    build: Command = ()
    requirements: Command = ()
    ignore: tuple[str, ...] = ()
    memory: Size = 1 << 30
    seed_bits: Annotated[Count, Field(le=64)] = 31
    max_steps: Annotated[Count, Field(le=1_000_000)] = 10_000
    step_time: MoveTime = 5.0
    start_time: StartTime = 10.0

    @model_validator(mode="after")
    def _has_opponents(self) -> Self:
        if len(set(self.sides[: self.seats[0]])) == 1:
            raise ValueError(f"sides: The first {self.seats[0]} seats need two different sides")
        return self

    def for_host(self, more_ignored: tuple[str, ...] = ()) -> Manifest:
        """A game is packed, built and started as a bot is."""
        keys = self.model_dump(include={"run", "fetch", "build", "requirements"})
        made = Manifest(name="game", ignore=(*self.ignore, *more_ignored), **keys)
        return made.model_copy(update={"memory": self.memory})


@dataclass(frozen=True)
class GamePackage:
    """One version of a game, as its archive describes it."""

    manifest: GameManifest
    files: str
    """The hash of its files."""
    rules: str
    picture: bytes | None

    @property
    def name(self) -> str:
        return self.manifest.id

    def for_host(self, source: str = "") -> BotVersion:
        return BotVersion(f"game {self.name}", self.manifest.for_host(), self.files, source=source)


def pack_game(folder: Path, archives: ArchiveStore) -> GamePackage:
    """Bots and competitions in the folder are left out, so that they don't change its version."""
    manifest = read_toml(folder / GAME_FILE, GameManifest)
    marks = (f"{depth}/{name}" for depth in ("*", "*/*") for name in (FILE_NAME, REGISTRY))
    others = (path.parent.relative_to(folder) for mark in marks for path in folder.glob(mark))
    ignored = tuple(f"/{glob.escape(other.as_posix())}" for other in others)
    try:
        packed = archives.add_folder(folder, manifest.for_host(ignored))
    except BadInput as error:
        text = str(error).replace(f"in {FILE_NAME}", f"in {GAME_FILE}")
        raise BadInput(text.replace("The bot in", "The game in")) from None
    return read_game(archives.path(packed), packed.files, str(folder))


def read_game(archive: Path, files: str, source: str) -> GamePackage:
    """`source` is what errors call the game's folder."""
    try:
        with tarfile.open(archive, "r:") as tar:
            toml, rules, picture = (_member(tar, n, source) for n in (GAME_FILE, _RULES, _PICTURE))
    except (OSError, tarfile.TarError):
        raise BadInput(f'"{archive}" is missing or damaged. Restore it from a copy.') from None
    if toml is None:
        raise BadInput(f'"{source}" has no {GAME_FILE}, or its key "ignore" leaves that file out.')
    manifest = parse_toml(toml, GameManifest, f"{source}/{GAME_FILE}")
    return GamePackage(manifest, files, decode(rules or b"", f"{source}/{_RULES}"), picture)


def _member(tar: tarfile.TarFile, name: str, source: str) -> bytes | None:
    entry = next((entry for entry in tar if entry.name == name and entry.isfile()), None)
    if entry and entry.size > _MAX_PAGE_BYTES:
        raise BadInput(f"{source}/{name} is over the limit of {format_size(_MAX_PAGE_BYTES)}.")
    file = entry and tar.extractfile(entry)
    return file.read() if file else None

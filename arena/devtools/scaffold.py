"""Writes a new bot's project from the templates in bots/starters."""

import json
import re
import shutil
import textwrap
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any, Self

import jinja2

import bots
from arena.packages import manifest
from copsarena.v1 import referee_pb2
from engine.catalog import find_game, game_ids
from engine.chance import deal_from_seed
from engine.dialects.lines import Lines
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.game import Board, Game
from engine.match import Match
from engine.messages import SeatMessages
from engine.program.game import ProgramGame

TEMPLATES = Path(bots.__file__).parent / "starters"
FILE_TO_EDIT = {
    "python": "bot.py",
    "typescript": "src/bot.ts",
    "go": "main.go",
    "rust": "src/main.rs",
    "java": "src/main/java/bot/Bot.java",
    "cpp": "src/bot.cc",
}
"""For each language that has a gRPC starter."""
LINES = "lines"
FILE_TO_EDIT_IN_LINES = {
    "python": "bot.py",
    "typescript": "bot.mjs",
    "go": "main.go",
    "rust": "main.rs",
    "java": "Bot.java",
    "cpp": "bot.cc",
    "c": "bot.c",
}
STARTERS = {manifest.GRPC: FILE_TO_EDIT, LINES: FILE_TO_EDIT_IN_LINES}


@dataclass(frozen=True)
class _Types:
    """The names that a game's messages have in the code that is generated for each language."""

    name: str
    package: list[str]
    file: str
    python_module: str
    java_class: str

    @classmethod
    def of(cls, game: Game) -> Self:
        message: Any = game.types.DESCRIPTOR
        file, options = message.file, message.file.GetOptions()
        java = [options.java_package or file.package]
        if not options.java_multiple_files:
            outer = PurePosixPath(file.name).stem.title().replace("_", "")
            if outer in file.message_types_by_name:
                outer += "OuterClass"
            java.append(options.java_outer_classname or outer)
        return cls(
            name=message.name,
            package=file.package.split(".") if file.package else [],
            file=file.name,
            python_module=_python_module(file.name),
            java_class=".".join(filter(None, [*java, message.name])),
        )


def default_game() -> Game:
    """The first game that has a worked example."""
    return find_game(min(game_ids(outside=False), key=lambda game_id: not _example(game_id)))


def write(folder: Path, language: str, game: Game, protocol: str | None = None) -> Path:
    """Fills a new or empty folder with a bot that is named after it. Returns the file to edit.

    Its example plays `game`. It speaks gRPC by default, if its language has such a starter.
    """
    if language not in STARTERS[LINES]:
        raise unknown_name_error("language", language, STARTERS[LINES])
    protocols = [known for known, languages in STARTERS.items() if language in languages]
    chosen = protocols[0] if protocol is None else protocol
    if chosen not in protocols:
        raise unknown_name_error(f"{language} starter for the protocol", chosen, protocols)
    write_files(folder, lambda: project(_bot_name(folder), language, game, chosen))
    return folder / STARTERS[chosen][language]


def write_files(folder: Path, make_files: Callable[[], dict[str, bytes]]) -> None:
    """Checks that the folder is new or empty, and then makes the files and writes them into it."""
    try:
        is_new = not folder.exists()
        if not is_new and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f'"{folder}" exists and is not an empty folder. Choose another name.')
        files = make_files()
        try:
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        except OSError:
            if is_new:  # A folder that is not empty would make the next try fail.
                shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise BadInput(
            f'Can\'t write "{folder}": {error.strerror}. Choose another folder.'
        ) from None


def _bot_name(folder: Path) -> str:
    try:
        return manifest.check_name(folder.resolve().name)
    except ValueError as error:
        raise BadInput(
            f"{error}. A new bot is named after its folder, so choose another."
        ) from None


def project(
    name: str, language: str, game: Game, protocol: str = manifest.GRPC
) -> dict[str, bytes]:
    """Returns the files of a starter, by their paths."""
    games = [*map(find_game, game_ids(outside=False)), game]
    schemas = [known.types.DESCRIPTOR.file for known in games]
    protos = proto_sources(schemas if protocol == LINES else [referee_pb2.DESCRIPTOR, *schemas])
    example = _example(game.id).get(LINES, {}) if protocol == LINES else _example(game.id)
    values = {
        "name": name,
        "game": game,
        "built_in": game.id in game_ids(outside=False),
        "types": _Types.of(game),
        "protos": sorted(protos),
        "edit": STARTERS[protocol][language],
        "advice": example.get("idea") or _list_fields(game),
        "score": example.get("score", {}).get(language),
    }
    files = {f"proto/{path}": content for path, content in protos.items()}
    folders = [language]
    if protocol == LINES:
        folders = [f"{LINES}/shared", f"{LINES}/{language}"]
        values |= facts_in_lines(language)
        values["has_sample"] = not isinstance(game, ProgramGame)  # That would have to be built.
        if values["has_sample"]:
            files["sample.txt"] = _sample_input(game).encode()
    environment = template_environment(TEMPLATES)
    for folder, template in product(folders, environment.list_templates()):
        path = template.removeprefix(f"{folder}/")
        if path != template and path.endswith(".jinja"):
            text = environment.get_template(template).render(values)
            files[path.removesuffix(".jinja")] = text.encode()
        elif path != template:
            files[path] = (TEMPLATES / template).read_bytes()
    ignored = tomllib.loads(files[manifest.FILE_NAME].decode())["ignore"]
    files[".gitignore"] = "".join(f"{pattern}\n" for pattern in ignored).encode()
    return files


def facts_in_lines(language: str) -> dict[str, Any]:
    """What its starter of the protocol `lines` needs, and how that is built and run."""
    return dict(tomllib.loads((TEMPLATES / LINES / "languages.toml").read_text())[language])


def _sample_input(game: Game) -> str:
    """What a bot of the protocol `lines` reads, up to the first decision of a match."""
    match = Match(Board(game, game.default_seats), deal_from_seed("sample"))
    message, dialect = referee_pb2.RefereeMessage(), Lines({})
    dialect.greet()
    if match.waiting:
        seat = SeatMessages(match, min(match.waiting))
        seat.add_start(message, 1, with_schema=True)
        seat.add_decision(message, 1, 1, limit_ms=1000, bank_ms=2000)
        dialect.start(message.started[0])
        next(dialect.decide(message.decisions[0]))
    return "".join(f"{line}\n" for line in dialect.unsent)


def template_environment(templates: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        quoted=lambda text: json.dumps(text, ensure_ascii=False),
        snake=lambda name: re.sub(
            r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name
        ).lower(),
        comment=lambda text, mark: "\n".join(
            f"{mark} {line}" for part in text.splitlines() for line in textwrap.wrap(part, 92)
        ),
    )
    return environment


def _example(game_id: str) -> dict[str, Any]:
    path = TEMPLATES / "examples" / f"{game_id}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _list_fields(game: Game) -> str:
    """The starter's advice for a game that has no worked example: the fields that it can read."""
    types: Any = game.types.DESCRIPTOR
    lines = [f"All options get the same score for now. proto/{types.file.name} explains:"]
    for argument, kind in {"setup": "Setup", "view": "View", "option": "Action"}.items():
        fields = ", ".join(types.nested_types_by_name[kind].fields_by_name)
        lines.append(f"- {argument}: {fields or 'no fields'}")
    return "\n".join(lines)


def proto_sources(files: Iterable[Any]) -> dict[str, bytes]:
    """The source code of these .proto files and of all that they import, by import path."""
    sources: dict[str, bytes] = {}
    for file in files:
        if file.package == "google.protobuf":  # Every protobuf compiler includes these.
            continue
        module = find_spec(_python_module(file.name))
        name = PurePosixPath(file.name).name
        source = Path(module.origin).with_name(name) if module and module.origin else None
        if source is None or not source.is_file():
            raise ArenaError(
                f"A starter needs {file.name}, which is not installed. "
                f"The game's package must ship it beside the module {_python_module(file.name)}."
            )
        sources |= {file.name: source.read_bytes(), **proto_sources(file.dependencies)}
    return sources


def _python_module(proto: str) -> str:
    return proto.removesuffix(".proto").replace("-", "_").replace("/", ".") + "_pb2"

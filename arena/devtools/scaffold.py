"""Writes a new bot's project from the templates in bots/starters."""

import json
import re
import shutil
import textwrap
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, Self

import jinja2

import bots
from arena.packages import manifest
from copsarena.v1 import referee_pb2
from engine.catalog import find_game, game_ids
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.game import Game

TEMPLATES = Path(bots.__file__).parent / "starters"
FILE_TO_EDIT = {
    "python": "bot.py",
    "typescript": "src/bot.ts",
    "go": "main.go",
    "rust": "src/main.rs",
    "java": "src/main/java/bot/Bot.java",
    "cpp": "src/bot.cc",
}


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
            outer += "OuterClass" * (outer in file.message_types_by_name)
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


def write(folder: Path, language: str, game: Game) -> None:
    """Fills a new or empty folder with a bot that is named after it. Its example plays `game`."""
    if language not in FILE_TO_EDIT:
        raise unknown_name_error("language", language, FILE_TO_EDIT)
    write_files(folder, lambda: project(_bot_name(folder), language, game))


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


def project(name: str, language: str, game: Game) -> dict[str, bytes]:
    """Returns the files of a starter, by their paths."""
    games = [*map(find_game, game_ids(outside=False)), game]
    protos = proto_sources(
        [referee_pb2.DESCRIPTOR, *(known.types.DESCRIPTOR.file for known in games)]
    )
    example = _example(game.id)
    values = {
        "name": name,
        "game": game,
        "built_in": game.id in game_ids(outside=False),
        "types": _Types.of(game),
        "protos": sorted(protos),
        "edit": FILE_TO_EDIT[language],
        "advice": example.get("idea") or _list_fields(game),
        "score": example.get("score", {}).get(language),
    }
    files = {f"proto/{path}": content for path, content in protos.items()}
    environment = template_environment(TEMPLATES)
    for template in environment.list_templates():
        owner, _, path = template.partition("/")
        if owner == language and path.endswith(".jinja"):
            text = environment.get_template(template).render(values)
            files[path.removesuffix(".jinja")] = text.encode()
        elif owner == language:
            files[path] = (TEMPLATES / template).read_bytes()
    ignored = tomllib.loads(files[manifest.FILE_NAME].decode())["ignore"]
    files[".gitignore"] = "".join(f"{pattern}\n" for pattern in ignored).encode()
    return files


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

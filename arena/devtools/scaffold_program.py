"""Writes a new game that is a program, with a bot, from the templates in program_template."""

import re
from pathlib import Path
from typing import NamedTuple

from arena.devtools.scaffold import template_environment, write_files
from engine.catalog import is_packaged
from engine.errors import BadInput, unknown_name_error

_TEMPLATES = Path(__file__).with_name("program_template")
_JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", "build"]


class Language(NamedTuple):
    edit: str
    """The file with the rules."""
    build: dict[str, list[str]]
    run: dict[str, list[str]]


LANGUAGES = {
    "cpp": Language(
        "game.cc",
        {name: ["c++", "-std=c++17", "-O2", "-o", name, f"{name}.cc"] for name in ("game", "bot")},
        {"game": ["./game"], "bot": ["./bot"]},
    ),
    "java": Language(
        "Game.java",
        {
            "game": ["javac", "-d", "build", "Game.java"],
            "bot": ["javac", "-d", "build", "Bot.java"],
        },
        {"game": [*_JAVA, "Game"], "bot": [*_JAVA, "Bot"]},
    ),
    "python": Language(
        "game.py",
        {"game": [], "bot": []},
        {"game": ["python", "game.py"], "bot": ["python", "bot.py"]},
    ),
}


def write(folder: Path, language: str) -> str:
    """Fills a new or empty folder with a game that is named after it, and returns the game's id."""
    if language not in LANGUAGES:
        raise unknown_name_error("template of a game in", language, LANGUAGES)
    game_id = re.sub(r"[ .]+", "-", folder.resolve().name.lower())
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,59}", game_id) or is_packaged(game_id):
        raise BadInput(
            f'A new game is named after its folder, and "{game_id}" can\'t be its id. Choose a '
            "name that no other game has, of up to 60 letters from a to z, digits and hyphens."
        )
    write_files(folder, lambda: _project(game_id, language))
    return game_id


def _project(game_id: str, language: str) -> dict[str, bytes]:
    title = game_id.replace("-", " ").title()
    values = {"id": game_id, "title": title, **LANGUAGES[language]._asdict()}
    environment, files = template_environment(_TEMPLATES), {}
    for template in environment.list_templates(["jinja"]):
        owner, _, path = template.partition("/")
        if owner in ("shared", language):
            text = environment.get_template(template).render(values)
            files[path.removesuffix(".jinja")] = text.encode()
    return files

"""Writes the package of a new game from the templates in game_template."""

import keyword
import re
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from arena.devtools.scaffold import template_environment, write_files
from engine.catalog import is_installed
from engine.errors import BadInput

_TEMPLATES = Path(__file__).with_name("game_template")
_VALID_ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


def write(folder: Path) -> str:
    """Fills a new or empty folder with a game that is named after it, and returns the game's id."""
    game_id = re.sub(r"[ _.-]+", "-", folder.resolve().name.lower())
    write_files(folder, lambda: _project(game_id))
    return game_id


def package_name(game_id: str) -> str:
    """The name that a new game's Python package is imported by."""
    return game_id.replace("-", "_")


def _project(game_id: str) -> dict[str, bytes]:
    if problem := _name_problem(game_id):
        raise BadInput(
            f'A new game is named after its folder, and "{game_id}" {problem}. Choose another name.'
        )
    package = package_name(game_id)
    values = {
        "id": game_id,
        "package": package,
        "title": game_id.replace("-", " ").title(),
        "grpc_version": ".".join(version("grpcio").split(".")[:2]),
    }
    environment = template_environment(_TEMPLATES)
    return {
        re.sub("^package/", f"{package}/", template).removesuffix(".jinja"): (
            environment.get_template(template).render(values).encode()
        )
        for template in environment.list_templates(["jinja"])
    }


def _name_problem(game_id: str) -> str:
    package = package_name(game_id)
    if not _VALID_ID.fullmatch(game_id):
        return "must start with a letter, and have only the letters a to z, digits and hyphens"
    if is_installed(game_id):
        return "is already the id of a game"
    if keyword.iskeyword(package):
        return "is a keyword of Python"
    # A plain folder of that name has no origin, and would not hide the game's package.
    module = find_spec(package)
    if package in {*sys.stdlib_module_names, "tests", "hatch_build"} or (module and module.origin):
        return "is already the name of a Python module"
    return ""

"""The interpreter that runs Python bots, and the SDK that they get."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.catalog import ENTRY_POINTS
from engine.errors import ArenaError, BadInput

NAMES = ("python", "python3")
STARTUP = Path(__file__).parent / "startup"
SDK_PACKAGES = ("bots", "copsarena", "engine")
# An environment made by uv has no pip, but Python includes one as a wheel.
_RUN_PIP = """
import importlib.util, pathlib, runpy, sys
if not importlib.util.find_spec("pip"):
    carrier = importlib.util.find_spec("ensurepip")
    wheels = list(pathlib.Path(carrier.origin).parent.glob("_bundled/pip-*.whl")) if carrier else []
    if not wheels:
        sys.exit(f"{sys.executable} has no pip, which a bot's requirements need. Install it.")
    sys.path.insert(0, str(wheels[0]))
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""
PIP_INSTALL = (
    *("-P", "-c", _RUN_PIP, "install", "--no-input", "--progress-bar=off"),
    *("--disable-pip-version-check", "--no-warn-conflicts"),
)
QUIET_PIP = {"PIP_ROOT_USER_ACTION": "ignore", "PIP_BREAK_SYSTEM_PACKAGES": "1"}
_DESCRIBE = """
import importlib.metadata, json, platform
found = [[each.name, each.version] for each in importlib.metadata.distributions() if each.name]
print(json.dumps([platform.python_version(), found]))
"""
_SURVEY = Path(__file__).parent / "survey.py"
# An organiser who works in a clone of the project may keep bots beside these.
_PARTS_OF_BOTS = (
    "__init__",
    "engine_check",
    "sdk",
    "builtin",
    "simulate",
    "learn",
    "openspiel",
    "text",
)


@dataclass(frozen=True)
class Survey:
    """What the sandbox must show for Python bots to run."""

    paths: list[Path]
    """The interpreter, with its libraries and installed packages."""
    game_modules: dict[str, Path]
    """The file of each module that a game imports from somewhere else, by the module's name."""
    editable_games: dict[str, str]
    """The entry points of the games that were installed with `pip install -e`, by game id."""


@dataclass(frozen=True)
class Description:
    """What an author can count on."""

    version: str
    packages: dict[str, str]
    """The version of each, by its name."""
    main_packages: dict[str, str]
    """Those that the organiser listed, and the most useful ones that come with arena."""


def interpreter(supplied: Path | None) -> Path:
    """Links are not resolved, because the link's folder identifies the virtual environment."""
    if supplied is None:
        return Path(sys.executable)
    supplied = supplied.expanduser().absolute()
    for inner in ("", "bin/python", "bin/python3", "Scripts/python.exe", "python.exe"):
        if (supplied / inner).is_file() and os.access(supplied / inner, os.X_OK):
            return supplied / inner
    raise BadInput(
        f'[hosting] python: there is no Python at "{supplied}". '
        "Name a virtual environment or an interpreter that every node has."
    )


def describe(
    python: Path, listed: Sequence[str], folders: Sequence[Path], variables: Mapping[str, str]
) -> Description:
    """The `listed` packages are in `folders`, which come before the interpreter's own."""
    path = {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    version, found = _ask(python, ["-c", _DESCRIBE], {**variables, **path})
    packages = {str(canonicalize_name(name)): version for name, version in reversed(found)}
    names = [*(canonicalize_name(Requirement(each).name) for each in listed), "numpy", "scipy"]
    main = {name: packages[name] for name in names if name in packages}
    return Description(version, dict(sorted(packages.items())), main)


def needs_of_the_sdk() -> str:
    """Constraints for pip. What it installs for bots must hold no older gRPC than the SDK needs."""
    with suppress(metadata.PackageNotFoundError):
        needs = metadata.requires("cops-arena") or []
        return "\n".join(need for need in needs if need.startswith(("grpcio>", "protobuf>")))
    return ""


def sdk_folders() -> list[Path]:
    specs = filter(None, map(find_spec, SDK_PACKAGES))
    return [Path(spec.origin).parent for spec in specs if spec.origin]


def sdk_roots() -> list[Path]:
    return list(dict.fromkeys(folder.parent for folder in sdk_folders()))


def survey(python: Path, variables: Mapping[str, str]) -> Survey:
    """Checks that an interpreter can run the SDK, compiles the SDK, and finds what it needs."""
    return _survey(python, tuple(variables.items()))


@cache
def _survey(python: Path, variables: tuple[tuple[str, str], ...]) -> Survey:
    ours = {"PYTHONPATH": str(STARTUP), "ARENA_SDK": os.pathsep.join(map(str, sdk_roots()))}
    script: list[str | Path] = [_SURVEY, ENTRY_POINTS, STARTUP, *_sdk_parts().values()]
    paths, modules, games = _ask(python, script, dict(variables) | ours)
    return Survey([*map(Path, paths)], {name: Path(file) for name, file in modules.items()}, games)


def _ask(python: Path, script: Sequence[str | Path], variables: Mapping[str, str]) -> Any:
    """Runs a script whose last line of output is JSON."""
    done = subprocess.run(
        [python, "-P", *script],
        env=variables,
        cwd=STARTUP,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        *_, problem = ["it failed", *done.stderr.decode(errors="replace").splitlines()]
        raise ArenaError(
            f'"{python}" can\'t run Python bots ({problem}). '
            "It must be Python 3.11 or later, with grpcio and protobuf installed."
        )
    return json.loads(done.stdout.splitlines()[-1])


def copy_sdk(folder: Path) -> None:
    """Copies our sitecustomize.py there, and the SDK to sdk/ in it. Bytecode stays valid."""
    shutil.copytree(STARTUP, folder)
    for name, part in _sdk_parts().items():
        target = folder / "sdk" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if part.is_dir():
            # Another host may be writing bytecode, under a name that is about to vanish.
            shutil.copytree(part, target, ignore=shutil.ignore_patterns("*.pyc.*"))
        else:
            shutil.copy2(part, target)


def _sdk_parts() -> dict[Path, Path]:
    """Returns the SDK's files and folders, by their place on the import path."""
    bots, *others = sdk_folders()
    listed = [*bots.iterdir(), *bots.glob("__pycache__/*.pyc")]
    parts = [part for part in listed if part.name.partition(".")[0] in _PARTS_OF_BOTS]
    return {
        **{part.relative_to(bots.parent): part for part in parts},
        **{Path(folder.name): folder for folder in others},
    }

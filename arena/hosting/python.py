"""The interpreter that runs Python bots, and the SDK that they get."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from engine.errors import BadInput

NAMES = ("python", "python3")
STARTUP = Path(__file__).parent / "startup"
SDK_PACKAGES = ("bots", "copsarena", "engine")
# An environment made by uv has no pip, but Python carries one as a wheel.
RUN_PIP = """
import importlib.util, pathlib, runpy, sys
if not importlib.util.find_spec("pip"):
    carrier = importlib.util.find_spec("ensurepip")
    wheels = list(pathlib.Path(carrier.origin).parent.glob("_bundled/pip-*.whl")) if carrier else []
    if not wheels:
        sys.exit(f"{sys.executable} has no pip, which a bot's requirements need. Install it.")
    sys.path.insert(0, str(wheels[0]))
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""


def interpreter(supplied: Path | None) -> Path:
    """Links are not resolved, since a virtual environment is known by where its link lies."""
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


def sdk_folders() -> list[Path]:
    specs = filter(None, map(find_spec, SDK_PACKAGES))
    return [Path(spec.origin).parent for spec in specs if spec.origin]

"""The oldest gRPC and protobuf that we declare are the ones that `make test-oldest` runs on."""

import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from packaging.version import Version

ROOT = Path(__file__).parents[1]
OLDEST = dict(re.findall(r"(\S+)==(\S+)", (ROOT / "constraints-oldest.txt").read_text()))


def test_the_declared_floors_are_the_tested_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    floors = dict(need.partition(">=")[::2] for need in project["dependencies"])
    for name in OLDEST.keys() - {"grpcio-tools"}:
        assert Version(floors[name]) == Version(OLDEST[name])
        assert version(name) == OLDEST[name] or Path(sys.prefix).name != ".venv-oldest"


def test_every_generated_module_loads():
    names = [path.stem for path in ROOT.glob("proto/copsarena/v1/*_pb2*.py")]
    assert len([import_module(f"copsarena.v1.{name}") for name in names]) > 5

import os
import shutil
import subprocess

import pytest

from tests.support import command


class Arena:
    """The installed command, with a folder and a build cache of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"ARENA_CACHE": str(folder / "cache")}

    def start(self, *arguments, **options):
        words = [command.ARENA, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(words, cwd=self.folder, env=self.environment, text=True, **options)

    def __call__(self, *arguments, status=0):
        """Its standard output, or its standard error if it is meant to fail."""
        done = command.arena(*arguments, cwd=self.folder, env=self.environment, status=status)
        return done.stderr if status else done.stdout


@pytest.fixture
def arena(tmp_path):
    return Arena(tmp_path)


@pytest.fixture(scope="module")
def lasting_arena(tmp_path_factory):
    """Keeps its builds for all the tests of a module."""
    folder = tmp_path_factory.mktemp("starters")
    yield Arena(folder)
    shutil.rmtree(folder, ignore_errors=True)  # Gigabytes, which pytest would keep.


@pytest.fixture(scope="session")
def require():
    """Skips the test if a program is missing, except in CI, which must have them all."""

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            stop(f"not installed: {', '.join(missing)} (see .ci/toolchains)")

    return check

"""A user's own module with the name of one of our packages."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CLASHES = ["engine.py", "bots.py", "bots/__init__.py", "leaderboards.py", "copsarena.py"]


def python(folder, files, *arguments, **environment):
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    command, env = [sys.executable, *arguments], os.environ | environment
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("file", CLASHES)
def test_the_command_names_the_module_that_hides_ours(tmp_path, file):
    done = python(tmp_path, [file], "-m", "arena", "games")
    assert done.returncode == 2
    assert done.stderr.startswith(f'error: "{tmp_path / Path(file).parts[0]}" hides the package')


def test_a_clash_on_the_python_path_is_named_too(tmp_path):
    done = python(tmp_path, ["engine.py"], "-P", "-m", "arena", PYTHONPATH=str(tmp_path))
    assert "for example to my_engine.py" in done.stderr


@pytest.mark.parametrize(
    "code",
    [
        "from arena import open_results",
        "import bots.simulate",
        "import bots.learn",
        "import bots.text",
    ],
)
@pytest.mark.parametrize("file", ["engine.py", "engine/__init__.py"])
def test_a_script_that_needs_the_rules_is_told_what_hides_them(tmp_path, code, file):
    error = python(tmp_path, [file], "-c", code).stderr.splitlines()[-1]
    assert error.startswith(f'ImportError: "{tmp_path / "engine"}')
    assert 'hides the package "engine"' in error


def test_plain_folders_with_our_names_harm_nothing(tmp_path):
    files = ["bots/alice.py", "engine/notes.py", "leaderboards/old.csv", "arena/cup.toml"]
    done = python(tmp_path, files, "-m", "arena", "--version")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_installed_command_does_not_look_in_the_current_folder(tmp_path):
    done = python(tmp_path, CLASHES, Path(sys.executable).with_name("arena"), "--version")
    assert (done.returncode, done.stderr) == (0, "")

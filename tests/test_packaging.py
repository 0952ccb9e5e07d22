"""The package, installed as users install it, into a clean environment outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements):
    constraints = ["--constraint", ROOT / "constraints.txt"]
    run(
        "env/bin/pip", "install", "--quiet", "--no-compile", *constraints, *requirements, cwd=folder
    )


def test_a_wheel_and_then_a_git_url_give_an_arena_that_plays_new_bots_and_games(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    install(tmp_path, *tmp_path.glob("*.whl"), ROOT / "examples/connect-four")
    run("env/bin/arena", "new", "mine", "--language", "python", cwd=tmp_path)
    for language in ("typescript", "go", "rust", "java", "cpp"):
        run("env/bin/arena", "new", language, "--language", language, cwd=tmp_path)
        assert list((tmp_path / language).rglob("referee.proto"))
    boards = ["--game", "connect-four", "--game", "abcs", "--matches", "24"]
    shown = run("env/bin/arena", "run", *boards, "--bot", "mine", "--sandbox", cwd=tmp_path)
    assert "connect-four: 24 matches" in shown
    assert all(bot in shown for bot in ("mine", "random", "search", "expert"))
    assert run("env/bin/arena", "faults", cwd=tmp_path) == "No faults.\n"
    assert (tmp_path / "results/site/index.html").exists()

    run("env/bin/pip", "uninstall", "--yes", "cops-arena", cwd=tmp_path)
    install(tmp_path, f"git+{ROOT.as_uri()}")
    higgins = ["--game", "higgins", "--matches", "30", "--out", "from-git"]
    shown = run("env/bin/arena", "run", *higgins, cwd=tmp_path)
    assert "higgins: 30 matches" in shown

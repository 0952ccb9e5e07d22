"""`--env NAME.VARIABLE`, and the key `env` of a bot."""

import pytest

from arena import run_tournament
from tests.support.command import arena, exported

BOARD = "higgins:max_rounds=2"
KEY = {"THE_KEY": "sk-0123456789abcdef"}
NEEDS_KEY = """\
import os
from bots import Bot, param

class Mine(Bot):
    async def decide(self, turn):
        print("my key is", os.environ.get("THE_KEY"))
        assert os.environ.get("THE_KEY", "").startswith("sk-") == param("has_key", True)
        return 10_000 if turn.seed % param("every", 10**18) == 0 else turn.random_answer()

Mine.run()
"""


@pytest.fixture(autouse=True)
def _bot(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(NEEDS_KEY)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_variable_reaches_one_bot_and_is_never_stored_or_printed(tmp_path, workers):
    flags = ["--game", BOARD, "--bot", "mine.py", "--bot", "other=mine.py", "--matches", 40]
    flags += ["--param", "other.has_key=false", "--param", "mine.every=4", "--workers", workers]
    run = arena("run", *flags, "--env", "mine.THE_KEY", env=KEY, cwd=tmp_path)
    faults = arena("faults", "results").stdout
    assert "my key is [value of THE_KEY]" in faults
    assert "AssertionError" not in faults
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY["THE_KEY"] not in run.stdout + run.stderr + stored.decode("latin-1")
    before = exported("results")
    arena("run", *flags, "--env", "mine.THE_KEY", env={"THE_KEY": "sk-another"}, cwd=tmp_path)
    assert exported("results") == before, "The value is no part of the version."


@pytest.mark.parametrize(
    ("command", "name", "status"),
    [
        (["match", BOARD, "mine.py", "random", "--seed", 1], "mine", 0),
        (["check", "mine.py", "--game", BOARD], "mine", 0),
        (["duel", BOARD, "mine.py", "random", "--matches", 2, "--workers", 1], "new", 4),
    ],
)
def test_other_commands_pass_a_variable(command, name, status):
    done = arena(*command, "--env", f"{name}.THE_KEY", env=KEY, status=status)
    assert "AssertionError" not in done.stdout + done.stderr
    assert KEY["THE_KEY"] not in done.stdout + done.stderr


def test_a_table_of_a_bot_names_its_variables(monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY["THE_KEY"])
    bots = [{"bot": "mine.py", "env": ["THE_KEY"]}, "random"]
    results = run_tournament(games=[BOARD], bots=bots, matches=4, workers=1)
    assert len(list(results.matches())) == 4


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("THE_KEY", "Write --env as NAME.VARIABLE"),
        ("mine.THE_KEY=sk-typed", "Give only the name"),
        ("mine.THE_KEY=sk-typed.more", "Write --env as NAME.VARIABLE"),
        ("mien.THE_KEY", "mine"),
        ("mine.NEVER_SET", "NEVER_SET for mine is empty or not set"),
        ("mine.ARENA_TOKEN", "can't be passed"),
    ],
)
def test_a_bad_setting_is_refused_without_showing_a_value(setting, words):
    error = arena("check", "mine.py", "--env", setting, env=KEY, status=2).stderr
    assert words in error
    assert "sk-" not in error

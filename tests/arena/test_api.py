"""The public Python interface."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest

import arena
from tests.support.command import exported, leaderboards
from tests.support.pages import ROOT

KEYS = {"games": ["abcs"], "bots": ["random", "greedy"], "matches": 40, "seed": 1}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    async def in_a_notebook():
        return arena.run_tournament(**KEYS, out=tmp_path_factory.mktemp("api"), workers=1)

    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        threads = [thread for thread in threading.enumerate() if "arena" in thread.name]
        return dict(os.environ), os.getcwd(), handlers, threads

    before = state()
    played = asyncio.run(in_a_notebook())
    assert state() == before
    return played


def test_the_examples_of_the_docs_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(examples), {})
    assert re.search(r"^greedy: 1\d{3} Elo", capsys.readouterr().out)


def test_rows_have_the_fields_of_the_json_output(results):
    (board,) = leaderboards(results.folder)
    for row, expected in zip(results.leaderboard("abcs").rows, board["rows"], strict=True):
        for key, value in expected.items():
            if isinstance(value, dict):
                assert getattr(row, key).keys() == value.keys()
            else:
                assert getattr(row, key) == pytest.approx(value, abs=0.06), key


def test_matches_are_found_by_bot_role_and_result(results):
    rows = exported(results.folder)
    lost = [row for row in rows if (row["bot"], row["rank"]) == ("greedy", "2")]
    as_cops = {row["match"] for row in lost if row["role"] == "cops"}
    assert 0 < len(as_cops) < 20
    found = results.matches(bot="greedy", against="random", role="cops", lost=True)
    assert {match.id for match in found} == as_cops
    assert len(list(results.matches(bot="greedy", lost=False))) == 40 - len(lost)
    assert list(results.matches(bot="greedy", against="greedy")) == []
    assert all(match.played_at <= datetime.now(UTC) for match in results.matches())


def test_keys_override_the_file_and_a_second_call_plays_only_the_rest(tmp_path):
    (tmp_path / "cup.toml").write_text(
        'games = ["abcs"]\nbots = ["random", "greedy"]\nmatches = 2\nout = "here"\nworkers = 1'
    )
    first = arena.run_tournament(tmp_path / "cup.toml")
    stored = list(first.matches())
    second = arena.run_tournament(tmp_path / "cup.toml", matches=4)
    assert first.folder == second.folder == tmp_path / "here"
    assert (len(stored), list(second.matches())[:2], len(list(second.matches()))) == (2, stored, 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: arena.run_tournament(matches=0), "matches: It should be at least 1"),
        (lambda _: arena.run_tournament(bots="random"), "bots: It should be a list"),
        (lambda _: arena.run_duel("higins", "random", "greedy"), 'Did you mean "higgins"'),
        (lambda _: arena.run_duel("abcs", "random", "greedy", elo1=-5), "elo0 must be less"),
        (lambda results: arena.open_results(results.folder / "no"), "There are no results"),
        (lambda results: results.leaderboard("dice"), "There is no board"),
        (lambda results: results.leaderboard("abcs", anchor=("x", 0)), 'There is no bot "x"'),
        (lambda results: list(results.matches(bot="gredy")), 'Did you mean "greedy"'),
        (lambda results: list(results.matches(lost=True)), "name the bot too"),
    ],
)
def test_bad_input_raises_an_exception_that_names_the_cause(results, call, words):
    with pytest.raises(arena.BadInput, match=words):
        call(results)


@pytest.mark.slow
def test_ray_gives_the_same_results_and_leaves_its_caller_alone(results, tmp_path):
    script = """
import json, os, signal, sys
import ray  # The caller has imported it, with none of the guard's settings.
import arena

def state():
    return dict(os.environ), os.getcwd(), signal.getsignal(signal.SIGTERM), sys.excepthook

before = state()
arena.run_tournament(**json.loads(sys.argv[1]), workers=2)
assert state() == before and not ray.is_initialized()
"""
    command = [sys.executable, "-c", script, json.dumps(KEYS)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert exported(tmp_path / "results") == exported(results.folder)

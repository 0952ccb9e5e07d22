"""`arena tune`, with real bots."""

import json
import re
import shlex
import time
from collections import defaultdict

import pytest

from arena.store.reader import read
from tests.support.command import arena, count_matches
from tests.support.installing import install  # noqa: F401
from tests.support.pages import ROOT

GAMBLER = """
from bots import Bot, param

STYLE = param("style", "steady")
assert STYLE != "broken"


class Gambler(Bot):
    def decide(self, turn):
        return int(STYLE == "bold")


Gambler.run()
"""


@pytest.fixture
def tune(install, tmp_path):  # noqa: F811
    """In `wager`, the bold bot wins the money, and the steady one wins most matches."""
    install(wager="tests.support.wager:GAME")
    (tmp_path / "gambler.py").write_text(GAMBLER)

    def run(*flags, status=0):
        words = "tune", "wager", "gambler.py", "--workers", 1, "--seed", 1, *flags
        return arena(*words, cwd=tmp_path, status=status)

    return run


def test_it_finds_the_best_score_prints_the_flags_and_resumes(tune, tmp_path):
    flags = "--range", "style=steady,bold,broken", "--matches", 1500
    assert "better. Use: --param gambler.style=bold\n" in tune(*flags).stdout
    played = count_matches(tmp_path / "results/tuning")
    assert 1400 < played <= 1500
    found = json.loads(tune(*flags, "--format", "json").stdout)
    assert (found["params"], found["better"], found["unit"]) == ({"style": "bold"}, True, "points")
    assert found["effects"]["style"]["matters"]
    assert count_matches(tmp_path / "results/tuning") == played


def test_two_candidates_share_their_deals_but_no_opponent_and_the_duel_has_its_own(tune, tmp_path):
    done = tune("--range", "style=steady,timid", "--against", "random", "--matches", 100)
    assert "No gain is confirmed" in done.stdout
    assert "no effect found" in done.stdout
    folder, seen = tmp_path / "results/tuning", defaultdict(list)
    with read(folder) as store:
        for lineup in store.lineups():
            seen[lineup.deal(store.secret(), 0)] += lineup.members
    duel, *comparisons = sorted(seen.values(), key=len)
    assert [key.partition("@")[0] for key in duel] == ["gambler", "gambler"]
    assert {(len(keys), len(set(keys))) for keys in comparisons} == {(4, 4)}
    assert "Confirmed" in arena("verify", folder).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dice greedy --range skpi=0..1", '"skip"'),
        ("dice greedy --range greedy.skip=0..1", "Write it as --range skip=0..1"),
        ("dice greedy --range skip=-1..1", "0 or more"),
        ("abcs search --range budget=1.0..9.0", "whole number"),
        ("abcs greedy --range skip=0..1", "for dice"),
        ("dice greedy --range skip=0..1 --matches 5", "at least 15 matches"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(words, cause, tmp_path):
    assert cause in arena("tune", *words.split(), cwd=tmp_path, status=2).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_search_that_is_limited_by_time_alone_ends_with_its_duel(tune):
    began = time.monotonic()
    done = tune("--range", "style=steady,bold", "--max-time", "12s", "--format", "json")
    assert time.monotonic() - began < 60
    assert json.loads(done.stdout)["better"]


@pytest.mark.slow
def test_the_command_of_the_docs_works(tmp_path):
    page = (ROOT / "docs/tune.md").read_text().replace("\\\n", "")
    words = shlex.split(re.search("^arena (tune dice.*)", page, re.MULTILINE)[1])
    assert "on fresh deals" in arena(*words, "--matches", 30, cwd=tmp_path).stdout

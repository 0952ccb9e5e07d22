import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.command import arena, count_matches
from tests.support.reports import fill

pytestmark = pytest.mark.slow

BOTS = ["--bot", "random", "--bot", "greedy", "--bot", "expert"]
RUN = ["run", "--game", "higgins", *BOTS, "--workers", "1", "--seed", "1"]
KNOCKOUT = [*RUN, "--schedule", "knockout", "--best-of", "3", "--matches", "60"]


def bracket_of(folder):
    return json.loads(arena("bracket", folder, "--format", "json").stdout)[-1]


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    assert "Semi-finals" in arena(*KNOCKOUT, "--out", folder).stdout
    return folder


def test_a_knockout_is_seeded_by_a_round_robin_and_its_ties_are_new_matches(cup):
    bracket = bracket_of(cup)
    assert [seed["bot"] for seed in bracket["seeds"]] == ["expert", "greedy", "random"]
    groups = [
        group for stage in bracket["stages"] for tie in stage["ties"] for group in tie["groups"]
    ]
    assert count_matches(cup) == 60 + 2 * len(groups)
    assert bracket["champion"] == bracket["stages"][-1]["ties"][0]["winner"] is not None
    arena("verify", cup)


def test_a_knockout_that_lost_some_groups_resumes_to_the_same_bracket(cup, tmp_path):
    folder = shutil.copytree(cup, tmp_path / "copy")
    with closing(sqlite3.connect(folder / "arena.sqlite")) as database, database:
        database.execute("DELETE FROM matches WHERE counter = 1001000000 OR counter > 1002000000")
    assert bracket_of(folder)["champion"] is None
    arena(*KNOCKOUT, "--out", folder)
    assert (bracket_of(folder), count_matches(folder)) == (bracket_of(cup), count_matches(cup))


def test_a_hidden_swiss_takes_its_seeds_from_other_ratings_and_plays_its_matches(cup, tmp_path):
    swiss = ["--schedule", "swiss", "--top", "2", "--swiss-rounds", "2", "--matches", "8"]
    done = arena(*RUN, *swiss, "--ratings", cup, "--hidden", "--out", tmp_path)
    assert "wins" not in done.stdout + done.stderr
    assert "Next: Round 1." in done.stdout
    assert [seed["bot"] for seed in bracket_of(tmp_path)["seeds"]] == ["expert", "greedy"]
    assert count_matches(tmp_path) == 8


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--best-of", "5"], "was drawn with best_of 3, not 5"),
        (["--bot", "dan=random"], "other bots or versions (dan)"),
        (["--swiss-rounds", "2"], "--swiss-rounds is not for the knockout schedule"),
        (["--elimination", "triple"], "--elimination:"),
        (["--schedule", "swiss", "--ratings", "nowhere"], "There are no results in"),
    ],
)
def test_a_bracket_that_cannot_be_played_is_refused_with_the_reason(cup, flags, message):
    before = count_matches(cup)
    assert message in arena(*KNOCKOUT, "--out", cup, *flags, status=2).stderr
    assert count_matches(cup) == before


def test_arena_bracket_says_what_is_wrong(cup, tmp_path):
    assert "takes next, all or a number" in arena("bracket", cup, "--reveal", "x", status=2).stderr
    fill(tmp_path, ["abcs"], ["a", "b"])
    assert "--schedule knockout" in arena("bracket", tmp_path, status=2).stderr


def test_a_dry_run_counts_the_ties(tmp_path):
    done = arena(*KNOCKOUT, "--elimination", "double", "--dry-run", "--out", tmp_path)
    assert "up to 5 ties of 6 matches" in done.stdout

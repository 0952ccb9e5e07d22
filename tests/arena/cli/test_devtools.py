"""The commands that play with no Ray: match, check and games."""

import json
import os
import re
import subprocess
import sys

import pytest

from engine.catalog import find_game, game_ids
from tests.support.command import ARENA, arena, start_arena
from tests.support.local import bad


def test_a_seed_plays_the_same_match_again():
    first, again, other = (
        arena("match", "abcs", "greedy", "random", "--seed", s) for s in (1, 1, 2)
    )
    assert first.stdout == again.stdout != other.stdout
    assert "seat 0: greedy (cops)" in first.stdout


def test_a_match_shows_a_bots_output_and_traceback_and_still_ends():
    done = arena("match", "higgins", bad("flaky"), "random", "--param", "flaky.every=1")
    assert "failing at seed" in done.stderr
    assert "RuntimeError: out of ideas" in done.stderr
    assert "RuntimeError: out of ideas" in done.stdout.splitlines()[-2]
    assert "flaky (seat 0) forfeited" in done.stdout
    assert "Won by robbers" in done.stdout


def test_a_match_shows_output_and_notes_beside_their_moves_and_tells_versions_apart(tmp_path):
    for folder in ("new", "old"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(
            f"from bots import Bot\nclass Mine(Bot):  # {folder}\n    def decide(self, turn):\n"
            "        print('thinking', turn.view.round)\n        turn.note(turn.view.round)\n"
            "        return 0\nMine.run()"
        )
    command = [ARENA, "match", "higgins:max_rounds=3", "new/mine.py", "old/mine.py", "--seed", "1"]
    both = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    moves = re.findall(
        r"^\[(\w+)/mine.py\] thinking (\d)\n\[note of seat (\d)\] \2\n\w", both, re.M
    )
    assert len(moves) == both.count("thinking") > 3
    assert {(folder, seat) for folder, _, seat in moves} == {("new", "0"), ("old", "1")}
    assert "seat 1: old/mine.py (robbers)" in both


def test_a_trace_is_json_with_the_games_messages_decoded():
    done = arena("match", "higgins:max_rounds=2", "greedy", "--trace", "--seed", 1)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    sent = [line["message"] for line in lines if line["from"] == "referee"]
    decisions = [decision for message in sent for decision in message["decisions"]]
    assert len(decisions) == sum("answers" in line["message"] for line in lines) > 0
    assert all(isinstance(asked["view"], dict) and asked["options"] for asked in decisions)
    assert sum(len(message["ended"]) for message in sent) == 2


@pytest.mark.parametrize("game", game_ids(outside=False))
def test_a_person_can_play_each_game(game):
    board = list(find_game(game).showcase)[-1]
    plans = [" ".join(str(1 + n // 3) for n in range(picks)) for picks in range(1, 15)]
    typed = "\n".join(["nonsense", *plans * 400])
    shown = arena("match", board, "human", "random", "--seed", 3, input=typed).stdout
    assert shown.count("Type q to give up") == 1
    assert "That is not a valid answer" in shown
    assert "resigned" not in shown


def test_a_person_who_leaves_resigns():
    shown = arena("match", "higgins", "human", "random", input="q").stdout
    assert "Seat 0 resigned." in shown
    assert "Won by robbers" in shown


@pytest.mark.slow
def test_an_external_bot_plays_with_no_clock():
    waiting = start_arena(
        "match", "higgins:max_rounds=1", "external", "random", "--move-time", 0.01
    )
    lines = [waiting.stderr.readline().strip() for _ in range(3)]
    given = dict(line.split("=", 1) for line in lines[1:])
    slow = os.environ | given | {"ARENA_PARAM_SECONDS": "3"}
    subprocess.run([sys.executable, bad("thinker")], env=slow, check=True)
    shown, _ = waiting.communicate()
    assert (waiting.returncode, "forfeited" in shown) == (0, False)


def test_check_passes_a_sound_bot_in_every_role_of_every_game():
    shown = arena("check", "expert").stdout
    assert all(role in shown for game in game_ids(outside=False) for role in find_game(game).roles)
    for words in ("start-up", "slowest move", "peak memory", "yes, through a restart", "Passed"):
        assert words in shown


def test_check_tells_a_fault_in_plain_words_and_fails():
    shown = arena("check", bad("flaky"), "--game", "higgins", "--param", "flaky.every=1", status=1)
    assert "at its decision 1\n  crash: it exited with status 1." in shown.stdout
    assert "RuntimeError: out of ideas" in shown.stdout
    assert "It answered" not in shown.stdout


@pytest.mark.parametrize(
    "choice",
    ["random.randrange(len(turn.options))", "next(self.count) % len(turn.options)"],
    ids=["its own randomness", "a memory that a restart loses"],
)
def test_check_notices_a_bot_that_is_not_reproducible(tmp_path, choice):
    (bot := tmp_path / "moody.py").write_text(
        "import itertools, random\nfrom bots import Bot\n"
        "class Moody(Bot):\n"
        "    def start(self): self.count = itertools.count()\n"
        f"    def decide(self, turn): return {choice}\n"
        "Moody.run()\n"
    )
    assert "no: in higgins" in arena("check", bot, "--game", "higgins", "--strict", status=1).stdout


def test_check_shows_why_a_bot_cannot_start(tmp_path):
    (bot := tmp_path / "typo.py").write_text("def (")
    shown = arena("check", bot, status=1).stdout
    assert "SyntaxError" in shown
    assert "Failed: typo exited with status 1 before it connected" in shown


def test_games_lists_them_and_shows_one():
    assert all(game in arena("games").stdout for game in game_ids())
    assert "pick_dice" in arena("games", "corner").stdout

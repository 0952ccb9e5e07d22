"""Clocks, resigning and adjudication, with real bots."""

import json
import sqlite3
from contextlib import closing

import pytest

from arena import open_results
from arena.store.reader import read
from engine.faults import FaultKind
from tests.support.command import arena
from tests.support.local import bad, play_locally, stored_faults, stored_matches

FOUR = "openspiel.connect_four"


def play(folder, board, params, groups=1, **settings):
    params = [f"timed.{param}" for param in params]
    return play_locally(folder, [board], [bad("timed"), "random"], groups, params, **settings)


def own(match):
    return next(seat for seat in match.seats if seat.bot == "timed")


def told(folder):
    """What the bot was told of the time, with its seat, for each decision."""
    decisions = open_results(folder).decisions(bot="timed")
    return [(one.turn.seat.number, one.number, *json.loads(one.note)) for one in decisions]


def test_a_bot_is_told_both_clocks_and_pays_for_its_own_thinking(tmp_path):
    play(tmp_path, FOUR, ["burn=0.02"], clock="5+1", notes=True)
    for seat, number, clocks, increment, usable in told(tmp_path):
        assert increment == 1
        assert 5 + 0.7 * number <= clocks[seat] <= 5 + 0.98 * number
        assert clocks[1 - seat] == pytest.approx(5 + number + seat, abs=0.5)
        assert usable == pytest.approx(clocks[seat])


@pytest.mark.parametrize("board", [FOUR, "abcs"])
def test_stored_decisions_have_the_times_that_the_bot_was_told(tmp_path, board):
    play(tmp_path, board, [], clock="5+1", notes=True)
    decisions = list(open_results(tmp_path).decisions(bot="timed"))
    turns = [decision.turn for decision in decisions]
    rebuilt = [[turn.clocks, turn.increment, turn.time_limit + turn.time_bank] for turn in turns]
    assert len(rebuilt) > 4
    assert rebuilt == [json.loads(decision.note) for decision in decisions]


def test_in_a_game_with_secrets_the_other_clocks_tell_nothing(tmp_path):
    play(tmp_path, "abcs", [], clock="5+1", notes=True)
    assert {clocks[1 - seat] for seat, _, clocks, *_ in told(tmp_path)} == {5}
    assert max(clocks[seat] for seat, _, clocks, *_ in told(tmp_path)) > 7


@pytest.mark.parametrize("how", ["burn=0.04", "sleep=0.15"])
def test_a_bot_that_uses_up_its_clock_loses_at_once(tmp_path, how):
    play(tmp_path, "openspiel.chess", [how], clock="0.1+0.01")
    assert [found.fault.kind for found in stored_faults(tmp_path)] == [FaultKind.TIMEOUT] * 2
    assert all(own(match).rank == 2 and match.turns < 30 for match in stored_matches(tmp_path))
    assert "left on its clock" in arena("faults", tmp_path).stdout
    story = arena("replay", tmp_path, "--match", stored_matches(tmp_path)[0].id).stdout
    assert "(timeout).\nWon by" in story
    assert "Confirmed 2" in arena("verify", tmp_path).stdout


@pytest.mark.parametrize(("board", "turns"), [(FOUR, range(2, 4)), ("higgins:seats=3", range(999))])
def test_resigning_loses_the_match_and_is_no_fault(tmp_path, board, turns):
    play(tmp_path, board, ["resign_at=2"], groups=2)
    assert stored_faults(tmp_path) == []
    for match in stored_matches(tmp_path):
        assert (own(match).decisions, match.turns in turns) == (1, True)
        assert own(match).rank > max(seat.rank for seat in match.seats if seat.bot == "random")
    assert " resigned." in arena("replay", tmp_path, "--match", match.id).stdout
    assert "Confirmed 4" in arena("verify", tmp_path).stdout


@pytest.mark.slow
def test_a_bot_that_always_resigns_passes_its_check():
    arena("check", bad("timed"), "--game", FOUR, "--param", "timed.resign_at=1")


def test_an_adjudication_is_stored_and_must_follow_from_the_evaluations(tmp_path):
    flags = "--bot", f"a={bad('timed')}", "--bot", f"b={bad('timed')}", "--workers", "1"
    flags += "--param", "a.score=700", "--param", "b.score=-600", "--matches", 2
    flags += "--game", "openspiel.chess", "--out", tmp_path
    arena("run", *flags, "--adjudicate", "win=600,moves=2")
    for match in stored_matches(tmp_path):
        assert (match.turns, {one.bot: one.rank for one in match.seats}) == (4, {"a": 1, "b": 2})
    assert "Adjudicated" in arena("replay", tmp_path, "--match", match.id).stdout
    assert "Confirmed 2" in arena("verify", tmp_path).stdout
    assert "adjudicate win=600" in arena("run", *flags, status=2).stderr
    with closing(sqlite3.connect(tmp_path / "arena.sqlite")) as sql, sql:
        sql.execute("UPDATE scoresheets SET sheet = replace(sheet, '-600', '-599')")
    assert "does not follow" in arena("verify", tmp_path, status=1).stdout


def test_a_bot_cannot_send_a_ruling_as_its_choice(tmp_path):
    (bot := tmp_path / "judge.py").write_text(
        "from bots import Bot\nclass Judge(Bot):\n    def decide(self, turn):\n"
        "        return 0x10F300\nJudge.run()"
    )
    play_locally(folder := tmp_path / "results", [FOUR], [bot, "random"], 1)
    with read(folder) as store:
        assert store.count_faults()[0][1:] == (FaultKind.ILLEGAL, 2)

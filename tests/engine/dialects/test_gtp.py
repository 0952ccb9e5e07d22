import subprocess

import pytest

from engine.dialects.dialect import BadParameter, DialectError
from engine.dialects.gtp import Gtp
from tests.support.command import arena
from tests.support.local import play_locally, stored_matches
from tests.support.pipes import play_seats
from tests.support.talks import Seat, hear, said

GO, BLACK, WHITE = "openspiel.go:board_size=9", 0, 1
OK = ["=", ""]


def ready(seat, *known, params=None):
    gtp = Gtp(params or {})
    hear(gtp.greet(), "= play", *known, "", *OK * 9)
    hear(gtp.start(seat.start), *OK * 20)
    return gtp


def test_a_match_begins_with_its_size_komi_and_handicap():
    lines = said(ready(Seat("openspiel.go:handicap=2,komi=0.5", WHITE)))
    assert lines[1:] == ["boardsize 19", "clear_board", "komi 2.5", "play B D4", "play B Q16"]


def test_an_engine_is_told_every_move_but_its_own():
    seat = Seat(GO, WHITE)
    gtp = ready(seat)
    said(gtp)
    for black, white in ("j9", "h2"), ("PASS", "PASS"):
        seat.play(f"B {black}")
        answer = hear(gtp.decide(seat.decision()), *OK, "", f"=7 {white.lower()}\r", "\r")
        assert said(gtp) == [f"play B {black.upper()}", "genmove W"]
        assert seat.names()[answer.choices[0]] == f"W {white}"
        seat.play(f"W {white}")


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ({"limit_ms": 2500}, ["time_settings 0 2 1", "time_left B 2 1"]),
        ({"clocks_ms": [9500, 1]}, ["time_settings 10 0 0", "time_left B 9 0"]),
    ],
)
def test_an_engine_that_knows_them_gets_its_time_and_cleans_up(fields, lines):
    seat = Seat(GO, BLACK)
    gtp = ready(seat, "time_settings", "time_left", "kgs-genmove_cleanup")
    said(gtp)
    assert hear(gtp.decide(seat.decision(**fields)), *OK * 2, "= Resign", "").resign
    assert said(gtp) == [*lines, "kgs-genmove_cleanup B"]


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("= I5", "illegal", "no legal move"),
        ("= K1", "illegal", "no legal move"),
        ("? cannot", "protocol", 'in answer to "genmove B"'),
        ("thinking", "protocol", "print debug text to standard error"),
    ],
)
def test_a_bad_response_is_a_fault(line, kind, words):
    seat = Seat(GO, BLACK)
    with pytest.raises(DialectError, match=words) as raised:
        hear(ready(seat).decide(seat.decision()), line, "")
    assert raised.value.kind == kind


def test_a_misspelt_option_is_refused_with_the_engines_commands():
    with pytest.raises(BadParameter, match=r'Did you mean "level". It has: play, level'):
        ready(Seat(GO, BLACK), "level", params={"option.levl": "3"})


def test_gnu_go_plays_with_no_arguments_in_the_sandbox():
    board = "openspiel.go:board_size=5,komi=0.5"
    (match,), _ = play_seats("gtp:gnugo", board, [BLACK], {"level": "1"}, sandbox=True)
    assert (match.faults, match.outcome.ranks) == ([], [1, 2])


@pytest.mark.slow
def test_the_result_in_the_sgf_is_the_one_that_gnu_go_counts(tmp_path):
    """Without the cleanup, nearly every game would end with dead stones on the board."""
    bots = [f"{name}=gtp:gnugo --never-resign" for name in "ab"]
    params = "a.level=0", "b.level=1"
    folder = play_locally(tmp_path / "results", [GO], bots, 2, params, move_time=30)
    games = arena("export", folder, "--format", "sgf").stdout.split("\n\n")[:-1]
    for stored, game in zip(stored_matches(folder), games, strict=True):
        (file := tmp_path / "game.sgf").write_text(game)
        commands = f"loadsgf {file}\nfinal_status_list dead\nfinal_score\n"
        scorer = ["/usr/games/gnugo", "--mode", "gtp", "--chinese-rules"]
        printed = subprocess.check_output(scorer, input=commands, text=True)
        _, dead, score = (response[1:].strip() for response in printed.strip().split("\n\n"))
        assert (dead, score[0]) == ("", "BW"[stored.outcome.ranks.index(1)])
        assert f"RE[{score}]" in game

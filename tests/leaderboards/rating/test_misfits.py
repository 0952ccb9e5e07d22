import csv
import json
import re

import pytest

from benchmarks.ratings_coverage import false_alarms
from benchmarks.ratings_simulation import DUEL, REPEATS, TEAMS
from leaderboards.output.tables import render
from leaderboards.rating.rate import rate


def series(winner, loser, wins, losses):
    return [f"{winner} > {loser}"] * wins + [f"{loser} > {winner}"] * losses


def circle(bots, wins, losses):
    pairs = zip(bots, [*bots[1:], bots[0]], strict=True)
    return [match for pair in pairs for match in series(*pair, wins, losses)]


@pytest.mark.parametrize(("wins", "losses"), [(10, 0), (35, 15)])
def test_rock_paper_scissors_is_named_as_a_circle(results, wins, losses):
    board = rate(results(*circle(["paper", "rock", "scissors"], wins, losses)))
    assert board.circles == [["paper", "rock", "scissors"]]
    assert board.notes == [
        "The ratings hide a circle: paper beats rock, rock beats scissors, scissors beats paper."
    ]
    for misfit in board.misfits:
        assert (misfit.score, misfit.predicted) == pytest.approx((wins / (wins + losses), 0.5))


def test_a_circle_of_four_is_found_among_other_bots(results):
    others = [match for bot in "abcd" for match in series(bot, "z", 40, 10)]
    assert rate(results(*circle("abcd", 45, 5), *others)).circles == [list("abcd")]


def test_a_circle_is_found_in_a_game_of_three_sides(results):
    matches = [f"{match} > z" for match in circle("abc", 60, 10)]
    assert rate(results(*matches)).circles == [list("abc")]


def test_a_pair_that_does_not_fit_is_named_when_there_is_no_circle(results):
    matches = [*series("a", "b", 900, 100), *series("b", "c", 900, 100), *series("a", "c", 60, 40)]
    board = rate(results(*matches))
    assert board.circles == []
    assert re.fullmatch(
        r"c scores 40% against a, although the ratings predict \d%.", board.notes[0]
    )


def test_matches_that_share_their_luck_are_not_counted_as_separate_evidence(results):
    matches = circle("abc", 100, 50)
    assert rate(results(*matches)).circles
    assert not rate(results(*matches, group_size=50)).misfits


def test_a_tiny_departure_is_not_reported_however_certain(results):
    assert not rate(results(*circle("abc", 2600, 2400))).misfits


def test_misfits_are_marked_in_every_form(results):
    boards = [rate(results(*circle("abc", 20, 0)))]
    text = render(boards, "table", detail=True)
    assert (text.count("*20-0-0"), text.count("*0-0-20"), text.count("* marks")) == (3, 3, 1)
    (board,) = json.loads(render(boards, "json"))
    assert board["circles"] == [["a", "b", "c"]]
    assert {"bot": "c", "opponent": "a", "score": 1, "predicted": 0.5} in board["misfits"]
    lines = csv.DictReader(render(boards, "csv", detail=True).splitlines())
    assert [line["predicted"] for line in lines] == ["0.5"] * 6


@pytest.mark.parametrize("shape", [DUEL, TEAMS, REPEATS], ids=lambda shape: shape.name)
def test_results_that_follow_the_model_are_seldom_flagged(shape):
    assert false_alarms(shape, groups=200, count=40) <= 0.05

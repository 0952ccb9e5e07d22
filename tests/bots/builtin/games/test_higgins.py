"""The built-in bots of `higgins` are ordered by strength."""

from statistics import fmean

import pytest

from benchmarks.stalling import RunawayRobbers, points
from bots.builtin.games.higgins import Town
from engine import Board
from engine.games.higgins import GAME
from tests.support.scripted import Scripted
from tests.support.strength import share


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "rival", "deals", "least"),
    [("greedy", "random", 40, 0.7), ("expert", "greedy", 150, 0.58), ("expert", "random", 40, 0.9)],
)
def test_each_bot_beats_those_below_it(bot, rival, deals, least):
    assert share("higgins", bot, rival, deals) > least


@pytest.mark.parametrize("seats", range(3, 7))
@pytest.mark.parametrize(("bot", "least"), [("greedy", 0.6), ("expert", 0.75)])
def test_they_beat_random_at_every_seat_count(bot, least, seats):
    """With draws, so that a random inspector gets no win just because the rounds run out."""
    assert share(f"higgins:seats={seats},no_draws=false", bot, "random", 20) > least


def test_robbers_who_run_away_get_nothing_unless_draws_are_allowed():
    assert fmean(points("higgins:no_draws=false", RunawayRobbers, 1, 8)) > 0.4
    assert fmean(points("higgins", RunawayRobbers, 1, 8)) == 0


def test_catch_odds_count_either_die_their_sum_and_who_is_in_the_way():
    town = Town(GAME.state(Board(GAME, 5), Scripted()).setup(0))
    # From the jail to house 1 is 5 dots along the top street, and 11 round the first block.
    # Of 36 throws, 16 show a 5 and two more are 4 + 1. Four add up to 11.
    assert town.risk(0, 5) == pytest.approx(18 / 36)
    assert town.risk(0, 5, blockers=[2]) == pytest.approx(4 / 36)
    assert town.risk(0, 5, blockers=[4]) == 0

"""The built-in bots of `abcs` are ordered by strength."""

from itertools import product
from random import Random

import pytest

from bots.builtin import find
from bots.builtin.games.abcs import best_crowds
from bots.simulate import Simulation, play
from tests.support.strength import share


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "rival", "least"),
    [("greedy", "random", 0.58), ("expert", "greedy", 0.66), ("expert", "random", 0.7)],
)
def test_each_bot_beats_those_below_it(bot, rival, least):
    assert share("abcs", bot, rival, 150) > least


@pytest.mark.parametrize(
    ("bot", "rival", "least"),
    [("greedy", "random", 0.45), ("expert", "greedy", 0.38), ("expert", "random", 0.55)],
)
def test_each_bot_wins_more_than_a_third_against_two_of_those_below_it(bot, rival, least):
    won, deals = 0, 100
    for seat, deal in product(range(3), range(deals)):
        bots = [find(bot if other == seat else rival, "abcs") for other in range(3)]
        ranks = play("abcs:seats=3", bots, deal).ranks
        won += (ranks[seat] == 1) / ranks.count(1)
    assert won / (3 * deals) > least


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_one_position_gets_many_different_plans(name):
    plans = set()
    for deal in range(10):
        turn = Simulation("abcs").reset(deal)
        bot = find(name, "abcs")()
        bot.seat = turn.seat
        bot.start()
        plans.add(tuple(sorted(bot.decide(turn))))
    assert len(plans) > 5


@pytest.mark.parametrize("figures", range(13))
def test_the_knapsack_finds_the_best_way_to_place_every_figure(figures):
    random = Random(figures)
    worths = [[random.uniform(-1, 1) for _ in range(4)] for _ in range(4)]
    ways = [crowds for crowds in product(range(4), repeat=4) if sum(crowds) == figures]
    best = max(ways, key=lambda crowds: sum(map(list.__getitem__, worths, crowds)))
    assert best_crowds(worths, figures) == best

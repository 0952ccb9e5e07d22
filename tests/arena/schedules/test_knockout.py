from collections import Counter
from random import Random

import pytest

from arena.config.bracket import Elimination
from arena.schedules.knockout import knockout_stages
from leaderboards.rating.bracket import BYE, Tie
from tests.support.brackets import favourite, seeds, won_by


def pairings(stages):
    return {
        stage.name: [(tie.first.number, tie.second.number) for tie in stage.ties if tie.number]
        for stage in stages
    }


def test_the_highest_seeds_get_the_byes_and_meet_last():
    stages = knockout_stages(seeds(6), Elimination.SINGLE, won_by(favourite))
    assert [tie.winner.number for tie in stages[0].ties if BYE in tie.contestants] == [1, 2]
    assert pairings(stages) == {
        "Quarter-finals": [(4, 5), (3, 6)],
        "Semi-finals": [(1, 4), (2, 3)],
        "Final": [(1, 2)],
    }


def test_double_elimination_pairs_bots_as_stored_brackets_expect():
    stages = knockout_stages(seeds(8), Elimination.DOUBLE, won_by(favourite))
    assert list(pairings(stages).items()) == [
        ("Winners' round 1", [(1, 8), (4, 5), (2, 7), (3, 6)]),
        ("Losers' round 1", [(8, 5), (7, 6)]),
        ("Winners' round 2", [(1, 4), (2, 3)]),
        ("Losers' round 2", [(3, 5), (4, 6)]),
        ("Losers' round 3", [(3, 4)]),
        ("Winners' final", [(1, 2)]),
        ("Losers' final", [(2, 3)]),
        ("Grand final", [(1, 2)]),
    ]


@pytest.mark.parametrize(
    ("elimination", "lives"), [(Elimination.SINGLE, 1), (Elimination.DOUBLE, 2)]
)
def test_every_bot_but_the_champion_plays_until_its_last_allowed_loss(elimination, lives):
    random = Random(1)
    for count in [*range(2, 35)] * 3:
        losses = Counter()
        stages = knockout_stages(seeds(count), elimination, won_by(random.choice))
        for stage in stages:
            ties = [tie for tie in stage.ties if tie.number]
            playing = [bot for tie in ties for bot in tie.contestants]
            assert len(set(playing)) == len(playing) > 0
            assert all(losses[bot] < lives for bot in playing)
            losses.update(bot for tie in ties for bot in tie.contestants if bot != tie.winner)
        left = [seed for seed in seeds(count) if losses[seed] < lives]
        assert left == [stages[-1].ties[0].winner]


def test_an_undecided_bracket_names_where_its_bots_will_come_from():
    stages = knockout_stages(seeds(3), Elimination.DOUBLE, lambda stage, *pair: Tie(*pair))
    assert [
        (stage.name, *(bot.name for bot in stage.ties[-1].contestants)) for stage in stages
    ] == [
        ("Winners' round 1", "bot2", "bot3"),
        ("Winners' final", "bot1", "Winner of tie 1"),
        ("Losers' final", "Loser of tie 2", "Loser of tie 1"),
        ("Grand final", "Winner of tie 2", "Winner of tie 3"),
        ("Second grand final, if needed", "Winner of tie 4", "Loser of tie 4"),
    ]

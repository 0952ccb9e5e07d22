from collections import Counter
from random import Random

from arena.schedules.swiss import swiss_stages
from tests.support.brackets import favourite, seeds, won_by


def numbers(stage):
    return [tuple(getattr(bot, "number", "bye") for bot in tie.contestants) for tie in stage.ties]


def test_the_top_half_of_equal_bots_meets_the_bottom_half_as_stored_brackets_expect():
    stages, table = swiss_stages(seeds(7), 3, won_by(favourite))
    assert list(map(numbers, stages)) == [
        [(1, 4), (2, 5), (3, 6), (7, "bye")],
        [(1, 3), (2, 7), (4, 5), (6, "bye")],
        [(1, 2), (3, 4), (6, 7), (5, "bye")],
    ]
    assert [(row.seed.number, row.points, row.buchholz) for row in table] == [
        (1, 3, 5),
        (3, 2, 6),
        (2, 2, 5),
        (6, 2, 3),
        (4, 1, 6),
        (7, 1, 4),
        (5, 1, 3),
    ]


def test_no_pair_or_bye_repeats_in_half_as_many_rounds_as_bots():
    random = Random(1)
    for count in [*range(2, 16)] * 20 + [40, 41]:
        result = won_by(lambda pair: random.choice([*pair, None]))
        stages, table = swiss_stages(seeds(count), count // 2, result)
        met = Counter(frozenset(tie.contestants) for stage in stages for tie in stage.ties)
        assert set(met.values()) == {1}
        assert sum(row.points for row in table) == len(met)
        for stage in stages:
            playing = [bot for tie in stage.ties for bot in tie.contestants]
            assert len(playing) == count + count % 2
            assert set(playing) >= set(seeds(count))


def test_bots_meet_again_when_there_are_more_rounds_than_opponents():
    stages, table = swiss_stages(seeds(2), 3, won_by(favourite))
    assert list(map(numbers, stages)) == [[(1, 2)]] * 3
    assert [row.points for row in table] == [3, 0]

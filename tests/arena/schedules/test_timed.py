"""A final with a limit is even while there is time, and then plays the least sure teams."""

from collections import Counter

import numpy as np
import pytest

from arena.config.settings import RunSettings
from arena.schedules.timed import Timed, even_round
from arena.store.settings import save_or_check_settings
from arena.store.writer import write
from benchmarks import ratings_finals
from benchmarks.ratings_adaptive import round_robin
from benchmarks.ratings_simulation import strengths
from engine.catalog import parse_board
from tests.support.reports import package, random_row

BOARD = parse_board("abcs")


def play(folder, bots, matches, fitting):
    """Plays until the time of `fitting` matches is used. Returns each bot's count after a round."""
    packages, counts = [package(f"bot{number}") for number in range(bots)], []
    field = [each.key for each in packages]
    with write(folder) as store:
        secret = save_or_check_settings(store, RunSettings(seed="timed"), [BOARD]).secret
        store.register_versions(packages, None)
        schedule = Timed(BOARD, field, matches, lambda: store.count_all() / fitting)
        groups = schedule.opening(store)
        while groups and store.count_all() < fitting:
            for lineup, counters in [deals for block in groups.blocks for deals in block.deals]:
                rows = [
                    random_row(BOARD, lineup, lineup.deal(secret, counter), counter, rotation)
                    for counter in counters
                    for rotation in range(lineup.rotations)
                ]
                store.add_matches([lineup], rows, [])
            counts.append(sorted(store.count_matches_of(field).values()))
            groups = schedule.next_groups(store)
    return counts


@pytest.mark.parametrize(("bots", "size"), [(2, 2), (7, 2), (7, 3), (20, 6)])
def test_a_circle_gives_every_bot_as_many_groups(bots, size):
    seats = Counter()
    for lineup, groups in even_round(list(map(str, range(bots))), size, 3 * bots, 0).items():
        seats.update(lineup * groups)
    assert list(seats.values()) == [3 * size] * bots


def test_with_time_enough_it_is_the_round_robin(tmp_path):
    counts = play(tmp_path, 4, 180, fitting=10_000)
    assert counts[-1] == [90] * 4


def test_an_interrupted_final_goes_on_to_the_same_total(tmp_path):
    assert sum(play(tmp_path, 4, 180, fitting=60)[-1]) < 360
    assert play(tmp_path, 4, 180, fitting=10_000)[-1] == [90] * 4


def test_a_field_with_too_many_line_ups_to_list_begins_evenly(tmp_path):
    assert play(tmp_path, 12, 10_000, fitting=1) == [[20] * 12]


def test_when_time_is_short_a_third_of_it_is_even_and_the_rest_is_not(tmp_path):
    counts = play(tmp_path, 5, 10_000, fitting=300)
    even = next(each for each in counts if sum(each) / 2 >= 100)
    assert even[-1] - even[0] <= 4
    assert counts[-1][-1] - counts[-1][0] > 4
    assert 300 <= sum(counts[-1]) / 2 < 340


@pytest.mark.slow
def test_playing_the_least_sure_teams_makes_the_points_more_accurate():
    errors = Counter()
    for seed in range(25):
        rng = np.random.default_rng(seed)
        elo = strengths(rng, ratings_finals.TEAMS, sd=200)
        for schedule in (round_robin, ratings_finals.timed):
            errors[schedule] += np.abs(ratings_finals.errors(schedule(rng, elo, 9), elo)).mean()
    assert errors[ratings_finals.timed] < 0.9 * errors[round_robin]

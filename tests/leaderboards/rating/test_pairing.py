import math
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from benchmarks.ratings_adaptive import adaptive, misordered, round_robin
from benchmarks.ratings_simulation import strengths
from leaderboards.rating.pairing import next_round, widest_margin
from leaderboards.rating.rate import rate

FIELD = [f"bot{n}" for n in range(13)]


def series(one, other, wins, losses):
    return [f"{one} > {other}"] * wins + [f"{other} > {one}"] * losses


@pytest.mark.parametrize("size", [2, 3, 6])
def test_the_first_round_joins_the_whole_field_with_the_fewest_groups(results, size):
    groups = math.ceil(12 / (size - 1))
    chosen = next_round(None, FIELD, size, groups, "seed")
    assert sum(chosen.values()) == groups
    assert all(len(set(lineup)) == size for lineup in chosen)
    board = rate(results(*(" > ".join(lineup) for lineup in chosen)))
    assert [row.pool for row in board.rows] == [1] * 13


def test_a_round_has_few_line_ups_with_several_groups_each():
    chosen = next_round(None, FIELD, 3, 101, 0, groups_each=10)
    assert sum(chosen.values()) == 101
    assert min(chosen.values()) >= 10


def test_a_field_smaller_than_the_line_up_fills_it_evenly():
    ((lineup, groups),) = next_round(None, ["a", "b"], 5, 7, 0).items()
    assert (sorted(Counter(lineup).values()), groups) == ([2, 3], 7)


def test_pools_and_newcomers_are_joined_and_only_the_field_plays(results):
    played = [*series("a", "b", 5, 5), *series("c", "d", 5, 5), *series("a", "gone", 5, 5)]
    chosen = next_round(rate(results(*played)), [*"abcd", "new"], 2, 2, 0)
    board = rate(results(*played, *(" > ".join(lineup) for lineup in chosen)))
    assert [row.pool for row in board.rows] == [1] * 6
    assert not any("gone" in lineup for lineup in chosen)


def test_groups_go_to_the_pair_whose_order_is_in_doubt(results):
    played = series("a", "b", 80, 20) + series("b", "c", 51, 49) + series("c", "d", 80, 20)
    chosen = next_round(rate(results(*played)), list("abcd"), 2, 40, 0)
    assert [set(lineup) for lineup in chosen] == [{"b", "c"}]


def test_a_wanted_precision_sends_groups_to_the_widest_interval_instead(results):
    played = series("a", "b", 500, 500) + series("b", "c", 24, 6)
    chosen = next_round(rate(results(*played)), list("abc"), 2, 20, 0, precision=20)
    assert all("c" in lineup for lineup in chosen)


def test_rounding_errors_and_the_order_of_the_field_change_nothing(results):
    board = rate(results(*(f"{a} = {b}" for a, b in combinations(FIELD, 2))))
    chosen = next_round(board, FIELD, 3, 60, 1)
    rng = np.random.default_rng(0)
    for _ in range(5):
        noisy = replace(
            board,
            rows=[replace(row, elo=row.elo + rng.normal(0, 1e-10)) for row in board.rows],
            covariance=board.covariance * rng.normal(1, 1e-13, board.covariance.shape),
        )
        assert list(next_round(noisy, FIELD[::-1], 3, 60, 1).items()) == list(chosen.items())
    assert next_round(board, FIELD, 3, 60, 2) != chosen


def test_the_top_is_ordered_better_than_by_a_round_robin_of_the_same_length():
    ours = theirs = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        elo = strengths(rng, 40, sd=200)
        ours += misordered(adaptive(rng, elo, 1560, rounds=6), elo)
        theirs += misordered(round_robin(rng, elo, 2), elo)
    assert ours < 0.8 * theirs


def test_a_zero_score_does_not_put_a_precision_out_of_reach(results):
    close = series("a", "b", 600, 400)
    alone = rate(results(*close))
    assert widest_margin(alone) == pytest.approx(alone.rows[0].high - alone.rows[0].elo)
    with_zero = rate(results(*close, *series("b", "c", 100, 0)))
    assert widest_margin(with_zero) == pytest.approx(widest_margin(alone), rel=0.02)


@pytest.mark.parametrize("played", [[], ["a > b"], ["a = b", "c = d"] * 500])
def test_no_precision_is_claimed_for_too_little_or_for_pools_apart(results, played):
    assert widest_margin(rate(results(*played))) > 100

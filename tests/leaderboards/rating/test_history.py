import numpy as np
import pytest

from leaderboards.rating.history import elo_histories, score_histories
from leaderboards.rating.rate import rate


def history_of_a(table, times):
    board = rate(table)
    rows = sorted(board.rows, key=lambda row: row.bot)
    lines = elo_histories(table, times, {0: np.arange(len(times))}, rows, board.advantages)
    return dict(lines).get(0), *rows


def test_a_line_follows_the_matches_so_far_and_ends_at_the_leaderboard(results):
    matches = ["a > b", "a > b", "a > b", "b > a"] * 50 + ["b > a", "b > a", "b > a", "a > b"] * 50
    (early, late), a, b = history_of_a(results(*matches), np.repeat([10.0, 20.0], 200))
    assert early.time == 10
    assert early.value - b.elo == pytest.approx(400 * np.log10(3), abs=5)
    assert early.margin > late.margin
    assert late == pytest.approx((20, a.elo, a.margin))


def test_a_spell_in_the_better_role_does_not_raise_the_line(results):
    first, second = ["a:x > b:y"] * 9 + ["b:y > a:x"], ["b:x > a:y"] * 9 + ["a:y > b:x"]
    (early, late), *_ = history_of_a(results(*first * 9, *second * 9), np.repeat([1.0, 2.0], 90))
    assert early.value == pytest.approx(late.value, abs=5)


def test_matches_with_no_time_count_but_get_no_point(results):
    table = results(*["a > b", "b > a"] * 20)
    assert history_of_a(table, np.zeros(40))[0] is None
    assert [point.time for point in history_of_a(table, np.repeat([0, 5.0], 20))[0]] == [5]


def test_a_line_of_scores_is_the_mean_of_the_bots_own_seats_so_far():
    scores, players = np.repeat([[9.0, 2], [4, 9]], 10, axis=0), np.repeat([[1, 0], [0, 1]], 10, 0)
    lines = dict(score_histories(scores, players, np.repeat([1.0, 2], 10), {0: np.arange(20)}))
    assert [point[:2] for point in lines[0]] == [(1, 2), (2, 3)]

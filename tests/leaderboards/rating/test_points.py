from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest

from leaderboards.rating.points import (
    BaselineResult,
    Comparison,
    rank_ranges,
    shared_ranks,
    strengths_for_ranks,
)
from leaderboards.rating.rate import rate
from leaderboards.rating.results import RatedBot
from leaderboards.rating.scale import expected_score


def duel(one, other, wins, losses):
    return [f"{one} > {other}"] * wins + [f"{other} > {one}"] * losses


def expected_ranks(board, names):
    return Comparison(board, names).expected_ranks()


def ranges(board, names):
    ranks = expected_ranks(board, names)
    comparison = Comparison(board, ranks)
    drawn = zip(
        comparison.names, comparison.possible_ranks(np.random.default_rng(0)).T, strict=True
    )
    luck = {name: ranks[name] - column for name, column in drawn}
    return rank_ranges({name: -ranks[name] for name in ranks}, luck)


def test_an_expected_rank_follows_the_chance_that_the_leaderboard_shows(results):
    board = rate(results(*duel("a", "b", 52, 48)))
    chance = board.rows[0].stronger_than_next
    assert chance == pytest.approx(NormalDist().cdf(0.4), abs=0.01)
    assert expected_ranks(board, "ab") == pytest.approx({"a": 2 - chance, "b": 1 + chance})


def test_a_clear_order_gives_whole_ranks_and_a_close_pair_shares_a_range(results):
    matches = duel("a", "b", 160, 40) + duel("b", "c", 102, 98) + duel("c", "d", 160, 40)
    board = rate(results(*matches))
    ranks = expected_ranks(board, "abcd")
    assert (ranks["a"], ranks["d"], ranks["b"] + ranks["c"]) == pytest.approx((1, 4, 5), abs=1e-3)
    assert ranges(board, "abcd") == {"a": (1, 1), "b": (2, 3), "c": (2, 3), "d": (4, 4)}


def test_a_bot_that_is_not_compared_takes_no_rank(results):
    board = rate(results(*duel("a", "b", 160, 40), *duel("b", "c", 160, 40)))
    assert expected_ranks(board, "bc") == pytest.approx({"b": 1, "c": 2})
    assert expected_ranks(board, "z") == {}


def test_bots_of_one_version_are_exactly_equal_however_lucky_one_was(results):
    players = [RatedBot("a", "v1"), RatedBot("b", "v1"), RatedBot("c", "v2")]
    matches = duel("a@v1", "c@v2", 75, 25) + duel("b@v1", "c@v2", 50, 50)
    board = rate(results(*matches, players=players))
    ranks, comparison = expected_ranks(board, "abc"), Comparison(board, "abc")
    assert ranks["a"] == ranks["b"] == pytest.approx(1.5, abs=0.01)
    assert ranges(board, "abc") == {"a": (1, 2), "b": (1, 2), "c": (3, 3)}
    assert comparison.beats("a", "c") is comparison.beats("b", "c") is BaselineResult.YES
    assert comparison.beats("a", "b") is BaselineResult.UNCLEAR


@pytest.mark.parametrize(
    ("wins", "losses", "verdict"),
    [
        (62, 38, "yes"),
        (58, 42, "not yet clear"),
        (38, 62, "no"),
        (3, 0, "not yet clear"),
        (20, 0, "yes"),
    ],
)
def test_a_baseline_is_beaten_only_beyond_doubt(results, wins, losses, verdict):
    assert Comparison(rate(results(*duel("a", "b", wins, losses))), "ab").beats("a", "b") == verdict


def test_bots_that_never_met_are_not_told_apart(results):
    board = rate(results(*duel("a", "b", 90, 10), *duel("c", "d", 90, 10)))
    assert Comparison(board, "ad").beats("a", "d") is BaselineResult.UNCLEAR
    assert expected_ranks(board, "ad") == {"a": 1.5, "d": 1.5}


def test_ranges_hold_the_true_ranks_and_expected_ranks_are_nearer_to_them(results):
    random, names = np.random.default_rng(1), "abcdefghijkl"
    covered, plain, expected = [], [], []
    for _ in range(20):
        elo = dict(zip(names, np.sort(random.normal(0, 60, len(names)))[::-1], strict=True))
        matches = []
        for one, other in combinations(names, 2):
            wins = random.binomial(10, expected_score(elo[one] - elo[other]))
            matches += duel(one, other, wins, 10 - wins)
        board = rate(results(*matches))
        ranks, limits = expected_ranks(board, names), ranges(board, names)
        for row in board.rows:
            true = names.index(row.bot) + 1
            covered.append(limits[row.bot][0] <= true <= limits[row.bot][1])
            plain.append((row.rank - true) ** 2)
            expected.append((ranks[row.bot] - true) ** 2)
    assert np.mean(covered) >= 0.95
    assert np.mean(expected) < np.mean(plain)


def test_equal_values_share_the_better_rank():
    assert shared_ranks({"a": 1, "b": 3, "c": 3 + 1e-9}) == {"a": 3, "b": 1, "c": 1}


def test_a_provisional_bot_comes_last_and_takes_nothing_from_the_others(results):
    board = rate(results(*duel("a", "b", 60, 40), *duel("b", "c", 60, 40), "lucky > a"))
    everyone = Comparison(board, ["a", "b", "c", "lucky"])
    assert everyone.expected_ranks() == pytest.approx(
        {**expected_ranks(board, list("abc")), "lucky": 4}
    )
    assert set(everyone.possible_ranks(np.random.default_rng(0))[:, 3]) == {4}
    assert shared_ranks(strengths_for_ranks(board)) == {"a": 1, "b": 2, "c": 3, "lucky": 4}
    assert everyone.beats("lucky", "c") is everyone.beats("c", "lucky") is BaselineResult.UNCLEAR

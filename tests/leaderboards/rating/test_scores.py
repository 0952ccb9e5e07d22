import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.score_coverage import SCORED_GAMES, ScoredGame, coverage, simulate
from leaderboards.output.tables import render
from leaderboards.rating.pairing import next_round, widest_margin
from leaderboards.rating.rate import rate
from leaderboards.rating.results import BoardResults, RatedBot


def scored(*matches, by_score=True):
    """Each match is a list of (bot, score). A seat's number is its role."""
    seats = [
        (number, seat, bot, score)
        for number, match in enumerate(matches)
        for seat, (bot, score) in enumerate(match)
    ]
    match, seat, bot, score = map(np.array, zip(*seats, strict=True))
    names, player = np.unique(bot, return_inverse=True)
    return BoardResults(
        "board",
        [RatedBot(str(name)) for name in names],
        [f"seat {number}" for number in range(seat.max() + 1)],
        match=match,
        group=match,
        player=player,
        role=seat,
        side=seat,
        rank=np.unique(-score, return_inverse=True)[1],
        fault=match < 0,
        score=score.astype(float),
        by_score=by_score,
    )


def scores(results):
    return {row.bot: row.score for row in rate(results).rows}


def heads_up(one, other, gain):
    return [[(one, gain), (other, -gain)], [(other, -gain), (one, gain)]]


POKER = (heads_up("tight", "loose", -1) * 2 + heads_up("tight", "loose", 5)) * 50


def test_the_bot_that_wins_the_chips_ranks_above_the_one_that_wins_the_hands():
    (board,) = json.loads(render([rate(scored(*POKER))], "json", detail=True))
    tight, loose = board["rows"]
    assert (board["measure"], tight["bot"], tight["rank"], tight["tier"]) == (
        "score",
        "tight",
        1,
        1,
    )
    assert 0 < tight["score_low"] < tight["score"] == 1 < tight["score_high"]
    assert (tight["score_against"], tight["role_scores"]["seat 0"]) == ({"loose": 1}, 1)
    assert tight["elo"] < loose["elo"]
    assert loose["tier"] == 2


def test_the_table_shows_the_measure_that_ranks_first_and_the_other_beside_it():
    by_score, by_wins = (
        " ".join(render([rate(scored(*POKER, by_score=flag))], "table").split())
        for flag in (True, False)
    )
    assert "Bot Score 95% P(>next) Elo Matches" in by_score
    assert "1 tight 1.00 ±0.32 >99% 1440 ±" in by_score
    assert "Bot Elo 95% P(>next) Mean score Matches" in by_wins
    assert ">99% -1.00 300" in by_wins


@pytest.mark.parametrize(
    "lineups",
    [
        ["ab", "ba"],
        list(permutations("abcd", 2)),
        list(permutations("abcd", 3)),
        ["aab", "aba", "baa", "bba", "bab", "abb"],
    ],
)
def test_in_a_round_robin_the_score_is_the_plain_mean(lineups):
    rng = np.random.default_rng(0)
    matches = [[(bot, 100 + rng.normal()) for bot in lineup] for lineup in lineups * 3]
    for row in rate(scored(*matches)).rows:
        assert row.score == pytest.approx(row.mean_score, abs=1e-9)


def test_easy_opponents_and_the_better_role_do_not_raise_a_score():
    skill, harm = {"a": 3, "b": 2, "c": 0}, {"a": 2, "b": 0, "c": -4}

    def match(first, second):
        return [(first, skill[first] - harm[second] + 5), (second, skill[second] - harm[first])]

    fair = [match(*pair) for pair in permutations("abc", 2)]
    lopsided = scored(*fair, *[match("b", "c")] * 30)
    assert max(rate(lopsided).rows, key=lambda row: row.mean_score).bot == "b"
    assert scores(lopsided) == pytest.approx({"a": 7.5, "b": 5.5, "c": 1.5})


def test_uneven_pairing_still_gives_the_round_robin_mean_when_a_bot_exploits_one_opponent():
    played = [("safe", "wild", 1, 2500), ("safe", "weak", 1, 400), ("wild", "weak", 4, 800)]
    matches = [match for *pairing, times in played for match in heads_up(*pairing) * times]
    assert scores(scored(*matches)) == pytest.approx(
        {"wild": 1.5, "safe": 1, "weak": -2.5}, abs=0.05
    )


def test_a_gauntlet_of_a_zero_sum_game_compares_bots_that_never_met():
    matches = heads_up("new", "weak", 3) + heads_up("new", "strong", -1)
    board = rate(scored(*matches * 50))
    assert {row.bot: row.score for row in board.rows} == pytest.approx(
        {"strong": 2.5, "new": 1, "weak": -3.5}
    )
    assert all(0 < row.rating.margin < 0.1 for row in board.rows)


def test_each_pool_is_measured_against_itself_and_a_lone_bot_is_unrated():
    matches = heads_up("a", "b", 1) + heads_up("c", "d", 4) + heads_up("e", "e", 9)
    assert scores(scored(*matches)) == pytest.approx({"a": 1, "b": -1, "c": 4, "d": -4, "e": None})


def test_a_board_where_every_score_is_the_same_has_one_tier():
    board = rate(scored(*heads_up("a", "b", 0) * 5))
    assert [(row.score, row.tier) for row in board.rows] == [(0, 1), (0, 1)]
    assert "1 a 0.00 ±0.00" in " ".join(render([board], "table").split())


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.sampled_from(list(SCORED_GAMES.values())), st.integers(0, 10**6))
def test_getting_the_lowest_score_for_a_fault_never_raises_a_bot(shape, seed):
    rng = np.random.default_rng(seed)
    results, _ = simulate(shape, 30, rng)
    seat = rng.choice(np.flatnonzero(results.score > results.score.min()))
    score = results.score.copy()
    score[seat] = score.min()
    bot = results.players[results.player[seat]].name
    assert scores(replace(results, score=score))[bot] < scores(results)[bot]


def test_repeats_within_a_group_do_not_narrow_the_intervals():
    once, thrice = (
        rate(simulate(ScoredGame(repeats=repeats), 60, np.random.default_rng(1))[0]).rows
        for repeats in (1, 3)
    )
    margins = [sum(row.rating.margin for row in rows) for rows in (once, thrice)]
    assert margins[1] == pytest.approx(margins[0], rel=0.02)


def test_a_lineup_that_only_repeats_one_group_keeps_the_interval_of_one_group():
    once, often = (scored(*heads_up("a", "b", 1) * times) for times in (1, 50))
    once = replace(once, group=once.group * 0)
    often = replace(often, group=often.group * 0, weight=np.full(len(often.group), 1 / 50))
    assert rate(often).rows[0].rating == pytest.approx(rate(once).rows[0].rating)


@pytest.mark.parametrize("shape", ["rare large pots", "four seats, general-sum"])
def test_the_intervals_hold_the_truth_93_to_97_times_in_a_hundred(shape):
    of_scores, of_gaps = coverage(SCORED_GAMES[shape], 60, tournaments=120)
    assert 0.93 <= of_scores <= 0.97
    assert 0.93 <= of_gaps <= 0.97


@pytest.mark.parametrize("unit", [0.001, 1000])
def test_pairing_goes_where_the_scores_are_close_whatever_their_unit(unit):
    # The wins are even between b and c, and the scores are even between a and b.
    gains = {"ab": [1, 1, 1, 1, -4], "bc": [9, -1], "ac": [7, 7, 7, -5]}
    matches = [
        match for pair in gains for gain in gains[pair] for match in heads_up(*pair, gain * unit)
    ]
    board, by_wins = (rate(scored(*matches * 20, by_score=flag)) for flag in (True, False))
    assert [set(pair) for pair in next_round(board, "abc", 2, 4, seed=0)] == [{"a", "b"}]
    assert [set(pair) for pair in next_round(by_wins, "abc", 2, 4, seed=0)] == [{"b", "c"}]
    assert 10 < widest_margin(board) < 100

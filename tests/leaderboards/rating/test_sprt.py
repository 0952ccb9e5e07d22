import math

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.ratings_sequential import SCORES, duels
from leaderboards.rating.scale import ELO, Bound, expected_score
from leaderboards.rating.sprt import SPRT, ScoreSPRT, Verdict


def fed(counts, elo0=0, elo1=20):
    test = SPRT(elo0, elo1)
    for index, count in enumerate(counts):
        test.add(index / (len(counts) - 1), count)
    return test


@pytest.mark.parametrize(
    ("counts", "elo0", "elo1", "llr"),
    [
        ([223, 9863, 21279, 10037, 246], 0.5, 2.5, -3.074126),
        ([10789, 19328, 33806, 19402, 10543], -3, 1, 2.131068),
        ([5, 10, 40, 20, 15], 0, 20, 2.359886),
        ([0, 0, 0, 0, 10], 0, 20, 0.559195),
    ],
)
def test_the_ratio_is_the_one_that_fishtest_computes(counts, elo0, elo1, llr):
    assert fed(counts, elo0, elo1).llr == pytest.approx(llr, abs=1e-6)


@pytest.mark.parametrize(("score", "verdict"), [(0.5, Verdict.ELO0), (2 / 3, Verdict.ELO1)])
def test_the_first_bound_reached_is_the_verdict_for_good(score, verdict):
    test = SPRT(0, 20)
    while not test.add(score):
        assert test.bounds[0] < test.llr < test.bounds[1]
    assert test.bounds == pytest.approx((-2.944, 2.944), abs=0.001)
    assert test.groups < 60
    assert test.add(verdict is Verdict.ELO0, 1000) is verdict


def test_the_interval_is_the_usual_one_on_plenty_of_data():
    estimate = fed([2500, 5000, 2500]).estimate()
    margin = 1.96 * math.sqrt(1 / 8 / 10_000) * 4 * ELO
    assert (estimate.low, estimate.value, estimate.high) == pytest.approx(
        (-margin, 0, margin), abs=0.01
    )


def test_the_interval_has_a_width_when_all_groups_score_alike():
    even, perfect = fed([0, 20, 0]).estimate(), fed([0, 0, 10]).estimate()
    assert even.low < -20 < 20 < even.high
    assert (even.bound, perfect.bound) == (None, Bound.LOWER)
    assert 0 < perfect.low < 400


@pytest.mark.parametrize("counts", [[1, 0], [0, 1], [0, 1_000_000], [1_000_000, 0], [1, 1_000_000]])
def test_extreme_scores_and_hypotheses_give_finite_numbers(counts):
    test = fed(counts, -2000, 2000)
    estimate = test.estimate()
    assert math.isfinite(test.llr)
    assert -math.inf < estimate.low < estimate.value < estimate.high < math.inf


def test_nonsense_is_refused():
    with pytest.raises(ValueError, match="less than"):
        SPRT(5, 5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        SPRT(0, 5).add(math.nan)


def test_simulated_duels_mostly_end_in_the_true_hypothesis():
    weights = SCORES["the deal decides 90%"]
    assert duels(weights, 0, 40)[0] <= 0.125
    assert duels(weights, 20, 40)[0] >= 0.875


def test_on_scores_of_two_values_the_test_by_score_is_the_test_by_wins():
    by_wins, by_score = SPRT(0, 20), ScoreSPRT(0, 20, lowest_possible=1000)
    for won in np.random.default_rng(0).random((100, 2)) < 0.6:
        by_wins.add_group(won * 1.0, ~won * 1.0)
        by_score.add_group(1000 + 5 * won, 1000 + 5 * ~won)
    assert by_score.llr == pytest.approx(by_wins.llr, rel=1e-3)
    assert by_score.estimate().value == pytest.approx(
        5 * math.tanh(by_wins.estimate().value / ELO / 2), rel=1e-3
    )


@pytest.mark.parametrize("scores", [([0, 0], [0, 0]), ([2, -2], [2, -2])])
def test_a_bot_that_always_scores_like_its_opponent_is_soon_found_to_be_no_better(scores):
    test = ScoreSPRT(0, 20, lowest_possible=min(scores[0]))
    while not test.add_group(*scores):
        assert test.groups < 100
    assert test.verdict is Verdict.ELO0
    assert test.estimate().low < 0 < test.estimate().high


def test_a_run_of_small_gains_proves_less_in_a_game_that_has_large_losses():
    def groups_needed(lowest):
        test = ScoreSPRT(0, 50, lowest)
        while not test.add_group([1, 1], [-1, -1]):
            pass
        assert test.verdict is Verdict.ELO1
        return test.groups

    # A bot that loses 19 once in 20 matches is no better, yet it often starts with a winning run.
    chance_of_run = {lowest: 0.95 ** (2 * groups_needed(lowest)) for lowest in (-1, -19)}
    assert chance_of_run[-19] < 0.05 < chance_of_run[-1]
    assert groups_needed(-1e9) == groups_needed(-29)


def test_a_large_loss_counts_once_although_it_also_raises_the_standard_deviation():
    groups, counts = np.array([[1.1, 1.1], [1.1, -18.9], [-18.9, -18.9]]), np.array([361, 38, 1])

    def likeliest(elo):
        """Searches all the chances of the three groups whose lead is `elo` in their own scale."""

        def misfit(chances):
            lead, sd = 2 * chances @ groups.mean(1), math.sqrt(chances @ (groups**2).mean(1))
            return [chances.sum() - 1, 0.5 + lead / (4 * sd) - expected_score(elo)]

        return -minimize(
            lambda logs: -counts @ logs,
            np.log(counts / counts.sum()),
            constraints={"type": "eq", "fun": lambda logs: misfit(np.exp(logs))},
        ).fun

    test = ScoreSPRT(0, 30, lowest_possible=-18.9)
    for new in np.random.default_rng(0).permutation(np.repeat(groups, counts, axis=0)):
        test.add_group(new, -new)
    assert test.llr == pytest.approx(likeliest(30) - likeliest(0), rel=0.1)


@pytest.mark.parametrize("elo", [5, 50, 100, 200, 400, 2000])
@pytest.mark.parametrize("ties", [0, 2, 10, 40, 200])
def test_ties_and_one_loss_speak_against_a_bot_however_wide_the_hypotheses(elo, ties):
    worse, better = ScoreSPRT(-elo, elo, 0), ScoreSPRT(-elo, elo, 0)
    for new, old in [([0], [0])] * ties + [([0], [1])]:
        worse.add_group(new, old)
        better.add_group(old, new)
    assert worse.llr < 0 < better.llr


def test_a_run_of_small_losses_does_not_fail_a_bot_that_may_yet_win_a_large_pot():
    # A bot that is 50 Elo better by winning 20 once in 20 matches starts like this one time in 5.
    test = ScoreSPRT(0, 50, lowest_possible=-20)
    for _ in range(16):
        test.add_group([-0.37, -0.37], [0.37, 0.37])
    assert test.verdict is None

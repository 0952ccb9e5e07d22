import math
import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, permutations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.ratings_coverage import coverage
from benchmarks.ratings_simulation import DUEL, RACE, REPEATS, SHAPES, TEAMS, TIES, ratings
from leaderboards.rating import choices
from leaderboards.rating.rate import rate

ELO = 400 / math.log(10)


def by_the_book(results, prior_sd):
    """The model spelled out match by match, and maximised by a general optimiser."""
    matches = defaultdict(list)
    for match, *seat in zip(
        results.match, results.player, results.role, results.side, results.rank, strict=True
    ):
        matches[match].append(seat)
    bots = len(results.players)
    terms, sides_of = {}, []
    for seats in matches.values():
        dealt = Counter(role for _, role, _, _ in seats)
        sides = defaultdict(list)
        for bot, role, side_id, rank in seats:
            sides[rank, side_id].append(
                (bot, terms.setdefault((role, dealt[role]), bots + len(terms)))
            )
        sides_of.append(sides)

    def cost(x):
        total = sum(x**2) * (ELO / prior_sd) ** 2 / 2
        for sides in sides_of:
            strength = {key: sum(x[b] + x[t] for b, t in s) / len(s) for key, s in sides.items()}
            ranks = sorted({rank for rank, _ in sides})
            for rank in ranks[:-1] or ranks:
                tied = [value for (r, _), value in strength.items() if r == rank]
                below = sum(math.exp(value) for (r, _), value in strength.items() if r > rank)
                for order in permutations(tied):
                    for place, value in enumerate(order):
                        left = below + sum(map(math.exp, order[place:]))
                        total += (math.log(left) - value) / math.factorial(len(tied))
        return total

    elo = ELO * minimize(cost, np.zeros(bots + len(terms))).x[:bots]
    return 1500 + elo - elo.mean()


def elo_by_name(board):
    return [row.elo for row in sorted(board.rows, key=lambda row: row.bot)]


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_the_maximum_of_the_model_with_ties_teams_roles_and_copies(results, seed):
    rng = np.random.default_rng(seed)

    def match():
        seats = [f"{rng.integers(5)}:{rng.choice(['x', 'y'])}" for _ in range(rng.integers(2, 6))]
        return seats[0] + "".join(rng.choice(list(">=+")) + seat for seat in seats[1:])

    table = results(*(match() for _ in range(30)))
    found = ratings(rate(table, prior_sd=300))[:, 0]
    assert found == pytest.approx(by_the_book(table, 300), abs=0.01)


@pytest.mark.parametrize(
    ("match", "rated_as"),
    [
        ("a+b > c+d > e!", "a+b > c+d+e, a+b > e, c+d > e"),
        ("a > b = c > d! = e!", "a > b+d+e, a > c+d+e, a > d+e, b > d+e, c > d+e"),
        ("a > b > c > e!", "a > b+e, a > c+e, b > c+e, a > e, b > e, c > e"),
        ("a+b > e!", "a+b > a+b+e, a+b > e"),
        ("a+b = c+d > e!", "a+b > c+d+e, c+d > a+b+e, a+b > e, c+d > e"),
        ("a > b > d = e!", "a > b > d = e"),
        ("a > b > d+e!", "a > b > d+e"),
        ("a > b > e! > d", "a > b > e > d"),
        ("a! = e!", "a = e"),
    ],
)
def test_a_forfeit_in_a_team_game_loses_with_each_side_in_turn(results, match, rated_as):
    others = "a+e > b+c", "d > a = b", "c = d"
    found = elo_by_name(rate(results(match, *others), prior_sd=300))
    expected = by_the_book(results(*rated_as.split(","), *others), 300)
    assert found == pytest.approx(expected, abs=0.01)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(st.sampled_from([0, 3, 6]), min_size=6, max_size=6),
    st.text("+>=", min_size=2, max_size=5),
    st.integers(0, 5),
)
@example([0, 6, 6, 0, 0, 0], "++=+", 0).via("the favourites draw")
@example([0, 0, 6, 0, 0, 0], ">+>", 1).via("the favourites come second of three")
def test_a_fault_never_costs_less_than_playing_on(results, levels, signs, seat):
    def elo(match):
        """Many matches against z put the bots up to 1200 Elo apart."""
        games = [(f"{bot} > z", f"z > {bot}") for bot in "abcdef"]
        table = results(match, "a+b = a+b", *chain(*games))
        wins = [(30 * 10 ** (level / 2), 1000) for level in levels]
        table = replace(table, weight=np.array([1, 1, *chain(*wins)])[table.match])
        return {row.bot: row.elo for row in rate(table, anchor=("z", 0)).rows}[quitter]

    played = "a" + "".join(sign + bot for sign, bot in zip(signs, "bcdef", strict=False))
    quitter = "abcdef"[seat % (len(signs) + 1)]
    # The quitter goes, together with the closest of the two signs beside it.
    others = re.sub(rf"[+>=]?{quitter}[+>=]?", lambda it: max(it[0].split(quitter)), played)
    assert elo(f"{others.strip('+>=')} > {quitter}!") < elo(played)


def test_where_no_bots_share_a_side_a_forfeit_is_only_a_last_place(results):
    table = results("a+a > b > c!", "c > a > b+b!", "b > c > a")
    found = elo_by_name(rate(table, prior_sd=300))
    assert found == pytest.approx(by_the_book(table, 300), abs=0.01)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=2, max_size=10), st.sampled_from([1, 20]))
def test_among_level_bots_one_more_result_never_rates_a_side_below_one_it_beat(
    results, ranks, draws
):
    bots = [str(bot) for bot in range(len(ranks))]
    levels = [[bot for bot in bots if ranks[int(bot)] == rank] for rank in sorted(set(ranks))]
    match = ">".join(map("=".join, levels))
    elo = elo_by_name(rate(results(*["=".join(bots)] * draws, match)))
    for one, other in permutations(range(len(ranks)), 2):
        assert ranks[one] >= ranks[other] or elo[one] > elo[other]


def test_tied_winners_are_rated_above_the_side_that_they_beat(results):
    rows = rate(results(*["a = b = c > d > e > f"] * 20, "a = b = c = d = e = f")).rows
    assert [row.bot for row in rows] == list("abcdef")
    assert rows[0].elo == pytest.approx(rows[2].elo)


def test_the_approximation_for_a_wide_tie_is_close_to_the_exact_mean(results, monkeypatch):
    table = results(
        *["a = b = c = d = e > f > g", "a > b > c > d > e > f > g"] * 5, "g>f>e>d>c>b>a"
    )
    exact = elo_by_name(rate(table))
    monkeypatch.setattr(choices, "MAX_EXACT_TIE", 4)
    approximate = elo_by_name(rate(table))
    assert approximate != pytest.approx(exact, abs=0.01)
    assert approximate == pytest.approx(exact, abs=0.05 * (max(exact) - min(exact)))


def test_odds_of_ten_to_one_are_400_elo(results):
    first, second = rate(results(*["a > b"] * 10, "b > a"), prior_sd=1e6).rows
    assert (first.elo, second.elo) == pytest.approx((1700, 1300), abs=0.001)


def test_independent_matches_get_the_textbook_interval(results):
    first, _ = rate(results(*["a > b"] * 600, *["b > a"] * 400)).rows
    gap_sd = ELO / math.sqrt(1000 * 0.6 * 0.4)
    assert first.high - first.elo == pytest.approx(1.96 * gap_sd / 2, rel=0.005)


def test_repeating_each_match_within_its_group_adds_no_certainty(results):
    matches = ["a > b"] * 60 + ["b > a"] * 40
    once = rate(results(*matches)).rows[0]
    again = rate(results(*np.repeat(matches, 5), group_size=5)).rows[0]
    assert again.high - again.low == pytest.approx(once.high - once.low, rel=0.02)


def test_an_interval_has_a_width_when_every_group_splits_evenly(results):
    row = rate(results(*["a > b", "b > a"] * 20, group_size=2)).rows[0]
    assert row.high - row.low > 30


def test_the_weakest_prior_still_converges_on_a_chain_of_perfect_scores(results):
    rows = rate(results(*["a > b", "b > c", "c > d"] * 500), prior_sd=1e6).rows
    assert [row.bot for row in rows] == list("abcd")
    assert all(row.low < row.elo < row.high < math.inf for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [DUEL, SHAPES[1], RACE, TEAMS, REPEATS, TIES], ids=lambda shape: shape.name
)
def test_intervals_hold_the_true_strength_about_95_times_in_100(shape):
    assert 0.93 <= coverage(shape, groups=60, count=150) <= 0.97


def test_intervals_hold_for_few_groups_whose_matches_all_end_alike():
    assert 0.93 <= coverage(REPEATS, groups=20, count=100) <= 0.97

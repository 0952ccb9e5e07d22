from dataclasses import replace

import numpy as np
import pytest

from benchmarks.ratings_simulation import DUEL, TEAMS, play, random_lineups, ratings, strengths
from leaderboards.output.tables import render
from leaderboards.rating.rate import Bound, WinDrawLoss, rate
from leaderboards.rating.results import RatedBot

COLUMNS = ("match", "group", "player", "role", "side", "rank", "fault")
MIXED = ["a > b"] * 6 + ["b > a"] * 3 + ["b > c"] * 6 + ["c > b"] * 3


def simulated(shape, groups, bots=8):
    rng = np.random.default_rng(0)
    elo = strengths(rng, bots)
    return elo, play(rng, shape, elo, random_lineups(rng, bots, len(shape.roles), groups))


def forfeited(table, crash):
    alone_and_last = {name: np.where(crash, 9, getattr(table, name)) for name in ("side", "rank")}
    return replace(table, fault=crash, **alone_and_last)


def rows_of(board):
    return {row.bot: row for row in board.rows}


def says(board, words):
    return any(words in note for note in board.notes)


def test_neither_the_order_of_rows_nor_their_ids_matter():
    _, table = simulated(TEAMS, 30)
    rng = np.random.default_rng(1)
    order = rng.permutation(len(table.match))
    columns = {name: getattr(table, name)[order] for name in COLUMNS}
    for name in ("match", "group", "side"):
        columns[name] = rng.integers(-(2**63), 2**63 - 1, len(order))[columns[name]]
    for name in ("player", "role", "rank"):
        columns[name] = columns[name].astype(np.int8)
    shuffled = rate(replace(table, **columns))
    assert render([shuffled], "json", detail=True) == render([rate(table)], "json", detail=True)


def test_a_large_role_advantage_is_found_and_does_not_shrink_the_ratings():
    elo, table = simulated(replace(DUEL, advantage=400), 20_000)
    board = rate(table)
    assert ratings(board)[:, 0] - 1500 == pytest.approx(elo, abs=12)
    (advantage,) = board.advantages
    assert (advantage.role, advantage.over) == ("second", "first")
    assert advantage.low < 400 < advantage.high < advantage.low + 20


def test_a_role_has_a_term_for_each_number_of_seats_dealt_it():
    board = rate(simulated(TEAMS, 30)[1])
    named = {name for advantage in board.advantages for name in (advantage.role, advantage.over)}
    assert named == {"first ×2", "first ×3", "second ×3", "second ×4"}


@pytest.mark.parametrize("result", [0, 1], ids=["won", "lost"])
def test_crashing_in_a_team_game_lowers_a_rating(result):
    _, table = simulated(TEAMS, 200)
    before = ratings(rate(table))[:, 0]
    for bot in range(8):
        crash = (table.player == bot) & (table.rank == result) & (table.match % 2 == 0)
        assert ratings(rate(forfeited(table, crash)))[bot, 0] < before[bot]


@pytest.mark.parametrize("gap", [-1200, -700, 400])
@pytest.mark.parametrize("habit", ["lost", "some lost", "lost after changing sides", "some"])
def test_crashing_pays_neither_a_weak_nor_a_strong_member_of_a_team(gap, habit):
    rng = np.random.default_rng(0)
    table = play(rng, TEAMS, np.array([gap, *[0] * 7]), random_lineups(rng, 8, 6, 300))
    some, own, lost = table.group % 3 == 0, table.player == 0, table.rank == 1
    if habit == "lost after changing sides":
        table = replace(table, role=table.role ^ (own & some))
    crash = own & {"lost": lost, "some": some}.get(habit, some & lost)
    assert ratings(rate(forfeited(table, crash)))[0, 0] < ratings(rate(table))[0, 0]


def test_a_weak_bot_that_crashes_when_losing_does_not_pass_the_blame_to_its_team_mate():
    rng = np.random.default_rng(0)
    table = play(rng, TEAMS, np.array([-700, *[0] * 7]), random_lineups(rng, 8, 6, 300))
    lost_by = [table.match[(table.player == bot) & (table.rank == 1)] for bot in (0, 1)]
    crash = (table.player == 0) & np.isin(table.match, np.intersect1d(*lost_by))
    change = ratings(rate(forfeited(table, crash)))[:, 0] - ratings(rate(table))[:, 0]
    assert change[1] - change[2:].mean() > -10


def test_copies_of_a_bot_are_not_told_apart_when_the_first_seat_always_wins(results):
    pairs = ["a:first > b:second", "b:first > a:second", "a:first > c:second", "c:first > a:second"]
    board = rate(results(*pairs * 200, group_size=2))
    assert [row.elo for row in board.rows] == pytest.approx([1500] * 3)
    assert [(row.bot, row.tier) for row in board.rows] == [("a", 1), ("b", 1), ("c", 1)]


def test_a_tier_ends_where_the_next_bot_is_clearly_weaker(results):
    close, clear = ["a > b"] * 52 + ["b > a"] * 48, ["b > c"] * 90 + ["c > b"] * 10
    a, b, c = rate(results(*close, *clear)).rows
    assert (a.tier, b.tier, c.tier) == (1, 1, 2)
    assert a.stronger_than_next == pytest.approx(0.655, abs=0.01)
    assert b.stronger_than_next > 0.999
    assert c.stronger_than_next is None


def test_luck_never_makes_a_bot_stronger_than_its_identical_neighbour(results):
    lucky = results(*["a > b", "b > c"] * 40, *["b > a", "c > b"] * 10)
    assert [row.tier for row in rate(lucky).rows] == [1, 2, 3]
    a, b, c = rate(replace(lucky, identical=[[0, 1]])).rows
    assert (a.stronger_than_next, a.tier, b.tier, c.tier) == (0.5, 1, 1, 2)


@pytest.mark.parametrize("wins", [50, 1000])
def test_a_perfect_score_gives_the_exact_binomial_bound(results, wins):
    board = rate(results(*["a > b"] * wins), anchor=("b", 0))
    assert [row.bound for row in board.rows] == [Bound.LOWER, Bound.UPPER]
    least = 0.025 ** (1 / wins)
    assert board.rows[0].low == pytest.approx(400 * np.log10(least / (1 - least)), abs=8)
    assert says(board, "a always won")
    assert says(board, "b always lost")


def test_tying_for_last_is_a_zero_score_but_a_draw_is_not(results):
    rows = rows_of(rate(results("a > b = c", "a = b")))
    assert [rows[bot].bound for bot in "abc"] == [None, None, Bound.UPPER]


def test_a_gap_that_no_result_crosses_is_noted(results):
    board = rate(results("a > b", "b > a", "c > d", "d > c", *["a > c", "b > d"] * 5))
    assert says(board, "ever beat or drew with a and b")
    assert not rate(results(*MIXED)).notes


def test_pools_that_never_met_are_ranked_apart(results):
    board = rate(results(*MIXED, *["x > y", "x = y"] * 2))
    assert [(row.pool, row.rank) for row in board.rows] == [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]
    assert board.rows[2].stronger_than_next is None
    assert board.rows[3].elo + board.rows[4].elo == pytest.approx(3000)
    assert says(board, "2 pools that never met")


def test_bots_that_never_swap_roles_are_not_told_apart(results):
    board = rate(results(*["a:x > b:y"] * 900, *["b:y > a:x"] * 100))
    assert [row.tier for row in board.rows] == [1, 1]
    assert says(board, "changes of role")


def test_a_bot_that_met_no_other_is_unrated_and_outside_the_mean(results):
    players = [RatedBot(name) for name in ("idle", "alone", "a", "b", "c")]
    board = rate(results(*MIXED, "alone > alone", players=players))
    assert [row.bot for row in board.rows if row.elo is None] == ["alone", "idle"]
    assert np.mean([row.elo for row in board.rows[:3]]) == pytest.approx(1500)
    assert board.covariance.shape == board.gap_sd.shape == (3, 3)
    assert says(board, "alone and idle")


def test_a_board_with_no_decisions_has_records_but_no_ratings(results):
    board = rate(results(*MIXED, decisions=0))
    assert [(row.rank, row.elo, row.wins) for row in board.rows] == [
        (None, None, n) for n in (6, 9, 3)
    ]
    assert says(board, "No bot made a decision")


def test_an_anchor_moves_the_scale_and_nothing_else(results):
    free, fixed = rate(results(*MIXED)), rate(results(*MIXED), anchor=("c", 1000))
    assert (fixed.rows[2].low, fixed.rows[2].high) == pytest.approx((1000, 1000))
    assert fixed.rows[0].elo - 1000 == pytest.approx(free.rows[0].elo - free.rows[2].elo)
    assert fixed.rows[0].stronger_than_next == free.rows[0].stronger_than_next
    assert fixed.rows[0].high - fixed.rows[0].low > fixed.rows[1].high - fixed.rows[1].low


def test_an_anchor_that_is_not_on_the_board_is_noted(results):
    board = rate(results(*MIXED), anchor=("nobody", 0))
    assert board.rows == rate(results(*MIXED)).rows
    assert says(board, "nobody has no rating")


def test_a_superseded_version_is_fitted_but_not_shown(results):
    matches = ["a@2 > a@1", "a@2 > b", "b > a@2", "a@1 = b"]
    old, rest = RatedBot("a", "1"), [RatedBot("a", "2"), RatedBot("b")]
    every = rows_of(rate(results(*matches, players=[old, *rest])))
    newest = rate(results(*matches, players=[replace(old, shown=False), *rest]))
    assert {row.bot: row.elo for row in newest.rows} == {"a": every["a@2"].elo, "b": every["b"].elo}
    assert says(newest, "1 version that no longer plays")


def test_a_match_counts_once_for_a_bot_however_many_seats_it_had(results):
    board = rate(results("a:cop > b:thief!+b:thief!", "b:cop > a:thief > b:thief", "a:cop = b:cop"))
    b = rows_of(board)["b"]
    assert (b.matches, b.wins, b.draws, b.losses, b.faults) == (3, 1, 1, 1, 1)
    assert b.roles == {"cop": WinDrawLoss(1, 1, 0), "thief": WinDrawLoss(0, 0, 2)}
    assert b.seat_record == WinDrawLoss(1, 1, 3)
    assert b.seat_roles == {"cop": WinDrawLoss(1, 1, 0), "thief": WinDrawLoss(0, 0, 3)}


@pytest.mark.parametrize(
    ("match", "counts_seats"),
    [
        ("a > b", False),
        ("a > b+b", False),
        ("a+b > c+d", False),
        ("a+b > b", True),
        ("a>b=c", True),
    ],
)
def test_seats_are_counted_where_a_count_of_matches_would_mislead(results, match, counts_seats):
    assert rate(results(match)).counts_seats is counts_seats


def test_a_weak_bot_in_many_seats_wins_most_matches_but_less_than_an_average_bot(results):
    rows = rows_of(rate(results(*["b > a = b = b"] * 6, *["a > b = b = b"] * 4)))
    assert rows["b"].record == WinDrawLoss(6, 0, 4)
    assert (rows["b"].win_rate, rows["a"].win_rate) == pytest.approx((6 / 30, 4 / 10))
    assert rows["a"].average_win_rate == rows["b"].average_win_rate == pytest.approx(1 / 4)


def test_the_average_win_rate_is_for_the_roles_that_the_bot_had(results):
    rows = rows_of(rate(results(*["a:x > b:y = c:y"] * 3, "b:y > a:x = c:y")))
    assert [rows[bot].average_win_rate for bot in "abc"] == pytest.approx([3 / 4, 1 / 8, 1 / 8])


def test_the_margin_is_that_of_the_field_even_when_a_far_weaker_bot_is_the_anchor(results):
    field = ["a > b", "b > a", "b > c", "c > b", "a > c", "c > a"] * 50
    alone = rows_of(rate(results(*field)))
    anchored = rows_of(rate(results(*field, *["a > z"] * 50), anchor=("z", 0)))
    for bot in "abc":
        assert alone[bot].margin == pytest.approx(alone[bot].high - alone[bot].elo)
        assert anchored[bot].margin == pytest.approx(alone[bot].margin, rel=0.05)
        assert anchored[bot].high - anchored[bot].elo > 5 * anchored[bot].margin


def test_results_against_superseded_versions_complete_a_record(results):
    players = [RatedBot("a", "1", shown=False), RatedBot("a", "2"), RatedBot("b")]
    board = rate(results("b > a@2", "b > a@1", "b = a@1", "a@1 > a@2", players=players))
    assert [row.bot for row in board.rows] == ["b", "a"]
    assert board.head_to_head(0, 1) == WinDrawLoss(1, 0, 0)
    assert list(map(board.against_superseded, (0, 1))) == [(1, 1, 0), (0, 0, 1)]


def test_head_to_head_leaves_out_team_mates_and_tied_losers(results):
    board = rate(results("a > b = c", "a+b > c", "b = c > a", "c > b+b"))
    a, b, c = ([row.bot for row in board.rows].index(bot) for bot in "abc")
    assert board.head_to_head(a, b) == WinDrawLoss(1, 0, 1)
    assert board.head_to_head(b, c) == WinDrawLoss(1, 1, 1)
    assert board.head_to_head(c, a) == WinDrawLoss(1, 0, 2)


def test_one_win_is_provisional_and_comes_after_every_rank(results):
    players = [RatedBot(name) for name in ("idle", "visitor", "a", "b", "c")]
    board = rate(results(*MIXED, "visitor > a", players=players))
    assert [(row.bot, row.rank, row.provisional) for row in board.rows] == [
        *(("a", 1, False), ("b", 2, False), ("c", 3, False)),
        *(("visitor", None, True), ("idle", None, False)),
    ]
    assert board.rows[3].elo > board.rows[0].elo
    assert board.rows[2].stronger_than_next is None
    assert says(board, "Provisional, with too few results for a rank: visitor.")
    assert "provisional" in render([board], "table")


@pytest.mark.parametrize(("wins", "rank"), [(2, None), (9, None), (10, 1), (500, 1)])
def test_a_perfect_score_is_first_once_it_has_enough_matches(results, wins, rank):
    assert rows_of(rate(results(*MIXED * 20, *["new > a"] * wins)))["new"].rank == rank


def test_a_crowd_of_visitors_does_not_lower_the_bar_for_a_rank(results):
    board = rate(results(*MIXED * 3, *[f"guest{n} > c" for n in range(10)] * 2))
    assert [row.bot for row in board.rows if row.rank] == list("abc")


def test_a_short_event_has_ranks_but_a_single_game_gives_none(results):
    assert [row.rank for row in rate(results("a > b", "b > c", "a > c")).rows] == [1, 2, 3]
    assert [row.rank for row in rate(results("a > b")).rows] == [None, None]


@pytest.mark.parametrize(("opponents", "rank"), [("a", None), ("abc", 1)])
def test_repeats_earn_a_rank_only_for_a_bot_that_met_most_of_the_field(results, opponents, rank):
    table = results(*MIXED * 5, *[f"new > {other}" for other in opponents] * 100)
    board = rate(replace(table, weight=np.where(table.match < 5 * len(MIXED), 1, 0.02)))
    assert rows_of(board)["new"].rank == rank

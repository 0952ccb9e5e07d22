"""No schedule takes a repeated game for new evidence."""

import json
from itertools import combinations

import pytest

from arena.config.service import LadderSettings
from arena.lineups import Lineup
from arena.schedules.adaptive import Adaptive
from arena.schedules.ladder import Matchmaker
from arena.store.columns import rate_board, read_columns
from benchmarks.ratings_repeats import Book, Field, coverage, duel
from leaderboards.rating.sprt import Verdict
from tests.support.command import arena

BOT = """
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        return {}

Mine.run()
"""


def bots(folder, **answers):
    for name, answer in answers.items():
        (folder / f"{name}.py").write_text(BOT.format(answer))
    return [f"{name}.py" for name in answers]


def test_a_duel_of_two_deterministic_bots_stops_undecided_and_says_why(tmp_path):
    pair = bots(tmp_path, left=0, middle="len(turn.options) // 2")
    done = arena("duel", "openspiel.connect_four", *pair, "--workers", 1, cwd=tmp_path, status=4)
    assert "they only repeat the same games, so their 64 matches count as 2." in done.stdout


@pytest.mark.parametrize(("rock", "status"), [("0", 4), ("2 * (turn.seed % 5 == 0)", 0)])
def test_rock_paper_scissors_decides_a_duel_only_if_a_bot_mixes_its_moves(tmp_path, rock, status):
    flags = "--workers", 1, "--seed", 1, "--elo1", 100
    pair = bots(tmp_path, paper=1, rock=rock)
    arena("duel", "openspiel.matrix_rps", *pair, *flags, cwd=tmp_path, status=status)


@pytest.mark.parametrize("other", ["0", "turn.random_answer()"])
def test_hands_of_poker_that_repeat_by_chance_decide_a_duel(tmp_path, other):
    pair = bots(tmp_path, bets=1, other=other)
    flags = "--workers", 1, "--seed", 1, "--elo1", 100
    done = arena("duel", "openspiel.kuhn_poker", *pair, *flags, cwd=tmp_path)
    assert "repeat" not in done.stdout


def test_frequent_faults_decide_a_duel_of_bots_that_otherwise_repeat(tmp_path):
    pair = bots(tmp_path, careless="99 if turn.seed % 20 == 0 else 0", careful=0)
    flags = "--workers", 1, "--seed", 1, "--elo1", 100
    arena("duel", "openspiel.connect_four", *pair, *flags, cwd=tmp_path, status=3)


def test_a_tie_says_that_its_games_were_the_same(tmp_path):
    pair = bots(tmp_path, left=0, middle="len(turn.options) // 2")
    flags = "--schedule", "swiss", "--workers", 1, "--bot", pair[0], "--bot", pair[1]
    done = arena("run", "--game", "openspiel.connect_four", *flags, cwd=tmp_path)
    assert "only 2 different games" in done.stdout


@pytest.mark.parametrize("book", [Book(1), Book(3), Book(3, 0.5)], ids=str)
def test_a_small_book_decides_no_duel(book):
    for seed in range(4):
        test = duel(book, 100, seed)
        assert test.verdict is None
        assert test.groups < 64


def test_a_large_book_decides_a_duel_although_some_games_repeat():
    test = duel(Book(300), 200, seed=0)
    assert test.verdict is Verdict.ELO1
    assert test.repeats.distinct < test.repeats.matches


@pytest.mark.slow
@pytest.mark.parametrize("book", [Book(1), Book(3)], ids=str)
def test_intervals_hold_the_true_strength_of_bots_with_small_books(book):
    assert 0.93 <= coverage(book, 100) <= 0.97


def test_an_adaptive_run_stops_when_every_line_up_only_repeats(caplog):
    field = Field(Book(1), [0, 50, 100, 150], seed=0)
    schedule = Adaptive(field.board, list(field.elo), matches=100_000, precision=20)
    while groups := schedule.next_groups(field.store):
        for lineup, deals in (deals for batch in groups.blocks for deals in batch.deals):
            field.play(lineup, deals)
    assert 6 * 64 <= field.store.count_all() < 1000
    assert "stops early, because the bots only repeat the same games" in caplog.text


def test_a_ladder_that_only_repeats_rests_until_a_new_bot_comes(caplog):
    field = Field(Book(1), [0, 50, 100], seed=0)
    matchmaker = Matchmaker(field.board, LadderSettings(), range)
    matchmaker.field = keys = list(field.elo)
    needing = []
    for pair in combinations(keys, 2):
        field.play(Lineup.of(field.board.name, pair), range(32))
        for _ in range(2):
            columns = read_columns(field.store, field.board.name)
            matchmaker.update_ratings(rate_board(field.store, columns))
        needing.append(matchmaker.needing_matches())
    assert needing == [keys, keys[1:], []]
    assert caplog.text.count("the bots only repeat the same games") == 1
    matchmaker.field = [*keys, "new@v"]
    assert matchmaker.needing_matches() == matchmaker.field


def test_games_from_different_random_openings_differ_until_the_book_has_run_out(tmp_path):
    pair = bots(tmp_path, left=0, middle="len(turn.options) // 2")
    flags = "--openings", "random:1", "--workers", 1, "--seed", 1
    done = arena("duel", "openspiel.connect_four", *pair, *flags, cwd=tmp_path, status=4)
    assert "their 64 matches count as 14." in done.stdout
    (board,) = json.loads(
        arena("leaderboard", tmp_path / "results/duels", "--format", "json").stdout
    )
    assert board["repeats"] == [{"bots": ["left", "middle"], "matches": 64, "distinct": 14}]

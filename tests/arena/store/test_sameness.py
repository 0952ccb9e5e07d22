import json

import pytest

from arena.config.settings import RunSettings
from arena.lineups import Lineup
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from arena.store.records import NO_SCORE, SEAT
from arena.store.settings import save_or_check_settings
from arena.store.writer import write
from engine.catalog import parse_board
from leaderboards.output.tables import render
from tests.support.command import arena
from tests.support.local import play_locally
from tests.support.reports import package

POKER, ONE_SHOT = "openspiel.kuhn_poker:rank_by=wins", "openspiel.matrix_rps"


def rated(folder, play, groups, names="ab", board="abcs", decisions=30):
    """Rates made-up matches. `play(bots by seat, deal)` gives the moves, winning seat and fault."""
    board, bots = parse_board(board), [package(name, name) for name in names]
    with write(folder) as store:
        secret = save_or_check_settings(store, RunSettings(seed="sameness"), [board]).secret
        store.register_versions(bots, None)
        lineup, rows = Lineup.of(board.name, [bot.key for bot in bots]), []
        for deal in range(groups):
            for rotation in range(lineup.rotations):
                seating = lineup.seating(board, lineup.deal(secret, deal), rotation)
                moves, winner, fault = play("".join(names[member] for member in seating), deal)
                seats = b"".join(
                    SEAT.pack(
                        member,
                        0,
                        seat,
                        seat != winner,
                        fault and seat != winner,
                        NO_SCORE,
                        decisions,
                        0,
                        0,
                    )
                    for seat, member in enumerate(seating)
                )
                rows.append((lineup.id, rotation, deal, 1, seats, moves.encode(), None))
        store.add_matches([lineup], rows, [])
        return rate_board(store, read_columns(store, board.name))


def always_the_same(bots, deal):
    return bots, bots.index("a"), False


def test_repeating_the_same_games_changes_neither_ratings_nor_intervals(tmp_path):
    once = rated(tmp_path / "once", always_the_same, 1)
    often = rated(tmp_path / "often", always_the_same, 200)
    for before, after in zip(once.rows, often.rows, strict=True):
        assert (after.elo, after.margin) == pytest.approx((before.elo, before.margin))
    assert often.rows[0].wins == 400
    assert not once.repeats
    assert "a and b only repeat the same games, so their 400 matches count as 2." in often.notes
    (board,) = json.loads(render([often], "json"))
    assert board["repeats"] == [{"bots": ["a", "b"], "matches": 400, "distinct": 2}]


def test_each_order_of_three_bots_is_a_different_game(tmp_path):
    (repeats,) = rated(tmp_path, always_the_same, 50, "abc", "corner:seats=3").repeats
    assert (repeats.matches, repeats.distinct) == (150, 6)


def test_a_fault_does_not_hide_that_the_other_matches_are_repeats(tmp_path):
    board = rated(tmp_path, lambda bots, deal: (bots * (deal != 7), 0, deal == 7), 50)
    assert [repeats.distinct for repeats in board.repeats] == [2]


def test_the_same_result_by_different_moves_is_not_a_repeat(tmp_path):
    board = rated(tmp_path, lambda bots, deal: (f"{bots}{deal}", bots.index("a"), False), 20)
    assert not board.repeats
    assert not board.identical


def test_the_same_moves_are_not_repeats_in_a_game_that_shows_luck(tmp_path):
    rated(tmp_path, lambda bots, deal: ("bet", deal % 2, False), 20, "xy")
    assert not rated(tmp_path, always_the_same, 20).repeats


def test_bots_that_change_nothing_by_swapping_seats_play_identically(tmp_path):
    board = rated(tmp_path, lambda bots, deal: (str(deal), deal % 2, False), 20)
    assert board.identical == [["a", "b"]]
    assert not board.repeats
    assert board.notes[0].startswith("a and b play identically")


def test_one_different_move_tells_two_bots_apart(tmp_path):
    board = rated(tmp_path, lambda bots, deal: (bots if deal == 9 else str(deal), 0, False), 20)
    assert not board.identical


def test_copies_of_one_bot_are_named_in_a_game_of_many_seats(tmp_path):
    bots = ["a=random", "b=random", "greedy"]
    folder = play_locally(tmp_path, ["corner:seats=3"], bots, 1)
    with read(folder) as store:
        (board,) = store.boards()
        assert rate_board(store, read_columns(store, board)).identical == [["a", "b"]]


def from_a_book(bots, deal):
    """The bot a wins two of the three lines."""
    return f"{bots}{deal % 3}", bots.index("a" if deal % 3 else "b"), False


def test_a_book_of_three_lines_is_six_games_however_often_it_is_played(tmp_path):
    once, often = rated(tmp_path / "a", from_a_book, 3), rated(tmp_path / "b", from_a_book, 30)
    assert (often.rows[0].elo, often.rows[0].margin) == pytest.approx(
        (once.rows[0].elo, once.rows[0].margin)
    )
    assert "a and b only repeat the same games, so their 60 matches count as 6." in often.notes


def test_varying_only_the_games_that_it_wins_does_not_raise_a_bots_rating(tmp_path):
    def play(bots, deal):
        return (f"{bots}{deal}" if bots == "ab" else bots), 0, False

    board = rated(tmp_path, play, 100)
    assert [row.elo for row in board.rows] == pytest.approx([1500, 1500])
    assert "a and b often repeat the same games, so their 200 matches count as 4." in board.notes


def test_a_hand_that_is_folded_at_once_is_never_a_repeat(tmp_path):
    assert not rated(tmp_path, always_the_same, 20, board=POKER, decisions=1).repeats


def test_short_games_without_secrets_are_repeats_unless_a_bot_varies(tmp_path):
    fixed = rated(tmp_path / "a", always_the_same, 30, board=ONE_SHOT, decisions=1)
    assert [repeats.distinct for repeats in fixed.repeats] == [2]
    assert not rated(tmp_path / "b", from_a_book, 30, board=ONE_SHOT, decisions=1).repeats


@pytest.mark.parametrize(("every", "is_clear"), [(3, True), (200, False)])
def test_frequent_faults_outweigh_repeats_and_a_stray_one_does_not(tmp_path, every, is_clear):
    def play(bots, deal):
        has_fault = deal % every == 0
        return "the same", bots.index("a") if has_fault else 0, has_fault

    board = rated(tmp_path, play, 200)
    assert not board.identical
    first = board.rows[0]
    assert first.bot == "a"
    assert first.stronger_than_next > 0.99 if is_clear else first.elo < 1502


def test_a_bot_that_plays_like_another_but_forfeits_is_not_identical_to_it(tmp_path):
    def play(bots, deal):
        return str(deal), deal % 2 if deal % 3 else bots.index("a"), deal % 3 == 0

    board = rated(tmp_path, play, 200)
    assert not board.identical
    assert board.rows[0].stronger_than_next > 0.99


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_is_rated_with_the_same_repeats_as_its_folder(tmp_path, format):
    def play(bots, deal):
        moves, winner, _ = from_a_book(bots, deal)
        return moves if deal % 7 else f"{bots} new {deal}", winner, deal % 5 == 0

    board = rated(tmp_path / "results", play, 40)
    (file := tmp_path / "export").write_text(
        arena("export", tmp_path / "results", "--format", format).stdout
    )
    (ours,), (theirs,) = (
        json.loads(render([board], "json")),
        json.loads(arena("rate", file, "--format", "json").stdout),
    )
    assert theirs["repeats"] == ours["repeats"] != []
    assert [{**row, "remote": True} for row in theirs["rows"]] == ours["rows"]

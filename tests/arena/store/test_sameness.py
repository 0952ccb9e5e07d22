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
from leaderboards.tables import render
from tests.support.local import play_locally
from tests.support.reports import package


def rated(folder, play, groups, names="ab", board="abcs"):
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
                    SEAT.pack(member, 0, seat, seat != winner, fault, NO_SCORE, 30, 0, 0)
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

from collections import Counter

import numpy as np
import pytest

from arena.report.queries import highlights
from arena.store.columns import rate_board, read_columns
from arena.store.reader import read
from leaderboards.site.content import SeatResult
from tests.support.reports import fill


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    boards = ["abcs", "departed:max_turns=25,seats=4"]
    with read(fill(tmp_path_factory.mktemp("results"), boards, "abcd", 8)) as store:
        yield store


def test_results_are_counted_as_the_leaderboard_counts_them(store):
    for board in store.boards():
        columns = read_columns(store, board)
        results = highlights.results_of(
            *(columns.seats[name] for name in ("rank", "side", "fault"))
        )
        for row in rate_board(store, columns).rows:
            own = results[columns.player == "abcd".index(row.bot)]
            counts = Counter(list(SeatResult)[code] for code in own)
            assert row.draws or board == "abcs"
            assert counts == Counter(win=row.wins, draw=row.draws, loss=row.losses)


def test_the_first_loss_is_to_the_weakest_bot_and_the_first_win_over_the_strongest(store):
    columns = read_columns(store, "abcs")
    surprise = highlights.upset_scores(columns, np.array([1000.0, 1100, 1300, 1700]))
    picks = highlights.pick(columns, surprise)[2]
    assert [surprise[row] for row in picks[SeatResult.LOSS]] == [300, 200, -400]
    assert [surprise[row] for row in picks[SeatResult.WIN]] == [400, -200]


def test_a_bot_in_several_seats_has_each_match_listed_once_by_its_best_seat(tmp_path):
    with read(fill(tmp_path, ["corner"], "ab", 4)) as store:
        columns = read_columns(store, "corner")
    won = (columns.seats["rank"] == 1) & (columns.player == 0)
    picks = highlights.pick(columns, np.zeros(len(won)))[0]
    assert picks[SeatResult.WIN] == np.flatnonzero(won.any(axis=1))[:2].tolist()
    assert picks[SeatResult.LOSS] == np.flatnonzero(~won.any(axis=1))[:3].tolist()


def test_every_bot_gets_a_loss_and_a_forfeit_and_then_a_win_before_any_gets_more():
    nothing = {result: [] for result in SeatResult}
    picks = [
        nothing | {SeatResult.LOSS: [1, 2, 3], SeatResult.WIN: [4]},
        nothing | {SeatResult.WIN: [1, 5]},
        nothing | {SeatResult.LOSS: [8], SeatResult.FORFEIT: [6, 7]},
    ]
    assert highlights.to_watch(picks, 0) == [1, 8, 6]
    assert highlights.to_watch(picks, 4) == [1, 8, 6, 4, 5, 7, 2]

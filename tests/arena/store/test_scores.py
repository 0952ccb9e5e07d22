import pytest

from arena.lineups import Lineup
from arena.store.columns import read_columns
from arena.store.reader import read
from arena.store.records import SEAT, BoardInfo, StoredMatch, pack_scores
from engine import Board, Measure, Outcome
from tests.support import wager
from tests.support.command import arena
from tests.support.installing import install  # noqa: F401
from tests.support.local import play_locally, stored_faults, stored_matches


@pytest.mark.parametrize(
    ("scores", "needs_floats"),
    [
        (None, False),
        ([3, -7.0], False),
        ([0.1, 2], True),
        ([2**31, 0], True),
        ([-(2**31), -(2**31) + 1], True),
    ],
)
def test_any_score_is_read_back_exactly_and_whole_numbers_take_no_more_room(scores, needs_floats):
    fields, floats = pack_scores(Outcome(wager.SIDES, [1, 2], 1, scores))
    seats = b"".join(SEAT.pack(0, 0, 0, 1, 0, field, 0, 0, 0) for field in fields)
    board, lineup = BoardInfo.of(Board(wager.GAME, 2)), Lineup("wager", ("a@1",), 1)
    assert (
        StoredMatch.unpack((0, 0, 0, 1, seats, b"", floats), lineup, board).outcome.scores == scores
    )
    assert (floats is not None) == needs_floats


def test_fractional_scores_are_stored_verified_and_exported_with_the_measure(tmp_path, install):  # noqa: F811
    install(wager="tests.support.wager:GAME")
    folder = play_locally(tmp_path / "out", ["wager"], [*wager.write_bots(tmp_path), "random"], 18)
    played = [match.outcome.scores for match in stored_matches(folder)]
    assert not stored_faults(folder)
    assert {abs(first) for first, _ in played} == {0.3, 0.5, 3.5}
    with read(folder) as store:
        assert store.boards()["wager"].measure is Measure.SCORE
        assert read_columns(store, "wager").scores.tolist() == played
        first = store.lineups()[0]
        assert read_columns(store, "wager", {first: 2}).scores.tolist() == played[:4]
    arena("verify", folder)
    header, row, *_ = arena("export", folder).stdout.splitlines()
    assert header.endswith(",score,turns,fault,measure")
    assert row.endswith(f",{played[0][0]},1,,score")

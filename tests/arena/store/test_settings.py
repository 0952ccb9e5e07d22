from dataclasses import replace

import pytest

from arena.config.settings import RunSettings
from arena.lineups import make_secret
from arena.store.reader import read
from arena.store.settings import SettingsMismatch, check_settings
from engine import Board, Scoring
from engine.catalog import parse_board
from tests.support.local import entered, play_locally
from tests.support.reports import fill

BOTS = ["a=random", "b=random"]


def test_settings_bind_a_folder_only_once_it_holds_a_match(tmp_path):
    with entered(tmp_path, ["abcs"], BOTS, seed="first", move_time=1):
        pass
    play_locally(tmp_path, ["abcs"], BOTS, 1, seed="second", move_time=2)
    with entered(tmp_path, ["abcs"], BOTS, seed=None, move_time=2) as (_, worker_settings, _):
        assert worker_settings.secret == make_secret("second")
    with (
        pytest.raises(SettingsMismatch, match="another seed than first; move_time 2 s, not 1 s"),
        entered(tmp_path, ["abcs"], BOTS, seed="first", move_time=1),
    ):
        pass


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rules_version": 99}, "rules version 1 of abcs, not 99"),
        ({"scoring": Scoring(lowest=0)}, "abcs ranked by wins, not by score"),
        ({"roles": ("cops", "robbers", "judge")}, "other seats, roles or sides than abcs has now"),
    ],
)
def test_a_game_that_has_changed_is_refused_with_what_changed(tmp_path, change, words):
    board = parse_board("abcs")
    changed = Board(replace(board.game, **change), board.seats)
    with read(fill(tmp_path, ["abcs"], "ab", 1)) as store:
        check_settings(store, RunSettings(), [board])
        with pytest.raises(SettingsMismatch, match=words):
            check_settings(store, RunSettings(), [changed])

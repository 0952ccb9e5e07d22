import pytest

from arena.lineups import make_secret
from arena.store.settings import SettingsMismatch
from tests.support.local import entered, play_locally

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

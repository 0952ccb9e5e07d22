import pytest

from arena.programs.competition_file import read_competition
from engine.errors import BadInput


def test_an_invitation_code_of_spaces_is_refused_since_an_empty_field_would_match_it(tmp_path):
    (tmp_path / "cup.toml").write_text('games = ["abcs"]\npublic = false\nsign_up.code = " "')
    with pytest.raises(BadInput, match="code"):
        read_competition(tmp_path / "cup.toml")

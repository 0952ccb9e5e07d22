import pytest

from arena.competition.roster import Student, read_roster
from engine.errors import BadInput


def read(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)
    return read_roster(tmp_path / "roster.csv")


def test_every_other_column_is_kept_as_text_whatever_its_heading(tmp_path):
    assert read(tmp_path, "id;name;;TEAM;Name;;\n007;x;a note;owls;y;;\n") == [
        Student("owls", {"id": "007", "name": "x", "column 3": "a note", "Name 2": "y"})
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,team\n1,a\n2,a\n1,a", "line 4 is the same as line 2"),
        ("team,Team\na,b", "two columns"),
        ("team" + ",x" * 2000 + "\na", "too many columns"),
    ],
    ids=["a row twice", "two columns of teams", "too wide"],
)
def test_a_doubtful_roster_is_refused(tmp_path, text, words):
    with pytest.raises(BadInput, match=words):
        read(tmp_path, text)

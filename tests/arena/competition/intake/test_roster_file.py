import pytest

from arena.competition.intake.roster_file import read_roster
from arena.competition.registry.records import Student
from engine.errors import BadInput


def read(tmp_path, text, **options):
    (tmp_path / "roster.csv").write_text(text)
    return read_roster(tmp_path / "roster.csv", **options)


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


@pytest.mark.parametrize(
    "heading", ["group_name", "Groups", "GROUP", "Team Name", "TeamName", "Gruppen"]
)
def test_the_teams_are_the_groups_and_a_row_with_none_is_skipped(tmp_path, heading, caplog):
    caplog.set_level("INFO", "arena")
    text = f'name,{heading},group_id\n"Ek, Åsa",Owls,1\n"Tutor, A",,\n'
    assert read(tmp_path, text) == [Student("Owls", {"name": "Ek, Åsa", "group_id": "1"})]
    assert caplog.messages == [
        f'The teams\' public names are from the column "{heading}". '
        'These columns stay private: "name" and "group_id".',
        'Line 3 has no team, so it is skipped: "Tutor, A"',
    ]


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("name,email\nAsa,a@x.test", "name", "people's names"),
        ("Name\nÅsa Ek", "NAME", "people's names"),
        ('id,Groups\n1,"Lab 2, Owls"', "groups", "line 2: .* several groups"),
        ("id,Project pair\n1,Owls", "project_pair", 'Line 1 has "id" and "Project pair"'),
    ],
)
def test_a_column_that_may_not_hold_teams_must_be_named(tmp_path, text, column, words):
    with pytest.raises(BadInput, match=f"{words}.*--team-column"):
        read(tmp_path, text)
    assert len(read(tmp_path, text, team_column=column)) == 1
    with pytest.raises(BadInput, match='no column "squad"'):
        read(tmp_path, text, team_column="squad")

import pytest

from tests.support.course import FILE, SECOND, Course, table


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    course.send("owls", "first")
    course.send("owls", "second", SECOND)
    course.send("owls", "broken", SECOND, passes=False)
    course.send("larks", "first", hours=-0.5, passes=False)
    return course


def code_in(folder):
    return {str(path.parent.relative_to(folder)): path.read_text() for path in folder.rglob("*.py")}


def test_each_team_has_the_code_that_counts_or_else_the_last_that_it_sent(course):
    said = course.arena("team", "export", "--to", "now")
    assert code_in(course.folder / "now") == {"owls": "second", "larks": "first"}
    assert "in this order: owls (submission 1), larks (submission 1)" in said.stderr
    rows = table((course.folder / "now/submissions.csv").read_text())
    columns = "team", "number", "state", "counts", "same code as", "folder"
    assert [tuple(map(row.get, columns)) for row in rows] == [
        ("larks", "1", "failed", "false", "owls", "larks"),
        ("owls", "1", "qualified", "false", "larks", ""),
        ("owls", "2", "qualified", "true", "", "owls"),
        ("owls", "3", "failed", "false", "", ""),
    ]
    course.arena("team", "export", "--to", "then", "--round", "One")
    assert code_in(course.folder / "then")["owls"] == "first"
    assert "not an empty folder" in course.arena("team", "export", "--to", "now", status=2).stderr


def test_the_last_closed_round_is_taken_and_named(course):
    course.serve(FILE.replace(SECOND.isoformat(), "2999-01-01T00:00:00Z"))
    assert " for One " in course.arena("team", "export", "--to", "code").stderr
    assert code_in(course.folder / "code")["owls"] == "first"


def test_the_history_has_every_submission_and_its_check(course):
    course.arena("team", "export", "--to", "all", "--history")
    assert code_in(course.folder / "all/owls") == {
        "001-qualified": "first",
        "002-qualified": "second",
        "003-failed": "broken",
    }
    assert (course.folder / "all/owls/003-check.txt").read_text() == "It crashed\n"


def test_any_name_gets_a_folder_of_its_own_inside_the_export(course):
    folders = {
        "..": "__",
        "../up": "_._up",
        "a/b": "a_b 2",
        "A_b": "A_b",
        "con": "_con",
        "submissions.csv": "submissions.csv 2",
        "Ünïcode 队": "Ünïcode 队",
    }
    course.registry.add_teams(list(folders))
    for team in folders:
        course.send(team, team)
    course.arena("team", "export", "--to", "code")
    assert code_in(course.folder / "code").items() >= {(v, k) for k, v in folders.items()}

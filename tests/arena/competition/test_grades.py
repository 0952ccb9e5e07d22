"""From a final's matches to the standings and the gradebook."""

import pytest

from arena.competition import queries
from arena.competition.lateness import late_notice
from arena.competition.scoreboard import Scoreboard
from tests.support.course import FILE, FIRST, SECOND, Course, table
from tests.support.reports import Parsed


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Its commands don't write the sites, which takes most of their time."""
    monkeypatch.setattr("arena.competition.publish.write_site", lambda *_: None)
    return Course(tmp_path)


def grades(course):
    return {row["ID"]: row for row in table(course.arena("grades").stdout)}


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_every_form_of_the_standings_has_the_ranges_and_the_baselines(tmp_path):
    course = Course(tmp_path)
    for team, code in ("owls", "same"), ("larks", "same"), ("rooks", "other"):
        course.send(team, code)
    course.play_final(1)
    course.publish()
    said = course.arena("standings", "--round", "One", "--format", "csv").stdout
    rows = {row["team"]: row for row in table(said)}
    assert said == (tmp_path / "course/final/standings.csv").read_text()
    assert rows.keys() == {"owls", "larks", "rooks"}
    assert rows["owls"]["points"] == rows["larks"]["points"] != rows["rooks"]["points"]
    for row in rows.values():
        points, expected = numbers(row, "points", "abcs expected rank")
        assert points == pytest.approx(100 * (3 - expected + 1) / 3, abs=0.01)
        assert (row["best rank"], row["worst rank"]) == ("1", "3")
        assert row["beats random"] == "not yet clear"

    text = course.arena("standings", "--round", "One").stdout
    page = Parsed((tmp_path / "course/final/site/index.html").read_text()).text
    assert (text.count(" 1–3 "), text.count("not yet clear")) == (3, 3)
    assert (page.count("1–3"), page.count("not yet clear")) == (3, 3)
    assert "could be luck" in page
    overall, (first,) = queries.standings(course.registry, course.registry.team("owls"))
    assert (overall.best_rank, overall.worst_rank) == (1, 3)
    assert dict(first.baselines) == {"random": "not yet clear"}


def test_a_file_that_names_no_rule_gives_points_by_plain_rank(tmp_path):
    course = Course(tmp_path, FILE.replace('points = "expected rank"', ""))
    for team in ("owls", "larks"):
        course.send(team, "same")
    course.play_final(1)
    assert [row["One points"] for row in grades(course).values()].count("50") in (1, 2)


def test_a_total_is_the_weighted_rounds_less_penalties_plus_adjustments(course):
    course.send("owls", "first", FIRST, hours=25)
    course.send("larks", "theirs", FIRST, hours=30)
    course.send("larks", "better", SECOND)
    course.arena("team", "extend", "larks", "2d", "--round", "One")
    course.arena("team", "adjust", "owls", "--points", "5", "--reason", "a bug")
    course.arena("team", "adjust", "owls", "--points", "-1.5", "--reason", "x", "--student", "009")
    for number in (1, 2):
        course.play_final(number)
    rows = grades(course)
    assert list(rows) == ["007", "008", "009", "010"]
    owl, lark, other_owl, rook = rows.values()
    assert list(owl)[:5] == ["ID", "e-mail", "team", "One points", "One beats random"]

    one, two, total = numbers(owl, "One points", "Two points", "total")
    assert total == pytest.approx(0.4 * 0.8 * one + 0.6 * two + 5, abs=0.02)
    assert (owl["One late"], owl["One penalty %"], owl["Two late"]) == ("yes", "20", "no")
    assert owl["One submitted"] == owl["Two submitted"] == "2020-03-02 19:00:00+00:00"
    assert float(other_owl["total"]) == pytest.approx(total - 1.5)
    assert other_owl["adjustment reason"] == "a bug (+5); x (-1.5)"

    standings = {
        row["team"]: row for row in table(course.arena("standings", "--format", "csv").stdout)
    }
    assert (lark["One late"], lark["One penalty %"]) == ("excused", "0")
    assert float(lark["total"]) == float(standings["larks"]["points"])
    assert float(standings["owls"]["points"]) == pytest.approx(0.4 * one + 0.6 * two, abs=0.02)
    assert (rook["e-mail"], rook["total"], rook["One submitted"]) == ("'=1+1", "0", "")
    assert rook["note"] == "One: no working bot; Two: no working bot"
    assert {row["provisional"] for row in rows.values()} == {"false"}


def test_a_late_team_is_told_and_can_go_back_to_the_bot_that_was_on_time(course):
    def notice(submission):
        round, team = Scoreboard(course.registry).rounds[0], course.registry.team("owls")
        return late_notice(course.registry, round, team, submission)

    assert notice(course.send("owls", "on time", hours=0)) is None
    said = notice(course.send("owls", "late", hours=24))
    assert "lose 10% of that grade" in said
    assert "by 2020-03-04 18:00:00+00:00" in said
    assert grades(course)["007"]["One late"] == "yes"
    assert notice(course.send("owls", "on time", hours=26)) is None
    assert grades(course)["007"]["One late"] == "no"


def test_grades_before_any_final_are_empty_and_not_zero(course):
    course.send("owls", "code")
    said = course.arena("grades")
    row = table(said.stdout)[0]
    assert (row["One points"], row["total"], row["provisional"]) == ("", "", "true")
    assert "No final has been played" in said.stderr


def test_a_new_roster_keeps_tokens_and_says_if_an_adjustment_is_lost(course):
    course.arena("team", "adjust", "owls", "--points", "2", "--reason", "x", "--student", "007")
    course.arena("team", "adjust", "owls", "--points", "3", "--reason", "y", "--student", "009")
    before = course.registry.team("larks")
    (course.folder / "new.csv").write_text("ID,total,team\n007,old,larks\n011,old,wrens\n")
    assert "--update" in course.arena("team", "add", "--csv", "new.csv", status=2).stderr
    (new,) = table(course.arena("team", "add", "--csv", "new.csv", "--update", "--students").stdout)
    assert (new["ID"], course.registry.team_with(new["token"]).name) == ("011", "wrens")
    assert course.registry.team("larks") == before
    said = course.arena("grades")
    rows = [
        (row["ID"], row["total 2"], row["team"], row["adjustment"]) for row in table(said.stdout)
    ]
    assert rows[:2] == [("007", "old", "larks", "2"), ("011", "old", "wrens", "0")]
    assert rows[2:] == [("", "", "owls", "0"), ("", "", "rooks", "0")]
    assert '+3 for "009" applies to 0 rows' in said.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--points nan", "Give --points from"),
        ("--points 1 --student 999", "No rows of the roster"),
        ("--points 1 --student 008", "is in the team larks"),
    ],
)
def test_a_bad_adjustment_is_refused_and_not_logged(course, flags, words):
    said = course.arena("team", "adjust", "owls", "--reason", "x", *flags.split(), status=2)
    assert words in said.stderr
    assert "Adjusted" not in course.arena("log").stdout

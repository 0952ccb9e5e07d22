"""From a final's matches to the standings and the gradebook."""

import re

import pytest

from arena.competition import queries
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.registry.registry import hash_token
from tests.support.command import arena
from tests.support.course import FILE, FIRST, SECOND, Course, table
from tests.support.reports import Parsed


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Its commands don't write the sites, which takes most of their time."""
    monkeypatch.setattr("arena.competition.finals.publish.write_site", lambda *_: None)
    return Course(tmp_path)


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_every_form_of_the_standings_has_the_ranges_and_the_baselines(tmp_path):
    course = Course(tmp_path)
    for team, code in ("owls", "same"), ("larks", "same"), ("rooks", "other"):
        course.send(team, code)
    course.fill_final(1)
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
    baseline = Parsed((course.out / "final/site/bots/random.html").read_text()).text
    assert ("Matches 12" in baseline, "Rank" in baseline) == (True, False)
    assert "Rank " in Parsed((course.out / "final/site/bots/owls.html").read_text()).text
    overall, (first,) = queries.standings(
        LiveScoreboard(course.registry), course.registry.team("owls")
    )
    assert (overall.best_rank, overall.worst_rank) == (1, 3)
    assert dict(first.baselines) == {"random": "not yet clear"}


def test_a_total_is_the_weighted_rounds_less_penalties_plus_adjustments(course):
    course.send("owls", "first", FIRST, hours=25)
    course.send("larks", "theirs", FIRST, hours=30)
    course.send("larks", "better", SECOND)
    course.arena("team", "extend", "larks", "2d", "--round", "One")
    course.arena("team", "adjust", "owls", "--points", "5", "--reason", "a bug")
    course.arena("team", "adjust", "owls", "--points", "-1.5", "--reason", "x", "--student", "009")
    for number in (1, 2):
        course.fill_final(number)
    rows = course.grades()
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


def test_grades_before_any_final_are_empty_and_not_zero(course):
    course.send("owls", "code")
    said = course.arena("grades")
    row = table(said.stdout)[0]
    assert (row["One points"], row["total"], row["provisional"]) == ("", "", "true")
    assert "No final has been played" in said.stderr


def test_a_closed_round_keeps_its_members_and_an_adjustment_its_students(course):
    course.serve(FILE.replace(SECOND.isoformat(), "2999-01-01T00:00:00Z"))
    course.enter("owls", "larks")
    course.fill_final(1)
    course.arena("team", "adjust", "owls", "--points", "2", "--reason", "x")
    course.arena("team", "adjust", "owls", "--points", "3", "--reason", "y", "--student", "009")
    before, token = course.grades(), course.registry.team("larks").token_hash
    roster = "ID,total,team\n007,old,larks\n008,old,larks\n011,old,wrens\n012,old,owls\n"
    (course.folder / "new.csv").write_text(roster)
    assert "--update" in course.arena("team", "add", "--csv", "new.csv", status=2).stderr
    said = course.arena("team", "add", "--csv", "new.csv", "--update", "--students")
    (new,) = table(said.stdout)
    assert (new["ID"], course.registry.team_with_hash(hash_token(new["token"])).name) == (
        "011",
        "wrens",
    )
    assert course.registry.team("larks").token_hash == token
    for change in (
        "007, old moves from owls to larks.",
        "012, old joins owls.",
        "test leaves owls",
    ):
        assert change in said.stderr
        assert change in course.arena("log").stdout
    after = course.grades()
    for student, adjustment in ("007", "2"), ("008", "0"), ("009", "5"):
        kept = ("One points", "One grade", "adjustment", "total")
        assert [after[student][key] for key in kept] == [before[student][key] for key in kept]
        assert after[student]["adjustment"] == adjustment
    assert (after["007"]["team"], after["007"]["note"]) == ("larks", "One: in owls")
    assert (after["007"]["total 2"], after["009"]["note"]) == ("old", "not on the roster now")
    assert (after["012"]["total"], after["012"]["note"]) == ("0", "One: in no team")


def test_the_overall_standings_weigh_each_round_whatever_its_number_of_boards(course):
    third = '    { name = "Three", deadline = 2999-01-01T00:00:00Z },\n]\n'
    file = FILE.replace("weight = 0.6", "weight = 3, weights.abcs = 5").removesuffix("]\n") + third
    course.serve(file)
    course.enter("owls", "larks")
    for number in (1, 2):
        course.fill_final(number)
    first, second = (course.points("--round", number) for number in (1, 2))
    assert sum(map(float, second.values())) == pytest.approx(750, abs=0.02)
    said = course.arena("standings", "--format", "csv")
    rows = table(said.stdout)
    assert {row["team"]: float(row["points"]) for row in rows} == pytest.approx(
        {team: 0.4 * float(first[team]) + 3 * float(second[team]) / 5 for team in first}, abs=0.02
    )
    assert "The final of Three is still to come" in said.stderr
    assert (course.out / "standings.csv").read_text() == said.stdout
    page = (course.out / "standings.html").read_text()
    assert "Provisional standings" in page
    shown = list(map(float, re.findall("<td><b>(.*)</b>", page.partition("</table>")[0])))
    assert shown == pytest.approx([float(row["points"]) for row in rows], abs=0.06)
    course.serve(file.replace("00Z }", "00Z, weight = 0 }"))
    assert course.arena("standings").stdout.startswith("Final overall standings")
    assert "Final standings" in (course.out / "standings.html").read_text()


def test_the_saved_copy_is_used_with_a_warning_once_the_original_changes(course):
    course.file.write_text(FILE.replace('"One"', '"Uno"'))
    said = arena("grades", "--out", course.out)
    assert ("One points" in said.stdout, f'"{course.file}" has changed' in said.stderr) == (1, 1)
    assert "Uno points" in course.arena("grades").stdout
    course.file.unlink()
    assert "has changed" not in arena("grades", "--out", course.out).stderr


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


def test_each_platform_gets_one_column_of_grades_and_excel_gets_its_mark(tmp_path):
    def written(*flags):
        done = course.arena("grades", "--format", *flags)
        assert done.stdout.startswith("\ufeff")
        return table(done.stdout[1:])

    course = Course(tmp_path)
    course.enter("owls", "larks")
    course.fill_final(1)
    course.arena("team", "add", "staff")
    course.arena("team", "adjust", "owls", "--points", 5, "--reason", "très bien")
    rows = course.grades()
    assert written("excel") == list(rows.values())
    assert "total" not in written("excel", "--round", "One")[0]
    possible, first, *others = written("canvas")
    assert (possible["Student"], possible["Competition"], len(others)) == (
        "Points Possible",
        "100",
        3,
    )
    assert list(first.values()) == ["", "", "007", "a@x.test", "", rows["007"]["total"]]
    first, *_ = written("moodle", "--round", 1)
    assert (first["ID number"], first["Competition: One"]) == ("007", rows["007"]["One grade"])
    assert '"staff"' in course.arena("grades", "--format", "moodle").stderr

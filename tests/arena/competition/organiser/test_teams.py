"""Renaming and removing teams."""

import json

import pytest

from arena.competition import queries
from arena.competition.errors import Unavailable
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.organiser import Organiser
from arena.competition.registry import renaming, submissions
from arena.competition.registry.records import Student
from arena.store.reader import read
from engine.errors import BadInput
from tests.support.command import arena, wait_until
from tests.support.competition import Service, bot
from tests.support.course import ONE_ROUND, ROSTER, Course
from tests.support.submissions import send
from tests.support.web import Visitor


def without_names(rows):
    return [{key: cell for key, cell in row.items() if key != "team"} for row in rows.values()]


def test_a_renamed_team_keeps_its_grades_and_its_old_name_is_on_no_page(tmp_path):
    course = Course(tmp_path)
    course.enter("owls", "larks", "rooks")
    course.arena("team", "extend", "owls", "2d", "--round", 1)
    course.arena("team", "adjust", "owls", "--points", 3, "--reason", "a bug report")
    course.fill_final(1)
    points, grades = course.points(), course.grades()
    matches = arena("export", course.out / "final").stdout

    course.arena("team", "rename", "owls", "Áuks")
    assert course.points() == {key.replace("owls", "Áuks"): each for key, each in points.items()}
    assert without_names(course.grades()) == without_names(grades)
    assert course.grades()["007"]["team"] == "Áuks"
    exported = arena("export", course.out / "final").stdout
    assert sorted(exported.splitlines()) == sorted(matches.replace("owls", "Áuks").splitlines())
    course.arena("publish", "--to", "public")
    files = [path for path in (tmp_path / "public").rglob("*") if path.is_file()]
    assert [path for path in files if b"owls" in path.read_bytes() or "owls" in path.name] == []

    assert "moves" not in course.arena("team", "add", "--csv", "roster.csv", "--update").stderr
    assert "before" in course.arena("team", "add", "Owls", status=2).stderr
    assert "already" in course.arena("team", "rename", "larks", "áuks", status=2).stderr
    course.arena("team", "rename", "Áuks", "owls")
    assert (course.grades(), arena("export", course.out / "final").stdout) == (grades, matches)


def test_an_upload_that_a_rename_or_a_removal_overtakes_is_refused_and_not_lost_silently(tmp_path):
    course = Course(tmp_path)
    course.arena("team", "rename", "owls", "auks")
    Organiser(course.registry).remove("rooks")
    for team in ("owls", "rooks"):
        with pytest.raises(Unavailable, match="renamed or removed"):
            send(course.registry, team, {"bot.py": ""})


def test_work_that_a_rename_overtakes_harms_nothing(tmp_path):
    course = Course(tmp_path)
    entry, team = course.send("owls", "# mine"), course.registry.team("owls")
    course.enter("larks")
    course.fill_final(1)
    organiser = Organiser(course.registry)
    submissions.record_recheck(course.registry, entry)
    organiser.rename("owls", "auks")
    submissions.record_recheck(course.registry, entry)
    assert queries.standings(LiveScoreboard(course.registry), team) == (None, [])
    assert organiser.rename("auks", "owls") == "Renamed the team auks to owls."


def test_the_next_command_completes_a_rename_that_was_killed(tmp_path, tmp_path_factory):
    course = Course(tmp_path)
    course.enter("owls", "larks", "rooks")
    course.fill_final(1)
    whole = course.copy(tmp_path_factory.mktemp("whole"))
    Organiser(whole.registry).rename("owls", "auks")
    renaming.rename(course.registry, "owls", "auks")  # No results folder has the new name yet.
    for each in (course, whole):
        Organiser(each.registry).disqualify("rooks", "a copy")
    assert course.points() == whole.points()
    assert float(course.points()["auks"]) > 0


@pytest.mark.slow
def test_a_rename_keeps_the_bracket_and_a_late_entry_still_joins_the_final(tmp_path):
    def bracket():
        return course.arena("bracket", "--format", "json").stdout

    course = Course(tmp_path, ONE_ROUND + "bracket = { best_of = 1, hidden = false }")
    course.enter("owls", "larks")
    course.final()
    course.arena("bracket", "--play", "--workers", 1)
    before, points = bracket(), course.points()
    course.arena("team", "rename", "owls", "auks")
    assert json.loads(bracket()) == json.loads(before.replace("owls", "auks"))
    assert "owls" not in (course.out / "final/site/bracket/index.html").read_text()
    course.arena("team", "extend", "rooks", "1d")
    course.enter("rooks", hours=1)
    course.final()
    assert course.points()["auks"] == points["owls"]
    assert float(course.points()["rooks"]) > 0
    course.arena("publish", "--to", "public")
    for folder in (tmp_path / "public", course.out / "bracket", *course.out.glob("finals/*")):
        arena("verify", folder)


@pytest.mark.slow
def test_a_running_ladder_follows_a_rename_and_a_removal(tmp_path):
    file = 'games = ["connect-four"]\nworkers = 1\nhosting.sandbox = false\nladder.precision = 1'
    with Service(tmp_path, file) as service:
        team = service.team("owls")
        member = Visitor(service.web, team)
        assert team.submit(bot()).passed
        wait_until(lambda: service.row("connect-four", "owls"))
        played = team.versions()[0].matches
        service.organise("team", "rename", "owls", "auks")
        wait_until(lambda: [each for each in team.versions() if each.matches > played + 200])
        wait_until(lambda: service.row("connect-four", "auks"))
        assert not service.row("connect-four", "owls")
        assert "auks" in member.get("team").text
        wait_until(lambda: "owls" not in member.get("index.html").text)
        with read(service.out) as store:
            assert {key.partition("@")[0] for key in store.versions()} == {"auks", "random"}
            assert any(lineup.kept_digest for lineup in store.lineups())

        member.post("team/withdraw")
        service.organise("team", "remove", "auks")
        wait_until(lambda: service.board("connect-four").matches == 0)
        assert "before" in service.organise("team", "add", "auks", status=2).stderr
    arena("verify", service.out)


def test_a_team_is_removed_only_if_nothing_that_counts_is_lost(tmp_path):
    def refusal(team):
        return course.arena("team", "remove", team, status=2).stderr

    course = Course(tmp_path)
    course.enter("owls", "larks")
    assert "It has an entry in One" in refusal("owls")
    course.fill_final(1)
    assert "It has played in the final of One" in refusal("owls")
    course.arena("team", "adjust", "rooks", "--points", 2, "--reason", "a report")
    assert "add up to +2" in refusal("rooks")
    course.arena("team", "adjust", "rooks", "--points", -2, "--reason", "a mistake")
    (tmp_path / "new.csv").write_text(ROSTER.replace("c@x.test,owls", "c@x.test,rooks"))
    assert "team renew owls" in course.arena("team", "add", "--csv", "new.csv", "--update").stderr
    assert "has grades from the team owls" in refusal("rooks")
    course.arena("team", "add", "--csv", "roster.csv", "--update")

    before = course.grades()
    assert "010, =1+1 leaves the roster" in course.arena("team", "remove", "rooks").stderr
    assert course.grades() == {id: row for id, row in before.items() if id != "010"}
    assert "rooks" not in (course.out / "final/standings.csv").read_text()
    course.arena("team", "add", "rooks")


def test_removing_a_team_never_changes_the_grade_of_a_student_who_has_moved(tmp_path):
    course = Course(tmp_path)
    organiser = Organiser(course.registry)
    organiser.adjust("owls", 5, "did the work", "007")
    organiser.adjust("owls", -5, "did none of it", "009")
    moved = [Student("larks", {"ID": id}) for id in ("007", "008", "009")]
    organiser.enrol(moved, tmp_path, print, replace=True)
    with pytest.raises(BadInput, match=r"007 has an adjustment of \+5"):
        organiser.remove("owls")
    for points in (0.1, 0.2, -0.3):
        organiser.adjust("rooks", points, "a mistake")
    assert organiser.remove("rooks") == ["Removed the team rooks."]

"""The life of a final, through the organiser's commands. Every final here is really played."""

import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from arena.competition.finals import play
from arena.config.calendar import ExtraTime
from arena.store.reader import read
from tests.support import faulty
from tests.support.command import arena, count_matches, leaderboards, start_arena, wait_until
from tests.support.competition import RANDOM
from tests.support.course import FILE, FIRST, ONE_ROUND, Course, table
from tests.support.installing import install  # noqa: F401
from tests.support.reports import Parsed, fill

STILL_OPEN = ONE_ROUND.replace(FIRST.isoformat(), "2999-01-01T00:00:00Z")
CRASHES_AT_TIMES = RANDOM.replace(
    "        return", '        assert turn.random.random() < 0.9, "private words"\n        return'
)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("published"), FILE)
    course.enter("owls", "larks")
    course.final("--round", "One")
    return course


@pytest.fixture
def course(published, tmp_path):
    """The final of round One is published, among owls, larks and a baseline."""
    return published.copy(tmp_path)


@pytest.fixture
def faulty_game(install):  # noqa: F811
    install(faulty="tests.support.faulty:GAME")


def interrupt(course, monkeypatch, *flags):
    def play_until_ctrl_c(*arguments, **options):
        play_tournament(*arguments, **options)
        raise KeyboardInterrupt

    play_tournament = play.play_tournament
    with monkeypatch.context() as patch:
        patch.setattr(play, "play_tournament", play_until_ctrl_c)
        course.final(*flags, status=130)


def test_a_rehearsal_is_private_and_the_real_final_has_new_deals(tmp_path, monkeypatch):
    course = Course(tmp_path, STILL_OPEN)
    course.enter("owls", "larks")
    assert "add --now" in course.final(status=2).stderr
    assert "This was a rehearsal" in course.final("--now").stderr
    assert not (course.out / "final").exists()
    assert "from the ladder" in course.arena("standings").stderr
    assert course.grades()["007"]["points"] == ""
    interrupt(course, monkeypatch, "--now")
    course.serve(ONE_ROUND)
    assert "Final standings" in course.final().stdout
    *rehearsals, real = course.secrets()
    assert len({*rehearsals, real}) == 3
    with read(course.out / "final") as final, read(course.out) as ladder:
        assert final.secret() == real != ladder.secret()


def test_a_rehearsal_after_the_deadline_is_no_real_final(course):
    before = course.grades(), count_matches(course.out / "final")
    said = course.final("--round", "One", "--now", "--fresh", "--matches", 6)
    assert "This is a rehearsal of the final of One." in said.stderr
    assert "This was a rehearsal" in said.stderr
    assert (course.grades(), count_matches(course.out / "final")) == before


@pytest.mark.slow
def test_extra_time_that_is_taken_back_takes_the_points_of_its_late_entry(course):
    before = course.grades()["010"]
    course.enter("rooks", hours=100)
    course.arena("team", "extend", "rooks", "5d", "--round", "One")
    course.final("--round", "One")
    assert float(course.grades()["010"]["One points"]) > 0
    assert "no entry" in course.arena("team", "extend", "rooks", "0", "--round", "One").stderr
    columns = [name for name in before if name.startswith("One")]
    assert [course.grades()["010"][name] for name in columns] == [before[name] for name in columns]


def test_a_late_entry_plays_new_deals_and_changes_no_other_teams_points(course):
    before, matches = course.points("--round", "One"), count_matches(course.out / "final")
    course.arena("team", "extend", "rooks", "5d", "--round", "One")
    course.enter("rooks", hours=100)
    assert course.standings("--round", "One")["owls"]["provisional"] == "true"
    assert "The late entry of rooks" in course.final("--round", "One").stderr
    after = course.standings("--round", "One")
    assert {team: row["points"] for team, row in after.items() if team != "rooks"} == {
        team: before[team] for team in ("owls", "larks")
    }
    points, rank = (float(after["rooks"][key]) for key in ("points", "abcs expected rank"))
    assert points == pytest.approx(100 * (3 - rank + 1) / 3, abs=0.01)
    assert after["rooks"]["provisional"] == "false"
    assert len(set(course.secrets())) == 2
    assert count_matches(course.out / "final") == matches
    assert "No match was played" in course.final("--round", "One").stderr
    course.arena("publish", "--to", "public")
    assert "Confirmed 8 matches" in arena("verify", course.folder / "public/more-1").stdout


@pytest.mark.slow
def test_a_late_entry_gets_the_points_of_its_strength_in_the_published_field(tmp_path):
    built_in = "from bots.builtin.games.higgins import {0}\n{0}.run()\n"
    file = ONE_ROUND.replace("abcs", "higgins").replace("matches = 8", "matches = 80")
    course = Course(tmp_path, file)
    course.enter("owls", "larks", "rooks")
    course.final()
    before = course.points()
    course.arena("team", "extend", "rooks", "1d")
    course.send("rooks", built_in.format("Expert"), hours=1)
    course.final()
    after = course.points()
    assert float(after.pop("rooks")) > 99
    assert after.items() < before.items()
    course.arena("team", "extend", "rooks", "0")
    course.arena("team", "disqualify", "owls")
    assert float(course.points()["rooks"]) > 99


def test_points_come_from_the_final_as_it_was_played(course):
    before = course.grades()
    changed = FILE.replace(
        "weight = 0.4", 'weight = 0.4, points = "rank", games = ["abcs", "dice"]'
    )
    course.serve(f"weights.abcs = 7\n{changed}")
    assert course.grades() == before
    assert "add --fresh" in course.final("--round", "One").stderr
    assert course.grades() == before


@pytest.mark.slow
def test_a_final_from_another_file_gives_points_for_its_own_boards_only(tmp_path):
    file = ONE_ROUND.replace(f"deadline = {FIRST.isoformat()}", "")
    course = Course(tmp_path, file.replace('["abcs"]', '["dice", "corner"]'))
    course.enter("owls", "larks")
    (tmp_path / "other.toml").write_text(file)
    arena("final", "other.toml", "--workers", 1, cwd=tmp_path)
    points = [float(course.grades()[student]["points"]) for student in ("007", "008")]
    assert sum(points) == pytest.approx(150, abs=0.02)


def test_a_published_final_stays_until_the_next_one_is_over(course, monkeypatch):
    def state():
        return count_matches(course.out / "final"), course.standings("--round", "One")

    before = state()
    interrupt(course, monkeypatch, "--round", "One", "--matches", 6, "--fresh")
    assert state() == before
    assert "No match was played" in course.final("--round", "One").stderr
    assert (state()[0], len(set(course.secrets()))) == (6, 2)


KILL_AT_A_STEP = """
import os, sys
from arena.cli import main
from arena.competition import organiser

steps, finish = int(sys.argv.pop(1)), organiser.Organiser._finish

def count_down(event, arguments):
    global steps
    is_page = "/site/" in str(arguments[0]) and "index" not in str(arguments[1:])
    if event in ("os.rename", "os.symlink", "os.remove") and not is_page:
        if (steps := steps - 1) < 0:
            os.kill(os.getpid(), 9)

def finish_and_count(*arguments):
    sys.addaudithook(count_down)
    return finish(*arguments)

organiser.Organiser._finish = finish_and_count
main()
"""


@pytest.mark.slow
def test_after_a_kill_at_any_step_of_publishing_the_old_or_the_new_final_stands(
    course, tmp_path, monkeypatch
):
    def files(folder):
        final = folder / "final"
        page = Parsed((final / "site/index.html").read_text()).text
        return count_matches(final), (final / "standings.csv").read_text(), page

    old = files(course.out)
    interrupt(course, monkeypatch, "--round", "One", "--matches", 6, "--fresh")
    seen = []
    for steps in count():
        copy = course.copy(tmp_path / str(steps))
        command = "-c", KILL_AT_A_STEP, str(steps), "final", copy.file, "--round=1", "--workers=1"
        done = subprocess.run([sys.executable, *command], capture_output=True)
        if done.returncode != -signal.SIGKILL:
            break
        seen.append(files(copy.out))
        sheet = copy.arena("standings", "--round", "One", "--format", "csv").stdout
        repaired = files(copy.out)
        assert repaired[:2] == (6, sheet)
        assert seen[-1] in (old, repaired)
        assert (copy.out / "standings.csv").read_text() == copy.arena(
            "standings", "--format", "csv"
        ).stdout
    assert done.returncode == 0, done.stderr
    assert (old in seen, len(seen) > 4) == (True, True)


def test_a_disqualified_team_leaves_every_rating_and_reinstating_restores_them(course):
    def ratings():
        found = (leaderboards(folder)[0] for folder in (course.out, course.out / "final"))
        return [(each["matches"], [row["bot"] for row in each["rows"]]) for each in found]

    ledger = course.ledger()
    fill(course.out, ["abcs"], [*ledger.entrants(ledger.rounds[0]).values(), "random"], 2)
    before = ratings(), course.standings("--round", "One")
    course.arena("team", "disqualify", "owls", "--reason", "student 007 copied")
    for (matches, bots), (all_matches, _) in zip(ratings(), before[0], strict=True):
        assert (3 * matches, set(bots)) == (all_matches, {"larks", "random"})
    assert course.points("--round", "One") == {"larks": "100.0", "owls": "0.0", "rooks": "0.0"}
    public = [course.out / "standings.csv", *(course.out / "final").glob("**/*.*")]
    text = b"".join(path.read_bytes() for path in public)
    assert [word in text for word in (b"disqualified", b"007 copied", b"x.test")] == [1, 0, 0]
    assert "007 copied" in course.arena("grades").stdout
    course.arena("team", "reinstate", "owls")
    assert (ratings(), course.standings("--round", "One")) == before


@pytest.mark.slow
def test_teams_that_threw_matches_lift_nobody_once_they_are_disqualified(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    course.send("owls", RANDOM)
    course.send("larks", f"{RANDOM}\n")
    course.enter("rooks")
    course.final("--matches", 60)
    course.arena("team", "disqualify", "rooks")
    (board,) = leaderboards(course.out / "final")
    rows = course.standings()
    assert board["matches"] == 20
    for row in board["rows"]:
        assert float(rows[row["bot"]]["abcs elo"]) == pytest.approx(row["elo"], abs=0.06)


@pytest.mark.slow
def test_a_final_in_which_every_match_had_the_disqualified_team_is_played_again(tmp_path):
    course = Course(tmp_path, ONE_ROUND.replace("abcs", "corner"))
    course.enter("owls", "larks", "rooks")
    course.final()
    course.arena("team", "disqualify", "rooks")
    assert "no match left" in course.arena("standings").stderr
    assert play.is_due(course.ledger(), course.ledger().rounds[0])
    assert "Final standings" in course.final().stdout
    assert sum(map(float, course.points().values())) == pytest.approx(150, abs=0.02)


@pytest.mark.slow
def test_the_matches_of_a_team_that_is_disqualified_during_a_final_stop(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    course.enter("owls", "larks")
    slow = RANDOM.replace(
        "        return", '        __import__("time").sleep(0.002)\n        return'
    )
    course.send("rooks", slow)
    with start_arena("final", course.file, "--matches", 9000) as final:
        wait_until(lambda: count_matches(course.out / "finals/1"))
        course.arena("team", "disqualify", "rooks")
        output, errors = final.communicate()
    assert "Final standings" in output, errors
    assert leaderboards(course.out / "final")[0]["matches"] == 3000
    assert count_matches(course.out / "final") < 6000
    course.arena("team", "reinstate", "rooks")
    assert "The entries of rooks are still to play" in course.arena("standings").stderr


@pytest.mark.slow
@pytest.mark.usefixtures("faulty_game")
def test_a_final_with_cancelled_groups_stays_provisional_and_names_the_bots(tmp_path, monkeypatch):
    course = Course(tmp_path, ONE_ROUND.replace("abcs", "faulty:rarity=4"))
    course.enter("owls", "larks")
    said = course.final("--matches", 100, status=1)
    assert "Provisional standings" in said.stdout
    for text in (said.stderr, course.arena("log").stdout):
        assert ("these were seated:" in text, "owls in" in text, "larks in" in text) == (1, 1, 1)
    assert course.grades()["007"]["provisional"] == "true"
    assert not play.is_due(course.ledger(), course.ledger().rounds[0])
    monkeypatch.setenv(faulty.FIXED, "1")
    assert "Final standings" in course.final().stdout
    assert len(set(course.secrets())) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("faulty_game")
def test_a_final_whose_board_is_stopped_names_the_bots_in_the_log(tmp_path):
    course = Course(tmp_path, ONE_ROUND.replace("abcs", "faulty:rarity=1"))
    course.enter("owls", "larks")
    assert "standings" not in course.final("--matches", 400, status=1).stdout
    assert "these were seated: " in course.arena("log").stdout


def test_the_public_copy_verifies_and_holds_no_log_path_or_time_of_entry(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    assert "has not been played" in course.arena("publish", "--to", "public", status=2).stderr
    course.enter("owls")
    course.send("larks", CRASHES_AT_TIMES)
    course.final()
    private = [b"private words", os.fsencode(tmp_path)]
    assert private[0] in (course.out / "final/arena.sqlite").read_bytes()
    course.arena("publish", "--to", "public")
    public = tmp_path / "public"
    text = b"".join(path.read_bytes() for path in public.rglob("*") if path.is_file())
    assert not any(word in text for word in [*private, b"Entered", b"2020-03-01", b"class Mine"])
    assert "Confirmed 8 matches" in arena("verify", public).stdout
    assert table((public / "standings.csv").read_text()) == list(course.standings().values())
    assert (course.out.stat().st_mode & 0o777, public.stat().st_mode & 0o777) == (0o700, 0o755)


def test_a_backup_that_is_restored_never_resumes_a_final(course, monkeypatch):
    interrupt(course, monkeypatch, "--round", "One", "--matches", 6, "--fresh")
    course.arena("backup", "--to", "backup")
    shutil.rmtree(course.out)
    (course.folder / "backup").rename(course.out)
    assert "every entry has played already" in course.final("--round", "One").stderr


def test_standings_are_provisional_while_a_team_may_submit(course):
    days = (datetime.now(UTC) + timedelta(days=1) - FIRST).days
    assert not course.arena("standings", "--round", "One").stderr.count("provisional")
    course.registry.extend("rooks", ExtraTime(days * 86400), 1)
    assert "rooks may submit until" in course.arena("standings", "--round", "One").stderr

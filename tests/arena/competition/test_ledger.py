"""Which bot counts in which round, and which settings a round has. No match is played."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from arena.competition.finals.play import is_due
from arena.competition.ledger import Ledger
from arena.competition.registry import submissions
from arena.competition.registry.records import SubmissionState
from arena.competition.rules.lateness import describe_late_period, notice
from arena.competition.rules.rounds import find_round
from arena.config.calendar import ExtraTime
from arena.store.reader import read
from engine.errors import BadInput
from tests.support.command import exported
from tests.support.course import FILE, TOP, Course
from tests.support.reports import fill, package

HOUR = 3600
NOW = datetime.now(UTC)


def week(number, hours, keys=""):
    """A round whose deadline is so many hours from now."""
    deadline = (NOW + timedelta(hours=hours)).isoformat()
    return f'[[rounds]]\nname = "Week {number}"\ndeadline = {deadline}\n{keys}\n'


def weeks(folder, *text):
    return Course(folder, TOP + "".join(text))


def entered(course):
    """The number of each team's entry, in each round."""
    ledger = course.ledger()
    return [
        {team: entry.number for team, entry in ledger.entries(round).items()}
        for round in ledger.rounds
    ]


def first_is_due(course):
    return is_due(course.ledger(), course.ledger().rounds[0])


def test_a_teams_last_bot_carries_over_and_a_later_one_does_not_go_back(tmp_path):
    course = weeks(tmp_path, week(1, -1), week(2, 1))
    for team, hours in ("owls", -3), ("larks", -2), ("owls", 0):
        course.send(team, f"{hours}", NOW, hours=hours)
    assert entered(course) == [{"owls": 1, "larks": 1}, {"owls": 2, "larks": 1}]


@pytest.mark.parametrize("change", ["move_time = 0.5", 'games = ["dice"]', 'hosting.memory = "2G"'])
def test_a_bot_must_qualify_again_where_the_terms_have_changed(tmp_path, change):
    course = weeks(tmp_path, week(1, -1), week(2, 1, change), week(3, 2, "weight = 2"))
    course.send("owls", "a", NOW, hours=-2)
    assert entered(course) == [{"owls": 1}, {}, {"owls": 1}]
    two = course.ledger().rounds[1]
    (entry,) = course.ledger().awaiting_recheck(two)
    failed = replace(entry, state=SubmissionState.FAILED, terms=two.terms)
    submissions.record_recheck(course.registry, failed)
    assert course.standings()["owls"]["note"] == "its bot failed the check for this round"
    submissions.record_recheck(course.registry, replace(failed, state=SubmissionState.QUALIFIED))
    assert entered(course) == [{"owls": 1}] * 3


def test_extra_time_is_for_one_round_and_may_be_given_after_the_submission(tmp_path):
    course = weeks(tmp_path, week(1, -1), week(2, 1))
    course.send("larks", "a", NOW, hours=-2)
    course.send("owls", "b", NOW, hours=-0.5)
    assert not first_is_due(course), "One bot can't play a final."
    said = course.arena("team", "extend", "owls", "90m", "--round", 1).stderr
    assert "Submission 1 counts for Week 1, with no penalty. It was sent for a later round" in said
    assert entered(course)[0] == {"larks": 1, "owls": 1}
    ledger, now = course.ledger(), NOW.timestamp()
    assert [ledger.round_for(team, now).number for team in ("larks", "owls")] == [2, 1]
    assert ledger.round_for("owls", now + 1.1 * HOUR) is None
    assert not first_is_due(course)
    course.arena("team", "extend", "owls", "45m", "--round", 1)
    assert first_is_due(course)
    course.arena("team", "extend", "owls", "0", "--round", 1)
    assert entered(course) == [{"larks": 1}, {"larks": 1, "owls": 1}]


def test_extra_time_does_not_turn_the_next_rounds_bot_into_a_late_entry(tmp_path):
    course = Course(tmp_path, FILE.replace('"3d"', '"2d"'))
    course.send("owls", "on time")
    course.send("owls", "for the next round", hours=68)
    said = course.arena("team", "extend", "owls", "1d", "--round", "One").stderr
    assert "Its deadline is 2020-03-02 18:00:00+00:00" in said
    assert "Submission 1 counts for One, with no penalty." in said
    assert entered(course) == [{"owls": 1}, {"owls": 2}]
    assert course.grades()["007"]["One penalty %"] == "0"


def test_in_the_late_period_a_bot_goes_to_the_open_round_unless_the_team_needs_or_chooses(tmp_path):
    def send(team, code, **options):
        number, ledger = course.send(team, code, **options).number, course.ledger()
        return notice(ledger.rounds, ledger.teams[team], ledger.sent(team), number)

    course = Course(tmp_path)
    assert send("owls", "on time", hours=0) is None
    assert '--round "One"' in send("owls", "next", hours=20)
    assert "lose 10% of that grade" in send("larks", "has no entry", hours=20)
    assert entered(course) == [{"owls": 1, "larks": 1}, {"owls": 2, "larks": 1}]
    ledger = course.ledger()
    assert describe_late_period(ledger.rounds[0], ledger.teams["owls"], ledger.sent("owls")) == (
        "Submission 1 counts for One, which takes late work until 2020-03-04 18:00:00+00:00."
    )
    assert "by 2020-03-04 18:00:00+00:00" in send("owls", "late", hours=25, round=1)
    assert [each["owls"] for each in entered(course)] == [3, 2]
    assert course.grades()["007"]["One penalty %"] == "20"
    assert send("owls", "on time", hours=26, round=1) is None
    assert course.grades()["007"]["One late"] == "no"


def test_a_later_edit_of_a_deadline_moves_no_submission(tmp_path):
    course = weeks(tmp_path, week(1, -2), week(2, 1))
    course.send("owls", "a", NOW, hours=-3)
    course.send("owls", "b", NOW, hours=-1)
    course.serve(TOP + week(1, -0.5) + week(2, 1))
    assert entered(course) == [{"owls": 1}, {"owls": 2}]


def test_a_final_waits_for_the_checks_of_its_own_round_only(tmp_path):
    course = weeks(tmp_path, week(1, -1), week(2, 1))
    course.enter("owls", "larks", deadline=NOW, hours=-2)
    submissions.add(course.registry, package("owls"), "", NOW.timestamp(), 2)
    assert first_is_due(course)
    submissions.add(course.registry, package("larks"), "", NOW.timestamp() - 2 * HOUR, 1)
    assert "from larks are still to be checked" in course.final("--round", 1, status=2).stderr


def test_withdrawing_leaves_the_earlier_rounds_as_they_are_even_after_extra_time(tmp_path):
    course = weeks(tmp_path, week(1, -1), week(2, 1))
    course.send("owls", "a", NOW, hours=-2)
    submissions.withdraw(course.registry, "owls", 2)
    course.arena("team", "extend", "owls", "90m", "--round", 1)
    assert entered(course) == [{"owls": 1}, {}]
    course.send("owls", "b", NOW, hours=0, round=2)
    assert entered(course) == [{"owls": 1}, {"owls": 2}]


def test_a_round_that_is_over_keeps_its_games_and_limits_when_the_file_changes(tmp_path):
    course = weeks(tmp_path, week(1, -1, 'games = ["dice"]'), week(2, 1))
    course.serve(f"{TOP}move_time = 5\n{week(1, -1)}{week(2, 1)}{week(3, 2)}")
    played = [(*round.config.games, round.config.move_time) for round in course.ledger().rounds]
    assert played == [("dice", 1), ("abcs", 5), ("abcs", 5)]


def test_a_round_that_has_begun_can_be_renamed_but_not_moved_or_removed(tmp_path):
    course = weeks(tmp_path, week(1, -1), week(2, 1), week(3, 2))
    for text in (week(2, 1) + week(3, 2), week(1, -1), week(1, -1) + week(3, 2), ""):
        with pytest.raises(BadInput, match="must keep that place"):
            course.serve(TOP + text)
    rounds = course.serve(TOP + week("one", -1) + week(2, 1) + week(4, 1.5) + week(3, 2))
    assert find_round(rounds, "week ONE") == find_round(rounds, "1") == rounds[0]
    with pytest.raises(BadInput, match="Week one"):
        find_round(rounds, "Week on")


def test_new_limits_within_a_round_keep_the_old_ladder_and_check_the_bots_again(tmp_path):
    course = weeks(tmp_path, week(1, 1))
    fill(course.out, ["abcs"], [course.send("owls", "a", NOW).package, "random"])
    (after,) = course.serve(TOP + week(1, 1, "move_time = 0.5"))
    (old,) = after.old_ladders
    assert len({row["match"] for row in exported(old)}) == 4
    with read(after.folder) as store:
        assert (store.count_all(), store.settings()["move_time"]) == (0, 0.5)
    assert len(course.ledger().awaiting_recheck(after)) == 1


def test_serve_refuses_new_limits_until_the_organiser_says_so(tmp_path):
    course = weeks(tmp_path, week(1, 1))
    fill(course.out, ["abcs"], ["owls", "random"])
    course.file.write_text(course.file.read_text() + "move_time = 0.5")
    said = course.arena("serve", "--listen", "127.0.0.1:0", "--workers", 1, status=2).stderr
    assert re.search("Week 1: .*move_time 1 s, not 0.5 s.*--new-ladder", said)
    assert not course.ledger().rounds[0].old_ladders


def test_a_final_waits_for_a_day_of_extra_time_that_has_25_hours(tmp_path):
    course = Course(tmp_path, f'{TOP}timezone = "Europe/Berlin"\ndeadline = 2020-10-24T18:00:00')
    course.registry.extend("owls", ExtraTime.parse("1d"))
    course.registry.extend("larks", ExtraTime.parse("24h30m"))
    ledger = course.ledger()
    ledger.now = datetime.fromisoformat("2020-10-25T17:45:00+01:00").timestamp()
    assert ledger.open_reason(ledger.current) == "owls may submit until 2020-10-25 18:00:00+01:00."


def test_one_teams_ledger_does_not_wait_while_another_thread_reads_every_team(
    tmp_path, monkeypatch
):
    course = weeks(tmp_path, week(1, 1))
    course.send("owls", "a", NOW, hours=0)
    receipts, has_begun, may_end = submissions.receipts, Event(), Event()

    def slow_for_all(registry, only=None):
        if only is None:
            has_begun.set()
            may_end.wait()
        return receipts(registry, only)

    monkeypatch.setattr(submissions, "receipts", slow_for_all)
    whole = course.ledger()
    own = Ledger(course.registry, whole.rounds, whole.teams["owls"])
    with ThreadPoolExecutor(2) as threads:
        try:
            threads.submit(whole.sent, "owls")
            assert has_begun.wait(30)
            assert len(threads.submit(own.sent, "owls").result(30)) == 1
        finally:
            may_end.set()

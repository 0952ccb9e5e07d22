"""What the standings say while rounds, checks and late entries are still to come."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from arena.competition.finals.scoreboard import LiveScoreboard, Scoreboard
from arena.competition.ladder.ladder import Ladder
from arena.competition.registry import submissions
from arena.competition.registry.records import SubmissionState
from arena.store.writer import write
from tests.support.course import TOP, Course
from tests.support.reports import Parsed, fill

FIRST, LATER = datetime.now(UTC) - timedelta(days=3), "2999-01-01T00:00:00Z"
FILE = f"""{TOP}
rounds = [
    {{ name = "Warm-up", deadline = {FIRST.isoformat()}, weight = 0, points = "rank" }},
    {{ name = "Two", deadline = {LATER} }},
]
"""


@pytest.fixture(autouse=True)
def _no_sites(monkeypatch):
    monkeypatch.setattr("arena.competition.finals.publish.write_site", lambda *_: None)


@pytest.fixture
def course(tmp_path):
    """Owls and larks have played the final of the warm-up."""
    course = Course(tmp_path, FILE)
    course.enter("owls", "larks", deadline=FIRST)
    course.fill_final(1)
    return course


def scoreboard(course):
    return Scoreboard(course.ledger())


def first_final(course):
    return (board := scoreboard(course)).final(board.ledger.rounds[0])


def test_after_a_round_of_weight_0_no_team_is_first(course):
    assert [(row["rank"], row["points"]) for row in course.standings().values()] == [
        ("", "0.0")
    ] * 3
    text = Parsed((course.out / "standings.html").read_text()).text
    assert "No team has a rank yet" in text
    assert re.search(r"The final of Warm-up .* 100\.0 rank 1 .*R is the team's rank on", text)


def test_provisional_standings_name_the_round_and_what_it_waits_for_but_no_team(course):
    assert scoreboard(course).overall().why_provisional == "Two is waiting for the deadline."
    assert (first_final(course).provisional, first_final(course).why_provisional) == (False, "")
    sent = course.send("rooks", "# late", FIRST)
    assert first_final(course).why_provisional == "Warm-up is waiting for a late entry to play."
    submissions.record_verdict(course.registry, replace(sent, terms="other terms"))
    assert (
        first_final(course).why_provisional == "Warm-up is waiting for the check of a submission."
    )
    course.arena("team", "extend", "owls", "5d", "--round", "Warm-up")
    text = Parsed((course.out / "standings.html").read_text()).text
    assert "Two is waiting for the deadline." in text
    assert "Warm-up is waiting for the time for late work to end." in text


def test_a_bot_that_awaits_its_check_brings_back_no_points_that_the_team_has_lost(course):
    assert first_final(course).placing("owls").points
    (played,) = course.ledger().sent("owls")
    submissions.save_receipts(course.registry, "owls", [played._replace(withdrawn_from=1)])
    course.serve(FILE.replace(f"{LATER} ", f"{LATER}, move_time = 0.5 "))
    course.send("owls", "# for the next round", FIRST, hours=24)
    assert first_final(course).placing("owls").points == 0
    course.arena("team", "extend", "owls", "2d", "--round", "Warm-up")
    assert (
        first_final(course).why_provisional == "Warm-up is waiting for the check of a submission."
    )
    assert first_final(course).placing("owls").points == 0


def test_a_bot_keeps_its_place_on_the_ladder_until_its_new_check_has_failed(tmp_path):
    course = Course(tmp_path, TOP)
    course.enter("owls", "larks")
    fill(course.out, ["abcs"], course.ledger().entrants(course.ledger().current).values())
    before = course.points()
    (round,) = course.serve(TOP.replace('"abcs"', '"abcs", "dice"'))

    def shown():
        with write(course.out) as store:
            house_bots = [each.package for each in store.versions(["random"]).values()]
            Ladder(round, store, course.registry, Mock(suspended=set()), house_bots, None)
            return {each.package.name for each in store.versions().values() if each.shown}

    assert (shown(), course.points()) == ({"random", "owls", "larks"}, before)
    entry = course.ledger().submissions(round)["owls"]
    failed = replace(entry, state=SubmissionState.FAILED, terms=round.terms)
    submissions.record_recheck(course.registry, failed)
    assert shown() == {"random", "larks"}


def test_the_live_scoreboard_is_made_again_only_when_an_entry_has_changed(tmp_path):
    course = Course(tmp_path)
    course.enter("owls", "larks")
    course.fill_final(1)
    live = LiveScoreboard(course.registry)
    first = live.get()
    live.expire_unless_it_matches(course.ledger().closing_state())
    assert live.get() is first
    course.enter("rooks")
    live.expire_unless_it_matches(course.ledger().closing_state())
    assert "a late entry" in live.get().overall().why_provisional

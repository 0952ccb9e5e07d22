"""A final's time is known beforehand, is reported as it passes, and can be limited."""

import logging
import re
import time

import pytest

from arena.competition.finals import duration
from arena.competition.organiser import Organiser
from arena.competition.registry.records import Attempt, FinalKind
from arena.competition.rules.finals import final_terms
from arena.config.calendar import ExtraTime
from arena.config.settings import RunSettings
from arena.store.reader import read
from arena.store.writer import write
from arena.tournament.run import ProgressListener
from tests.support.command import count_matches
from tests.support.competition import RANDOM
from tests.support.course import ONE_ROUND, Course
from tests.support.reports import fill, package

ENDLESS = ONE_ROUND.replace("matches = 8", "matches = 10000000")
SLOW = RANDOM.replace("        return", '        __import__("time").sleep(0.02)\n        return')


@pytest.mark.parametrize(
    ("settings", "split"),
    [
        ({"workers": 1}, (1, 0)),
        ({"workers": 2}, (1, 1)),
        ({"workers": 8}, (6, 2)),
        ({"ray_address": "auto"}, (None, 0)),
    ],
)
def test_the_ladder_keeps_a_quarter_of_this_machines_workers(settings, split):
    assert duration.split_workers(RunSettings(**settings)) == split


@pytest.mark.parametrize(
    ("max_time", "advice"),
    [(None, "set final.max_time"), (3600, "with about 25.0% of"), (60, "play for about 5.0 min")],
)
def test_an_estimate_says_what_the_limit_will_do(max_time, advice):
    first, second = duration.Estimate("the final", 80, 8 * 3600, 600, max_time, []).lines(2, None)
    assert "about 4.0 h on 2 workers, for 80 matches" in first
    assert advice in second


def test_progress_is_logged_less_and_less_often(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "arena")
    now, progress = 0, duration.LoggedProgress("final")
    monkeypatch.setattr(duration, "time", type("Clock", (), {"monotonic": lambda: now}))
    progress.expect(100)
    for now in range(10, 130, 10):  # noqa: B007
        progress.advance(1)
    assert caplog.messages == [
        "The final has played 3 of 100 matches. It needs about 16.2 min more.",
        "The final has played 6 of 100 matches. It needs about 15.7 min more.",
        "The final has played 12 of 100 matches. It needs about 14.7 min more.",
    ]


@pytest.mark.slow
def test_a_dry_run_stores_nothing_and_assumes_the_worst_of_bots_that_have_not_played(tmp_path):
    course = Course(tmp_path, ENDLESS)
    assert "Too few bots" in course.final("--dry-run", status=2).stderr
    course.enter("owls", "larks")
    said = course.final("--dry-run", "--matches", 50).stdout
    assert "on 1 worker, for 50 matches" in said
    assert "has not measured 2 bots yet" in said
    assert not (course.out / "finals").exists()
    assert not course.ledger().attempts(course.ledger().current)


@pytest.mark.slow
def test_the_estimate_is_the_time_that_the_bots_think(tmp_path):
    course = Course(tmp_path, ONE_ROUND)
    course.send("owls", SLOW)
    course.enter("larks", "rooks")
    report = Organiser(course.registry).play_final(None, ProgressListener(), rehearsal=True)
    ledger = course.ledger()
    round = ledger.current
    with read(report.folder) as played, write(round.folder) as ladder:
        played.sql.backup(ladder.sql)
        groups = (group for lineup in played.lineups() for group in played.groups(lineup))
        thought = sum(seat.thinking for group in groups for match in group for seat in match.seats)
    terms, entries = final_terms(round), ledger.entries(round)
    attempt = Attempt(round=1, kind=FinalKind.REAL, terms=terms, entries=entries, total=12_000)
    found = duration.estimate(ledger, round, attempt)
    assert (found.matches, found.unmeasured) == (12_000, [])
    assert found.seconds == pytest.approx(1000 * thought, rel=1e-3)


@pytest.mark.slow
def test_a_final_ends_at_its_limit_and_a_late_entry_plays_as_much_as_the_others(tmp_path):
    course = Course(tmp_path, ENDLESS + 'final.max_time = "4s"')
    course.enter("owls", "larks")
    said = course.final()
    assert "Final standings" in said.stdout
    assert "resume" not in said.stderr
    each = re.search(r"each team played ([\d,]+) matches", said.stdout)[1]
    assert 20 <= int(each.replace(",", "")) == count_matches(course.out / "final")
    assert "points are sure to ±" in course.arena("standings").stdout
    course.registry.extend("rooks", ExtraTime(7200), 1)
    course.enter("rooks", hours=1)
    late = re.search(r"for ([\d,]+) matches", course.final("--dry-run").stdout)[1]
    assert 0.6 < int(late.replace(",", "")) / count_matches(course.out / "final") < 0.8


def test_the_time_between_two_runs_does_not_count_as_played(tmp_path):
    with write(fill(tmp_path / "results", ["abcs"], [package("a"), package("b")], 2)) as store:
        began = time.time()
        store.sql.execute("DELETE FROM runs")
        for start in (began, began + 1000, began + 2000):
            store.sql.execute("INSERT INTO runs VALUES (?, '', '', '')", [start])
        store.sql.execute("UPDATE matches SET played_at = ? + 5 + 1002 * rotation", [began])
        assert store.seconds_played() == pytest.approx(5 + 7)

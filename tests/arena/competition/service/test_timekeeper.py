"""A real service goes from one round to the next, and plays each final by itself."""

import asyncio
import signal
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from arena.competition.service import timekeeper
from arena.config.calendar import ExtraTime
from arena.store.reader import read
from tests.support.command import alive, count_matches, exported, wait_until
from tests.support.competition import RANDOM, Service, bot, refused
from tests.support.course import FILE as TWO_ROUNDS
from tests.support.course import ONE_ROUND, SECOND, Course
from tests.support.standings import agreed_standings

FILE = """
games = ["abcs"]
workers = 1
hosting.sandbox = false
ladder.cap = 4
final = {{ matches = 4, baselines = ["random"] }}

[[rounds]]
name = "Week 1"
deadline = {}

[[rounds]]
name = "Week 2"
deadline = 2999-01-01T00:00:00Z
games = ["higgins:max_rounds=3"]
move_time = 2
"""


def in_seconds(seconds):
    return FILE.format(datetime.fromtimestamp(time.time() + seconds, UTC).isoformat())


@pytest.mark.slow
def test_a_deadline_starts_the_next_round_and_the_final_waits_for_a_late_team(tmp_path):
    began = time.monotonic()
    with Service(tmp_path, in_seconds(3600)) as service:
        seconds_to_start = time.monotonic() - began
        owls, larks, late = teams = [service.team(name) for name in ("owls", "larks", "late")]
        assert owls.submit(bot()).passed
        assert larks.submit(bot(manifest='games = ["abcs"]')).passed
        service.registry.extend("late", ExtraTime(3600), 1)
        wait_until(lambda: count_matches(service.out))

    service.file.write_text(in_seconds(3 * seconds_to_start + 1))
    with service:
        remote = owls.remote()
        with refused("UNAVAILABLE", "The round has just ended"):
            remote.play()
        remote.leave()
        wait_until(lambda: service.row("higgins:max_rounds=3", "owls"))
        ladder_of_week_1 = count_matches(service.out)
        status = owls.call("GetStatus")
        assert (status.round, status.terms.move_time_ms) == ("Week 2", 2000)
        wait_until(lambda: larks.call("GetStatus").HasField("entry_verdict"))
        assert "has failed its check for the new games" in larks.arena("status").stdout

        assert late.call("GetStatus").round == "Week 1"
        assert "abcs" in late.submit(bot(f"{RANDOM}# Late")).report
        assert owls.submit(bot(f"{RANDOM}# For week 2")).passed
        assert not (service.out / "final").exists()
        service.registry.extend("late", ExtraTime(0), 1)
        wait_until(lambda: "The final of Week 1 is over" in service.log)
        rows = agreed_standings(service, teams, "Week 1")
        assert {(bool(row["rank"]), row["provisional"]) for row in rows.values()} == {
            (True, "false")
        }
        assert rows["owls"]["version"] == status.entry.version
        with read(service.out / "final") as final:
            assert final.settings()["move_time"] == 1
            assert len(final.versions()) == 4, "The baseline has played."
        said = owls.arena("status").stdout
        assert "Provisional standing: rank" in said
        assert "Week 2 is waiting for the deadline." in said

        wait_until(lambda: service.row("higgins:max_rounds=3", "late"))
        assert count_matches(service.out) == ladder_of_week_1
        assert owls.call("GetReplay", match=exported(service.out)[0]["match"]).board == "abcs"
        assert "ERROR" not in service.log


@pytest.mark.slow
def test_a_file_without_rounds_plays_its_final_which_stops_if_the_service_is_killed(tmp_path):
    course = Course(tmp_path, ONE_ROUND.replace('"course"', '"results"'), out="results")
    course.enter("owls", "larks")
    service = Service(tmp_path, ONE_ROUND.replace("matches = 8", "matches = 10000000")).start()
    try:
        wait_until(lambda: count_matches(service.out / "finals/1"))
    finally:
        _, processes = service.stop(signal.SIGKILL)
    wait_until(lambda: not alive(processes), 60)
    service.file.write_text(ONE_ROUND)
    with service:
        wait_until(lambda: "The final of the competition is over" in service.log)
    assert count_matches(service.out / "final") == 8
    assert len(set(course.secrets())) == 2


@pytest.mark.slow
def test_a_disqualification_during_the_bracket_draws_it_again_at_once_with_no_error(tmp_path):
    file = ONE_ROUND.replace('"course"', '"results"') + "bracket = { best_of = 61, hidden = true }"
    course = Course(tmp_path, file, out="results")
    course.enter("owls", "larks", "rooks")
    course.fill_final(1)
    with Service(tmp_path, file) as service:
        wait_until(lambda: count_matches(service.out / "bracket"))
        service.registry.disqualify("owls", "copied")
        wait_until(lambda: "The bracket is over" in service.log or "ERROR" in service.log, 120)
    assert "The entries changed during the bracket" in service.log
    assert "ERROR" not in service.log


def test_the_time_that_a_final_took_is_not_waited_again(monkeypatch):
    now, waits, results = 0, [], [True, False]

    async def step():
        nonlocal now
        now += 100
        return results.pop(0)

    async def sleep(seconds):
        waits.append(seconds)
        if not results:
            raise asyncio.CancelledError

    monkeypatch.setattr(timekeeper, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(timekeeper, "asyncio", SimpleNamespace(sleep=sleep))
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(timekeeper._repeat(0, step))
    assert waits == [0, 1, 30]


@pytest.mark.slow
def test_the_next_ladder_plays_during_a_final_and_its_own_final_is_estimated(tmp_path):
    soon = datetime.fromtimestamp(time.time() + 86400, UTC)
    file = TWO_ROUNDS.replace('"course"', '"results"').replace(SECOND.isoformat(), soon.isoformat())
    file = file.replace("workers = 1", "workers = 2").replace("matches = 8", "matches = 10000000")
    course = Course(tmp_path, file.replace('late = { period = "3d", penalty = 10 }', ""), "results")
    course.enter("owls", "larks")
    with Service(tmp_path, course.file.read_text() + "ladder.cap = 100000") as service:
        wait_until(lambda: count_matches(service.out / "finals/1"), 120)
        before = count_matches(service.out / "rounds/2")
        service.team("late").submit(bot())
        wait_until(lambda: service.row("abcs", "late"), 120)
        wait_until(lambda: count_matches(service.out / "rounds/2") > before, 120)
        wait_until(lambda: "the final of Two takes about" in service.log, 120)
        assert "Playing the final of One. The ladder keeps 1 worker." in service.log
        assert "The final of One is over" not in service.log
        assert "ERROR" not in service.log

"""A real service goes from one round to the next, and plays each final by itself."""

import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import psutil
import pytest

from arena.store.reader import read
from tests.support.command import alive, count_matches, exported, wait_until
from tests.support.competition import RANDOM, Service, bot, refused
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
        service.registry.extend("late", 3600, 1)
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
        service.registry.extend("late", 0, 1)
        wait_until(lambda: "The final of Week 1 is over" in service.log)
        rows = agreed_standings(service, teams, "Week 1")
        assert {(bool(row["rank"]), row["provisional"]) for row in rows.values()} == {
            (True, "false")
        }
        assert rows["owls"]["version"] == status.entry.version
        with read(service.out / "final") as final:
            assert final.settings()["move_time"] == 1
            assert len(final.versions()) == 4, "The baseline has played."
        assert "Provisional standing: rank" in owls.arena("status").stdout

        wait_until(lambda: service.row("higgins:max_rounds=3", "late"))
        assert count_matches(service.out) == ladder_of_week_1
        assert owls.call("GetReplay", match=exported(service.out)[0]["match"]).board == "abcs"
        assert "ERROR" not in service.log


def test_a_command_of_the_service_stops_when_the_service_is_killed(tmp_path):
    script = (
        "import asyncio, sys; from arena.competition.timekeeper import _run_command; "
        "asyncio.run(_run_command(sys.argv[1:]))"
    )
    endless = [
        "run",
        "--game",
        "abcs",
        "--bot",
        "random",
        "--bot",
        "greedy",
        "--matches",
        "10000000",
        "--workers",
        "1",
    ]
    with subprocess.Popen([sys.executable, "-c", script, *endless, f"--out={tmp_path}"]) as service:
        try:
            wait_until(lambda: count_matches(tmp_path))
            (command,) = psutil.Process(service.pid).children()
        finally:
            service.kill()
    try:
        wait_until(lambda: not alive([command]), 60)
    finally:
        with suppress(psutil.NoSuchProcess):
            command.kill()

"""A real service on a small disk that fills up. The disk is a tmpfs in a mount namespace."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from arena.competition.disk import IS_FULL
from tests.support.command import arena, wait_until
from tests.support.competition import RANDOM, Service, bot, refused
from tests.support.web import Visitor, words

FILE = """
games = ["abcs"]
bots = ["random", "greedy"]
workers = 1
drain_time = 0
hosting.sandbox = false
ladder = { cap = 10_000_000, precision = 0.1 }
"""


@pytest.mark.slow
def test_a_full_disk_refuses_uploads_clearly_and_the_service_goes_on_when_there_is_room(tmp_path):
    namespace = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("It needs a mount namespace.")
    root = {"PYTHONPATH": str(Path(__file__).parents[3])}
    subprocess.run(
        [*namespace, sys.executable, __file__, tmp_path], env=os.environ | root, check=True
    )


def fill_up_in_mid_batch(service, filler):
    """The service is paused meanwhile, so it has no warning. It may be between batches."""
    for _ in range(5):
        service.process.send_signal(signal.SIGSTOP)
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler).free)
        service.process.send_signal(signal.SIGCONT)
        with suppress(AssertionError):
            return wait_until(lambda: "are dropped, for lack of room" in service.log, 20)
        filler.unlink()
        time.sleep(2)
    raise AssertionError(service.log)


def on_a_small_disk(folder):
    service = Service(folder, FILE)
    service.out = folder / "disk/results"
    service.out.parent.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=96m", "disk", service.out.parent], check=True
    )
    with service:
        team = service.team()
        visitor = Visitor(service.web, team)
        wait_until(lambda: service.board("abcs").matches)

        fill_up_in_mid_batch(service, service.out.parent / "filler")
        with refused("UNAVAILABLE", IS_FULL):
            team.submit(bot())
        page = visitor.upload("mine.py", RANDOM)
        assert (page.status_code, IS_FULL in words(page)) == (503, True)
        health = visitor.get("healthz")
        assert (health.status_code, "The disk is full" in health.text) == (503, True)
        assert Visitor(service.web).post("sign-in", token=team.token).status_code in (200, 503)
        assert visitor.get("").ok
        before = service.board("abcs").matches

        (service.out.parent / "filler").unlink()
        assert visitor.get("healthz").ok
        assert team.call("GetStatus").submissions_left == 10
        assert team.submit(bot()).passed
        wait_until(lambda: service.row("abcs", team.name))
        assert service.board("abcs").matches > before
        assert not any(version.faults for version in team.versions())
    assert "Confirmed" in arena("verify", service.out).stdout


if __name__ == "__main__":
    on_a_small_disk(Path(sys.argv[1]))

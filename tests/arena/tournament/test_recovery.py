"""After a failure of our own, running again ends as an unbroken run does, with no bot blamed."""

import os
import random
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.command import (
    alive,
    arena,
    bots_built_in,
    count_matches,
    descendants,
    exported,
    named,
    start_arena,
    wait_until,
)
from tests.support.local import bad

MATCHES = 12_000


@pytest.fixture(scope="module")
def pids(tmp_path_factory):
    return tmp_path_factory.mktemp("pids") / "pids"


@pytest.fixture(scope="module")
def run(pids):
    bots = ["--bot", "random", "--bot", bad("spawner"), "--param", f"spawner.pids={pids}"]
    return ["run", "--game", "higgins:max_rounds=10", "--matches", MATCHES, "--seed", 9, *bots]


@pytest.fixture(scope="module")
def unbroken(run, tmp_path_factory):
    arena(*run, "--out", folder := tmp_path_factory.mktemp("unbroken"))
    rows = exported(folder)
    assert {row["fault"] for row in rows} == {""}
    return rows


def start_playing(run, folder, workers=2):
    """A run that has stored something new, and all its processes."""
    before = count_matches(folder)
    running = start_arena(*run, "--out", folder, "--workers", workers)
    wait_until(lambda: count_matches(folder) > before or running.poll() is not None)
    assert running.poll() is None, running.communicate()
    bots = bots_built_in(os.environ["ARENA_CACHE"])
    assert bots
    return running, [*descendants(running), *bots]


def assert_nothing_is_left(processes, pids, seconds=90):
    stubborn = [int(pid) for pid in pids.read_text().split()]
    processes += [psutil.Process(pid) for pid in stubborn if psutil.pid_exists(pid)]
    wait_until(lambda: not alive(processes), seconds)


@pytest.mark.slow
def test_after_ctrl_c_and_kills_the_same_command_resumes(run, unbroken, pids, tmp_path):
    running, processes = start_playing(run, tmp_path)
    os.killpg(running.pid, signal.SIGSTOP)  # So that it can't finish while it is looked at.
    assert "Another arena is writing" in arena(*run, "--out", tmp_path, status=2).stderr
    assert "Another arena is writing" in arena(*run, "--out", tmp_path, "--fresh", status=2).stderr
    assert "higgins" in arena("leaderboard", tmp_path).stdout
    os.killpg(running.pid, signal.SIGCONT)
    os.killpg(running.pid, signal.SIGINT)
    _, said = running.communicate()
    assert (running.returncode, "Resume with" in said, "Traceback" in said) == (130, True, False)
    # Sooner than Ray's own processes would notice, had they been left.
    assert_nothing_is_left(processes, pids, seconds=8)

    for workers in (1, 2):
        running, processes = start_playing(run, tmp_path, workers)
        time.sleep(random.Random(1).uniform(0, 0.2))
        running.kill()
        running.communicate()
        assert_nothing_is_left(processes, pids)
    assert count_matches(tmp_path) < MATCHES
    arena(*run, "--out", tmp_path, "--workers", 1)
    assert exported(tmp_path) == unbroken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "words"), [("ray::Worker", "Trying again"), ("gcs_server", "Starting it again")]
)
def test_a_run_goes_on_when_a_worker_or_ray_dies(run, unbroken, pids, tmp_path, victim, words):
    running, processes = start_playing(run, tmp_path)
    for process in named(processes, victim):
        process.kill()
    _, said = running.communicate()
    assert (running.returncode, words in said) == (0, True), said
    assert_nothing_is_left(processes, pids)
    assert exported(tmp_path) == unbroken


@pytest.mark.slow
def test_a_full_disk_is_named_and_loses_nothing(run, unbroken, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=900k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        said = arena(*run, "--out", disk / "results", status=1).stderr
        assert "disk is full" in said
        assert "Traceback" not in said
        assert 0 < count_matches(disk / "results") < MATCHES
        subprocess.run(["mount", "-o", "remount,size=100m", disk], check=True)
        arena(*run, "--out", disk / "results")
        assert exported(disk / "results") == unbroken
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)

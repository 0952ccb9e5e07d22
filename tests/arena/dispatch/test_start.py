"""Where Ray is missing or will not start."""

import fcntl
import os
import subprocess
import sys

import pytest

from arena.dispatch import start
from arena.dispatch.ray_init import ray_folder
from tests.support.command import arena, count_matches

RUN = ["run", "--game", "abcs", "--bot", "random", "--bot", "greedy", "--matches", 2]


@pytest.fixture
def broken_ray(tmp_path):
    """A stand-in for Ray that notes each start, and then times out."""
    (package := tmp_path / "packages/ray/_private").mkdir(parents=True)
    (package / "utils.py").write_text("get_num_cpus = lambda *_: 0")
    (package.parent / "__init__.py").write_text(
        "def shutdown(): pass\n"
        "def init(num_cpus, **_):\n"
        f"    print(num_cpus, file=open({str(tmp_path / 'starts')!r}, 'a'))\n"
        "    raise Exception('The current node timed out during startup.')\n"
    )
    return {"PYTHONPATH": str(tmp_path / "packages")}


def test_a_start_that_fails_is_tried_again_and_then_one_worker_is_named(tmp_path, broken_ray):
    said = arena(*RUN, cwd=tmp_path, env=broken_ray, status=1, process=False).stderr
    assert said.count("timed out during startup. Trying again.") == 2
    assert said.endswith("It was tried 3 times. To play without Ray, add --workers 1.\n")
    # Ray counts a quota of half a CPU as none, and still gets one worker.
    assert (tmp_path / "starts").read_text() == "1\n" * 3


def test_rays_driver_refuses_to_start_without_the_guards_environment(tmp_path, broken_ray):
    script = "from arena.dispatch.ray_init import *\nwith connected_to_ray(None, 1): pass"
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=os.environ | broken_ray, capture_output=True, text=True)
    assert "Ray was not started" in done.stderr
    assert not (tmp_path / "starts").exists()


def test_without_ray_one_worker_plays_and_the_reason_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(start, "find_spec", lambda name: None)
    said = arena(*RUN, cwd=tmp_path, process=False).stderr
    assert "no build for Intel Macs" in said
    assert count_matches(tmp_path / "results") == 2
    said = arena(*RUN, "--ray-address", "127.0.0.1:1", cwd=tmp_path, status=2).stderr
    assert "--ray-address needs Ray" in said


def test_rays_folder_has_the_lock_that_keeps_systemd_from_clearing_it():
    with ray_folder() as folder:
        descriptor = os.open(folder, os.O_RDONLY)
        with pytest.raises(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(descriptor)

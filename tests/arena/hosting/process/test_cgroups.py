"""Version 2 is tested on folders that imitate it, since a machine has only one version."""

import os

import pytest

from arena.hosting.process import cgroups
from engine.referee.process import HostError

THREADS = """
    import threading, time
    for _ in range(40):
        threading.Thread(target=time.sleep, args=[120]).start()
"""


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(f"{text}\n")
    return cgroups.CgroupV2({"memory": folder})


@pytest.mark.anyio
async def test_a_limit_on_processes_in_a_parent_group_is_not_the_bots_fault(bench):
    host = await bench.host("cgroups")
    host._runner.cgroup._set("pids.max", 10)
    ending = await (await bench.launch(host, THREADS)).wait()
    assert not ending.over_limit
    with pytest.raises(HostError, match="TasksMax"):
        host.check_health()


@pytest.mark.parametrize(("parent_limit", "own_fault"), [("max", True), (500, True), (110, False)])
def test_without_a_recorded_peak_the_room_in_parent_groups_decides(
    tmp_path, parent_limit, own_fault
):
    write(tmp_path, pids_max=parent_limit, pids_current=100)
    group = write(tmp_path / "bot", pids_max=64, pids_current=20)
    assert group.reached_its_processes() == own_fault


def test_refusals_are_counted_in_parent_groups_only(tmp_path):
    write(tmp_path, pids_events_local="max 3")
    assert write(tmp_path / "host", pids_events_local="max 5").refusals_above() == 3


@pytest.mark.parametrize(
    ("unit", "delegated"),
    [
        ("user.slice/user@1000.service/app.slice/run-r1.scope", True),
        ("user.slice/user@1000.service/app.slice/terminal.scope", False),
        ("system.slice/run-r1.scope", False),
        ("system.slice/arena.service", True),
    ],
)
def test_systemd_is_asked_whether_a_group_without_a_mark_is_delegated(
    tmp_path, monkeypatch, unit, delegated
):
    script = 'case "$*" in "--user "*run-r1.scope|"--system "*.service) echo yes;; *) echo no; esac'
    (tmp_path / "systemctl").write_text(f"#!/bin/sh\n{script}")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    write(tmp_path / unit, cgroup_procs=1234)
    cgroups._move_to_leaf(tmp_path / unit)
    assert (tmp_path / unit / "arena-main/cgroup.procs").exists() == delegated


@pytest.mark.parametrize("cpu", ["", "cpu"])
def test_the_cpu_controller_is_used_only_if_it_was_delegated(tmp_path, cpu):
    write(tmp_path, cgroup_controllers=f"cpuset {cpu} memory pids").allow_children()
    enabled = (tmp_path / "cgroup.subtree_control").read_text().replace("+", "")
    assert enabled.split() == f"memory pids {cpu}".split()

"""The cluster of docs/cluster.md, on three hosts with networks of their own. One is far away."""

import os
import re
import shlex
import shutil
import stat
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import arena as package
from tests.support.command import (
    ARENA,
    arena,
    bots_built_in,
    count_matches,
    exported,
    named,
    wait_until,
)
from tests.support.competition import MANIFEST, RANDOM
from tests.support.hosts import Host, Switch
from tests.support.local import played_again, stored_matches
from tests.support.wheels import make_wheel, only_from

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hosts"), pytest.mark.timeout(900)]

GUIDE = (Path(__file__).parents[3] / "docs/cluster.md").read_text()
HEAD = "10.77.0.1:6379"
SERVER = "127.0.0.1:50051"
BOT = """
import os, time
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        if os.path.exists({brake!r}):
            time.sleep(0.02)
        return turn.random_answer()

Mine.run()
"""
CUP = """
games = ["higgins:max_rounds=10"]
bots = ["mine", "random"]
matches = 4000
seed = 4
move_time = 30
"""
COMPETITION = """
games = ["higgins:max_rounds=10"]
bots = ["random", "other=random"]
out = "class"
move_time = 30
starters = []
hosting.packages = ["flame"]
checks_at_once = 1

[ladder] # It never rests, so the workers stay.
cap = 1000000
precision = 1

[final]
matches = 40
"""


def from_guide(start):
    line = re.search(rf"^arena ({start}.*)", GUIDE, re.MULTILINE)[1]
    return shlex.split(line.replace("10.0.0.", "10.77.0."), comments=True)


def wait_for(process, words, times=1):
    wait_until(lambda: process.said().count(words) >= times or process.poll() is not None)
    assert process.poll() is None, process.said()


class Cluster:
    def __init__(self, folder, stack):
        self.switch = stack.enter_context(closing(Switch(folder / "switch")))
        self.hosts = self.head, self.near, self.far = [
            stack.enter_context(closing(Host(folder / f"host{number}", self.switch, number)))
            for number in (1, 2, 3)
        ]
        self.switch.delay(self.far, 50)
        for host in self.hosts:  # Only the nodes' indexes have a version 2.
            for version in ["1"] if host is self.head else ["1", "2"]:
                make_wheel(host.folder / "wheels", "flame", version)
            host.environment |= only_from(host.folder / "wheels")
        self.commands = {}
        self.start_head()
        printed = re.search(r"TOKEN=\$\(ssh 10.77.0.1 cat (\S+)\)", self.commands[self.head].said())
        self.token_file = Path(printed[1])
        for host in self.near, self.far:
            host.environment["ARENA_CLUSTER_TOKEN"] = self.token_file.read_text()
            self.join(host)
        for host in self.near, self.far:
            wait_for(self.commands[host], "Joined")

    def start_head(self):
        command = self.head.start_arena(*from_guide("cluster start"), "--workers", 0)
        self.commands[self.head] = command
        wait_for(command, shlex.join(["arena", *from_guide("cluster join")]))

    def join(self, host):
        self.commands[host] = host.start_arena(*from_guide("cluster join"), "--workers", 1)

    def states(self):
        rows = self.head.arena(*from_guide("cluster status")).stdout.splitlines()[1:-1]
        return [row.split()[2] for row in rows]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    tools = ("ip", "nsenter", "setpriv", "vde_switch", "wirefilter")
    if not os.environ.get("CI") and not (all(map(shutil.which, tools)) and os.geteuid() == 0):
        pytest.skip(f"needs root and {', '.join(tools)}")
    with ExitStack() as stack:
        made = Cluster(tmp_path_factory.mktemp("hosts"), stack)
        yield made
        for command in made.commands.values():
            command.terminate()
        assert [command.wait(120) for command in made.commands.values()] == [0, 0, 0]


def bots_on(host):
    return set(named(bots_built_in(host.cache), "my_bot.py"))


def test_the_status_lists_every_machine_even_from_far_away(cluster):
    *rows, total = cluster.far.arena(*from_guide("cluster status")).stdout.splitlines()[1:]
    assert [(row.split()[0], *row.split()[2:5]) for row in rows] == [
        ("10.77.0.1", "head", "0", "yes"),
        ("10.77.0.2", "joined", "1", "yes"),
        ("10.77.0.3", "joined", "1", "yes"),
    ]
    assert total == f"The cluster at {HEAD} has 2 workers."
    connect = "socket.create_connection(('10.77.0.1', 6379))"
    script = f"import socket, timeit; print(timeit.timeit(lambda: {connect}, number=1))"
    assert float(cluster.far.run(sys.executable, "-c", script).stdout) > 0.09


def test_the_token_is_in_no_command_line_or_log(cluster):
    token = cluster.token_file.read_text()
    assert stat.S_IMODE(cluster.token_file.stat().st_mode) == 0o600
    for host in cluster.hosts:
        assert not named(host.processes(), token)
        assert token not in cluster.commands[host].said()
        (node,) = named(host.processes(), "cluster.ray_node")
        logs = [log for log in Path(node.cwd()).glob("session_2*/logs/**/*") if log.is_file()]
        assert logs
        assert [log for log in logs if token.encode() in log.read_bytes()] == []


@pytest.mark.parametrize(
    "command", [f"cluster join {HEAD}", "cluster status", f"run --ray-address {HEAD}"]
)
def test_a_wrong_token_is_named(cluster, command):
    wrong = {"ARENA_CLUSTER_TOKEN": "the-token-of-another-cluster"}
    assert "refused the token" in cluster.near.arena(*command.split(), env=wrong, status=2).stderr


def test_a_run_without_the_token_is_told_where_to_put_it(cluster):
    none = {"ARENA_CLUSTER_TOKEN": ""}
    said = cluster.near.arena("run", "--ray-address", HEAD, env=none, status=2).stderr
    assert f"Put the token of the cluster at {HEAD} in ARENA_CLUSTER_TOKEN" in said


def test_another_release_and_a_missing_sandbox_are_named(cluster, tmp_path):
    other = shutil.copytree(Path(package.__file__).parent, tmp_path / "arena")
    (other / "later.py").write_text('"""From another release."""')
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    changed = {"PYTHONPATH": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    said = cluster.near.arena(*from_guide("cluster join"), env=changed, status=2).stderr
    assert "This machine has no sandbox" in said
    assert "Install the same release on both" in said


def test_a_run_outlasts_a_partition_a_killed_node_and_a_restart_of_the_head(cluster):
    head, near, far = cluster.hosts
    (brake := head.folder / "brake").touch()  # The run can't end while this slows its bot.
    (bot := head.folder / "mine").mkdir()
    (bot / "my_bot.py").write_text(BOT.format(brake=str(brake)))
    (bot / "bot.toml").write_text('name = "mine"\nrun = ["python", "my_bot.py"]')
    (head.folder / "cup.toml").write_text(CUP)
    results = head.folder / "results"
    run = head.start_arena(*from_guide("run cup.toml"), "--out", results)

    def wait_for_play(*hosts, old=frozenset()):
        def wait(condition):
            wait_until(lambda: condition() or run.poll() is not None)
            assert run.poll() is None, run.said()

        wait(lambda: all(bots_on(host) - old for host in hosts))
        before = count_matches(results)
        wait(lambda: count_matches(results) > before)

    wait_for_play(near, far)

    # Both at once, so that the run is left with no worker, and the test waits only once.
    old = bots_on(near) | bots_on(far)
    cluster.switch.ip(f"link set {far.link} down")
    rays_folder = named(near.processes(), "cluster.ray_node")[0].cwd()
    near.kill_all()
    shutil.rmtree(rays_folder)
    wait_for(run, "Trying again", times=2)
    wait_until(lambda: cluster.states() == ["head", "lost", "lost"])
    cluster.switch.ip(f"link set {far.link} up")
    cluster.join(near)
    wait_for_play(near, far, old=old)

    old = bots_on(near) | bots_on(far)
    cluster.commands[head].kill()
    wait_until(lambda: not named(head.processes(), "gcs_server"))
    cluster.start_head()
    wait_for(run, "Lost the cluster")
    wait_for_play(near, far, old=old)
    assert cluster.states() == ["head", "joined", "joined"]
    assert "dropped out of the cluster" in cluster.commands[far].said()

    brake.unlink()
    assert run.wait(240) == 0, run.said()
    arena("run", "cup.toml", "--workers", 1, "--out", "alone", cwd=head.folder)
    assert exported(results) == exported(head.folder / "alone")
    assert {row["fault"] for row in exported(results)} == {""}


def test_a_competition_plays_its_ladder_its_rush_and_its_final_on_the_cluster(cluster):
    head, on_cluster = cluster.head, ["class.toml", "--ray-address", HEAD]
    (head.folder / "class.toml").write_text(COMPETITION)
    code = f"import flame\nassert flame.version == '1'\n{RANDOM}"
    for name, build in ("entry", ""), ("endless", 'build = ["sleep", "876"]'):
        (head.folder / name).mkdir()
        (head.folder / name / "bot.py").write_text(code)
        (head.folder / name / "bot.toml").write_text(MANIFEST + build)
    service = head.start_arena("serve", *on_cluster)
    wait_for(service, "Listening")

    def member_of(team):
        token = arena("team", "add", team, "class.toml", cwd=head.folder).stdout.strip()
        return {"ARENA_TOKEN": token, "ARENA_SERVER": SERVER}

    # One team's build takes the head's only slot, so all else must be done on the workers.
    slugs = [f"{name}={value}" for name, value in member_of("slugs").items()]
    endless = head.start("env", *slugs, ARENA, "check", "endless", "--server", SERVER)
    wait_for(endless, "Building")
    wait_until(
        lambda: all(named(host.processes(), "ray::WorkerActor.run") for host in cluster.hosts[1:])
    )
    for team in map(member_of, ["owls", "foxes"]):
        assert "Passed" in head.arena("submit", "entry", env=team).stdout
    told = head.arena("match", "higgins:max_rounds=10", "owls", "--server", SERVER, env=team).stdout
    assert "An unrated match" in told
    assert endless.poll() is None
    endless.terminate()
    wait_until(lambda: count_matches(head.folder / "class"))
    service.terminate()
    assert service.wait(120) == 0, service.said()

    standings = head.arena("final", *on_cluster).stdout
    assert "owls" in standings
    assert "foxes" in standings
    final = head.folder / "class/final"
    assert {row["fault"] for row in exported(final)} == {""}
    on_hosts, alone = (
        {match.id: (match.choices, [seat.rank for seat in match.seats]) for match in matches}
        for matches in (stored_matches(final), played_again(final, head.environment))
    )
    assert len(on_hosts) >= 40
    assert on_hosts == alone

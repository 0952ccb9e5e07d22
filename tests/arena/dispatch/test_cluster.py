"""A tournament on a real Ray of several nodes, all on loopback."""

import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import arena as package
from arena.dispatch.ray_init import private_environment
from tests.support.command import (
    arena,
    bots_built_in,
    count_matches,
    descendants,
    exported,
    named,
    start_arena,
    wait_until,
)
from tests.support.competition import Service
from tests.support.competition import bot as upload
from tests.support.course import FILE, Course

RAY = str(Path(sys.executable).with_name("ray"))
BOT = """
from bots import Bot

class Mine(Bot):
    def decide(self, turn):
        return turn.random_answer()

Mine.run()
"""

# `ray start --address` refuses to run while Ray is kept to loopback, so this does what it would.
JOIN = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

where = {"gcs_address": sys.argv[1], "node_ip_address": "127.0.0.1"}
ports = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
node = Node(RayParams(num_cpus=1, object_store_memory=100 << 20, **where, **ports), head=False)
print("block forever")
signal.pause()
"""


class Cluster:
    """Each node has a build cache of its own, and can't see the submitter's folder."""

    def __init__(self, home, hidden):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.home, self.nodes = home, []
        self.environment = private_environment(home)
        hide = 'mount -t tmpfs tmpfs "$0" && exec "$@"'
        self.blind = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, str(hidden)]

    def add_node(self, **variables):
        head = [RAY, "start", "--head", "--block", f"--port={self.port}", "--num-cpus=1"]
        head += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={self.home}"]
        head += ["--object-store-memory=104857600"]
        command = [sys.executable, "-c", JOIN, self.address] if self.nodes else head
        cache = {"ARENA_CACHE": str(self.home / f"cache{len(self.nodes)}")}
        node = subprocess.Popen(
            [*self.blind, *command],
            cwd=self.home,
            env=self.environment | cache | variables | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.nodes.append(node)
        said = []
        for line in node.stdout:
            said.append(line)
            if "block forever" in line:
                return node
        raise AssertionError("".join(said))

    @staticmethod
    def kill(node):
        if node.poll() is None:
            for process in [psutil.Process(node.pid), *descendants(node)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()
        node.stdout.close()


@pytest.fixture
def cluster(tmp_path):
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as home:
        (tmp_path / "submitter").mkdir()
        made = Cluster(Path(home), tmp_path / "submitter")
        if not shutil.which("unshare") or subprocess.call([*made.blind, "true"]):
            pytest.skip("needs user namespaces")
        try:
            yield made
        finally:
            for node in reversed(made.nodes):
                made.kill(node)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_nodes_join_are_refused_and_die_and_the_results_are_those_of_one_machine(cluster, tmp_path):
    (bot := tmp_path / "submitter/mine").mkdir()
    (bot / "my_bot.py").write_text(BOT)
    builds = tmp_path / "builds"
    build = f'build = ["sh", "-c", "echo built >> {builds}"]'
    (bot / "bot.toml").write_text(f'name = "mine"\nrun = ["python", "my_bot.py"]\n{build}')
    other = shutil.copytree(Path(package.__file__).parent, tmp_path / "other/arena")
    (other / "later.py").write_text('"""From another release."""')
    run = [
        "run",
        "--game",
        "higgins:max_rounds=10",
        "--bot",
        "mine",
        "--bot",
        "random",
        "--seed",
        4,
    ]
    results = tmp_path / "submitter/results"

    cluster.add_node()
    cluster.add_node(PYTHONPATH=str(other.parent))
    theirs = {name: cluster.environment[name] for name in ("HOME", "RAY_AUTH_MODE")}
    on_cluster = [*run, "--ray-address", cluster.address]
    running = start_arena(*on_cluster, "--matches", 10**6, cwd=bot.parent, env=theirs)
    try:
        wait_until(lambda: count_matches(results) or running.poll() is not None)
        assert running.poll() is None, running.communicate()
        assert builds.read_text() == "built\n"
        joined = cluster.add_node()
        wait_until(lambda: named(bots_built_in(cluster.home / "cache2"), "my_bot.py"))
        assert builds.read_text() == "built\n" * 2
        cluster.kill(joined)
        said = ""
        while "Trying again" not in said and running.poll() is None:
            said += running.stderr.readline()
        before = count_matches(results)
        wait_until(lambda: count_matches(results) > before)
    finally:
        running.terminate()
        _, last_words = running.communicate()
    assert (running.returncode, last_words.splitlines()[-1][:8]) == (130, "Stopped.")
    assert said.count("is refused: it has cops-arena") == 1
    assert builds.read_text() == "built\n" * 2

    def first_groups(folder):
        return [row for row in exported(folder) if int(row["group"].split("-")[1]) < 3000]

    arena(*on_cluster, "--matches", 6000, cwd=bot.parent, env=theirs)
    arena(*run, "--matches", 6000, "--out", tmp_path / "alone", cwd=bot.parent)
    assert first_groups(results) == exported(tmp_path / "alone")
    assert {row["fault"] for row in exported(results)} <= {""}


def test_an_address_where_no_ray_listens_is_named_at_once(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        said = arena("run", "--ray-address", address, cwd=tmp_path, status=1).stderr
    assert f"No Ray answers at {address}" in said


@pytest.mark.slow
def test_the_next_ladder_keeps_its_share_of_a_cluster_during_a_final(
    cluster, tmp_path, monkeypatch
):
    cluster.add_node()
    cluster.add_node()
    for name in "HOME", "RAY_AUTH_MODE":
        monkeypatch.setenv(name, cluster.environment[name])
    file = FILE.replace('"course"', '"results"').replace("2020-04", "2099-04")
    file = file.replace("workers = 1", f'ray_address = "{cluster.address}"')
    file = file.replace("matches = 8", "matches = 10000000").replace('"3d"', "0")
    Course(tmp_path, file, "results").enter("owls", "larks")
    with Service(tmp_path, f"{file}ladder.cap = 100000\ndrain_time = 0") as service:
        wait_until(lambda: count_matches(service.out / "finals/1"), 120)
        before = count_matches(service.out / "rounds/2")
        service.team("late").submit(upload())
        wait_until(lambda: service.row("abcs", "late"), 120)
        wait_until(lambda: count_matches(service.out / "rounds/2") > before, 120)
        assert "The ladder keeps a quarter of the cluster." in service.log
        assert "The final of One is over" not in service.log

"""A competition on a cluster that Ray's autoscaler grows and shrinks, in a network of its own."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from arena.dispatch.ray_init import private_environment
from tests.support.command import ARENA, arena, count_matches, exported, named, wait_until
from tests.support.competition import MANIFEST, RANDOM
from tests.support.hosts import Namespace

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

HEAD, HEAD_ID = "127.0.0.1:6379", "f" * 51 + "00000"
TOKEN = "the-token-of-this-test"
# Ray's own `AutoscalingCluster` would stop every Ray on the machine, and start one with defaults.
START_HEAD = f"""
import signal
from pathlib import Path
from arena.dispatch.ray_init import OBJECT_STORE, require_guard

require_guard()
from ray._private.node import Node
from ray._private.parameter import RayParams

node = Node(
    RayParams(
        node_ip_address="127.0.0.1", gcs_server_port=6379, num_cpus=0, num_gpus=0,
        include_dashboard=False, include_log_monitor=False, object_store_memory=OBJECT_STORE,
        temp_dir=str(Path.cwd()), autoscaling_config="autoscaler.json",
        env_vars=dict(RAY_OVERRIDE_NODE_ID_FOR_TESTING="{HEAD_ID}"),
    ),
    head=True,
)
print("Started", flush=True)
signal.pause()
"""
PLAYER = {"CPU": 1, "object_store_memory": 100 << 20}
AUTOSCALER = {
    "cluster_name": "test",
    "max_workers": 2,
    "cluster_synced_files": [],
    "idle_timeout_minutes": 0.1,
    "provider": {
        # By its short name it needs a file of defaults that Ray's wheel leaves out.
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "gcs_address": HEAD,
        "launch_multiple": True,
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "player": {"resources": PLAYER, "node_config": {}, "min_workers": 0, "max_workers": 2},
    },
    **{key: {} for key in ("auth", "file_mounts")},
    **{f"{step}_commands": [] for step in ("setup", "head_setup", "worker_setup")},
    **{f"{node}_start_ray_commands": [] for node in ("head", "worker")},
}
SLOW = """
import time
from bots import Bot

class Slow(Bot):
    def decide(self, turn):
        time.sleep(0.01)
        return turn.random_answer()

Slow.run()
"""
COMPETITION = """
games = ["higgins:max_rounds=3"]
bots = ["random"]
out = "class"
move_time = 30

[ladder]
cap = 20
"""


@pytest.fixture
def machine(tmp_path):
    if not os.environ.get("CI") and not (shutil.which("nsenter") and os.geteuid() == 0):
        pytest.skip("needs root and nsenter")
    with (
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as name,
        closing(Namespace(Path(name, "h"))) as machine,
    ):
        users = machine.environment | {"ARENA_CLUSTER_TOKEN": TOKEN}
        (machine.folder / "autoscaler.json").write_text(json.dumps(AUTOSCALER))
        machine.environment = private_environment(machine.folder, TOKEN) | {
            "RAY_FAKE_CLUSTER": "1",
            "RAY_enable_autoscaler_v2": "1",
            "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
            "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        }
        head = machine.start(sys.executable, "-c", START_HEAD)
        wait_until(lambda: "Started" in head.said() or head.poll() is not None)
        assert head.poll() is None, head.said()
        machine.environment = users
        yield machine


def players(machine):
    return len(named(machine.processes(), "raylet/raylet")) - 1


def test_a_resting_ladder_keeps_no_node_and_a_long_run_gets_all_that_it_may(machine):
    folder = machine.folder
    (folder / "class.toml").write_text(COMPETITION)
    (bot := folder / "entry").mkdir()
    (bot / "bot.py").write_text(RANDOM)
    (bot / "bot.toml").write_text(MANIFEST)
    assert players(machine) == 0
    service = machine.start(
        ARENA, "serve", "class.toml", "--ray-address", HEAD, "--starters=python"
    )
    wait_until(lambda: "Listening" in service.said() or service.poll() is not None)
    assert players(machine) == 1, service.said()
    wait_until(lambda: players(machine) == 0)

    token = arena("team", "add", "owls", "class.toml", cwd=folder).stdout.strip()
    machine.run(ARENA, "submit", bot, env={"ARENA_TOKEN": token, "ARENA_SERVER": "127.0.0.1:50051"})
    wait_until(lambda: count_matches(folder / "class"))
    service.terminate()
    assert service.wait(120) == 0, service.said()
    assert "failed" not in service.said()

    (folder / "slow.py").write_text(SLOW)
    flags = ["--game=higgins:max_rounds=1", "--bot=slow.py", "--bot=random", "--move-time=30"]
    run = machine.start(ARENA, "run", *flags, "--matches=1000000", "--ray-address", HEAD)
    wait_until(lambda: players(machine) == 2 or run.poll() is not None)
    assert run.poll() is None, run.said()
    run.kill()
    wait_until(lambda: players(machine) == 0)
    assert {row["fault"] for row in exported(folder / "results")} == {""}

"""The process that runs one Ray node, or lists the nodes. Its parent set the guarded environment.

It does what `ray start` does, which would look up the route to a public address.
"""

import os
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any

from arena.config.address import Address
from arena.dispatch.cluster.messages import ListNodes, NodeStatus, StartNode
from arena.dispatch.pipes import Pipes, pipes_to_parent
from arena.dispatch.ray_init import OBJECT_STORE, SILENCE_SECONDS, count_cpus, require_guard
from arena.release import fingerprint
from engine.errors import ArenaError, BadInput

_CHECK_SECONDS = 1.0
_HEAD_START_SECONDS = 60
_RELEASE, _SANDBOX = "cops-arena-release", "cops-arena-sandbox"


def main() -> None:
    pipes, folder = pipes_to_parent(), sys.argv[1]
    request = next(pipes.messages())
    try:
        require_guard()
        if isinstance(request, ListNodes):
            pipes.send([_status(node) for node in _nodes(request.head)])
        else:
            _run(request, pipes)
    except (ArenaError, BadInput) as error:
        pipes.send(error)
    except Exception as error:
        pipes.send(ConnectionError(f"Ray failed: {str(error).strip().rstrip('.')}."))
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # The parent can't do it if it was killed.
    os._exit(0)  # A normal exit would wait for the thread that holds the input.


def _run(request: StartNode, pipes: Pipes) -> None:
    """Returns when the parent has gone, or the node is no longer in the cluster."""
    parent = threading.Thread(target=pipes.incoming.read, daemon=True)
    parent.start()
    if not request.is_head:
        _check_release(request.head)
    node = _start(request)
    try:
        (own,) = (one for one in _nodes(request.head) if one.node_id.hex() == node.node_id)
        pipes.send(_status(own))
        while parent.is_alive() and _is_in_cluster(node):
            parent.join(_CHECK_SECONDS)
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=True)


def _start(request: StartNode) -> Any:
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    role: dict[str, Any] = {"gcs_address": str(request.head)}
    if request.is_head:
        role = {
            "gcs_server_port": request.head.port,
            "include_dashboard": False,
            "no_monitor": True,
        }
    parameters = RayParams(
        node_ip_address=request.ip,
        num_cpus=count_cpus() if request.workers is None else request.workers,
        num_gpus=0,
        resources={"TPU": 0},  # Ray asks a metadata address about any TPU that it finds.
        # A label can't hold a plus sign.
        labels={_RELEASE: fingerprint().replace("+", "_"), _SANDBOX: str(request.has_sandbox)},
        object_store_memory=OBJECT_STORE,
        temp_dir=str(Path.cwd()),
        include_log_monitor=False,  # type: ignore[arg-type]
        **role,
    )
    return Node(parameters, head=request.is_head)


def _is_in_cluster(node: Any) -> bool:
    """Ray never takes back a node that it has given up, and a new head knows no old node."""
    from ray import NodeID
    from ray.exceptions import RayError

    if any(process.returncode for _, process in node.dead_processes()):
        return False
    own = NodeID.from_hex(node.node_id)
    try:
        return all(node.get_gcs_client().check_alive([own], timeout=SILENCE_SECONDS))
    except RayError:
        return False


def _check_release(head: Address) -> None:
    give_up_at = time.monotonic() + _HEAD_START_SECONDS
    # A head answers a little before it lists its own node.
    while not (releases := {_status(node).release for node in _nodes(head) if node.is_head_node}):
        if time.monotonic() > give_up_at:
            raise ConnectionError("the head has not finished starting")
        time.sleep(_CHECK_SECONDS)
    if others := releases - {fingerprint(), None}:
        raise BadInput(
            f"The head has cops-arena {others.pop()}, and this machine has {fingerprint()}. "
            "Install the same release on both."
        )


def _nodes(head: Address) -> list[Any]:
    from ray._raylet import GcsClient  # type: ignore[attr-defined]

    return list(GcsClient(address=str(head)).get_all_node_info(timeout=SILENCE_SECONDS).values())


def _status(node: Any) -> NodeStatus:
    is_ours = _RELEASE in node.labels
    return NodeStatus(
        ip=node.node_manager_address,
        name=node.node_manager_hostname,
        is_head=node.is_head_node,
        is_alive=node.state == node.ALIVE,
        workers=int(node.resources_total.get("CPU", 0)),
        release=node.labels[_RELEASE].replace("_", "+") if is_ours else None,
        has_sandbox=node.labels[_SANDBOX] == "True" if is_ours else None,
    )


if __name__ == "__main__":
    main()

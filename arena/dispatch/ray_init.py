"""The only way in which Ray is started or joined. A private Ray touches loopback alone.

With its defaults, Ray 2.61 asks cloud metadata addresses which cloud it is on, even with usage
statistics and the dashboard off, and listens on the machine's outside address. Ray reads its
settings when it is imported, so only a process that starts with those settings may import it.
"""

import contextlib
import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.config.address import Address
from arena.config.settings import usable_cpus
from arena.dispatch.cluster.access import TOKEN_VARIABLE, find_token, given_token, head_answers
from arena.hosting.files.scratch import protected_from_cleanup
from engine.errors import ArenaError, BadInput

OBJECT_STORE = 256 << 20
SILENCE_SECONDS = 20
"""A node or a driver that can't reach the head for so long starts afresh."""
_MAX_TEMP_PATH = 20
"""Ray's sockets are deep in its folder, and a socket's path is limited to about 100 bytes."""
_FOR_ANY_RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_QUIET_GRPC = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_PATIENCE = {"RAY_gcs_rpc_server_reconnect_timeout_s": str(SILENCE_SECONDS)}
# The head gives up a silent node after about 20 seconds, where Ray would take a minute. If it was
# only slow, the cost is that its batches are played again.
_HEALTH_CHECKS = {
    "RAY_health_check_period_ms": "2000",
    "RAY_health_check_timeout_ms": "5000",
    "RAY_health_check_failure_threshold": "3",
}
_USERS_HOME = "ARENA_NODE_HOME"


class NoCluster(ArenaError):
    """Nothing listens at the head's address."""


def private_environment(home: Path, token: str | None = None) -> dict[str, str]:
    """The environment in which a Ray process stays on loopback, with `home` made ready for it."""
    # When this file exists, Ray reads the cloud's name from it and asks no metadata address.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token_file = home / ".ray" / "auth_token"
    if not token_file.exists():
        token_file.parent.mkdir(mode=0o700)
        token_file.touch(0o600)
        token_file.write_text(token or secrets.token_hex(32))
    # The user's own Ray settings are for their own cluster.
    theirs = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("RAY_") and name != TOKEN_VARIABLE
    }
    return {
        **theirs,
        **_FOR_ANY_RAY,
        **_ON_LOOPBACK,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "RAY_AUTH_MODE": "token",
        # `ray start` reports even that reporting is off. Nothing listens on the discard port.
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        # Bots would inherit the low priority of Ray's workers.
        "RAY_worker_niceness": "0",
        # If Ray's control service dies, its other processes would wait for it for a minute.
        "RAY_gcs_rpc_server_reconnect_timeout_s": "10",
    }


def node_environment(home: Path, token: str) -> dict[str, str]:
    """The environment for a cluster's node. Ray uses only the address that it is then given."""
    environment = private_environment(home, token) | _PATIENCE | _HEALTH_CHECKS
    return _for_child(environment | {_USERS_HOME: str(Path.home())})


def users_environment() -> dict[str, str]:
    """A worker's environment, with the home in which its node's toolchains and cache are."""
    home = os.environ.get(_USERS_HOME)
    return {**os.environ, **({"HOME": home} if home else {})}


def driver_environment(address: str | None, folder: Path) -> dict[str, str]:
    """The environment for Ray's driver. The user's own cluster keeps their settings."""
    if address is None:
        return _for_child(private_environment(folder))
    if address == "auto":
        on_loopback, token = False, given_token()
    else:
        on_loopback, token = _reach(address), _accepted_token(address)
    environment = {**_FOR_ANY_RAY, **(_ON_LOOPBACK if on_loopback else {}), **os.environ}
    if token:
        environment = _PATIENCE | environment | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
    return _for_child(environment)


def _for_child(environment: dict[str, str]) -> dict[str, str]:
    if paths := environment.get("PYTHONPATH"):  # The child has another working folder.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return _QUIET_GRPC | environment


@contextlib.contextmanager
def ray_folder() -> Iterator[Path]:
    """A temporary folder for Ray's driver, and for a private Ray's token, sockets and logs."""
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > _MAX_TEMP_PATH
    parent = "/tmp" if too_long else None
    with (
        tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True) as name,
        protected_from_cleanup(Path(name)),
    ):
        yield Path(name)


@contextlib.contextmanager
def connected_to_ray(address: str | None, cpus: int | None) -> Iterator[None]:
    """Joins the cluster, or starts a private Ray in the working folder. Raises ConnectionError.

    The process must have been started with `driver_environment`.
    """
    if address is None:
        require_guard()
    else:
        _require_node()
    import ray

    options: dict[str, Any] = {"address": address}
    if address is None:
        options = {
            "address": "local",
            "num_cpus": cpus or count_cpus(),
            "include_dashboard": False,
            "object_store_memory": OBJECT_STORE,
            "_temp_dir": str(Path.cwd()),
        }
    try:
        try:
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:
            if address and isinstance(error, ray.exceptions.AuthenticationError):
                raise BadInput(
                    f"Put the token of the cluster at {address} in {TOKEN_VARIABLE}. "
                    "If someone else started it with no token, set RAY_AUTH_MODE=disabled."
                ) from None
            what = f"join {address}" if address else "start"
            raise ConnectionError(f"Ray could not {what}: {str(error).rstrip('.')}.") from None
        yield
    finally:
        ray.shutdown()


def require_guard() -> None:
    """Refuses to go on in a process that was not started in its `private_environment`."""
    if not (Path.home().samefile(Path.cwd()) and _ON_LOOPBACK.items() <= os.environ.items()):
        raise ArenaError("Ray was not started, because it might reach beyond this machine.")


def count_cpus() -> int:
    """Ray's count follows a container's quota, but rounds it down and ignores affinity."""
    from ray._private.utils import get_num_cpus

    return max(min(int(get_num_cpus(True)), usable_cpus()), 1)


def check_address(address: str) -> None:
    """Refuses anything that would make Ray start a cluster with its defaults, or use a proxy."""
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal() or int(port) > 65535):
        raise BadInput(
            f'--ray-address must be HOST:PORT of the head node, or "auto", not "{address}". '
            "Run the command on a node of the cluster, or leave the flag out for a private Ray."
        )


def _require_node() -> None:
    """Ray's driver needs a node on its own machine, and would look for one for a minute."""
    from ray._private.services import find_node_ids

    if not find_node_ids():  # type: ignore[no-untyped-call]
        raise ConnectionError(
            "This machine is not in the cluster. Run the command on one that is, "
            "or join with `arena cluster join HOST:PORT --workers 0`."
        )


def _accepted_token(address: str) -> str | None:
    """Raises BadInput if the head refuses it. With None, Ray looks for the user's own token."""
    host, _, port = address.rpartition(":")
    head = Address(host.strip("[]"), int(port))
    if (token := find_token(head)) and not head_answers(head, token):
        raise NoCluster(f"No Ray answers at {address}. Check the address of the head.")
    return token


def _reach(address: str) -> bool:
    """Returns whether the address is on loopback. It fails at once if no one listens there."""
    check_address(address)
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=10) as connection:
            peer: str = connection.getpeername()[0]
    except OSError as error:
        raise NoCluster(
            f"No Ray answers at {address}: {error.strerror or error}. "
            "Check the address that `arena cluster start` printed."
        ) from None
    return peer.startswith("127.") or peer == "::1"

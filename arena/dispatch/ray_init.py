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

from arena.config.settings import usable_cpus
from arena.hosting.scratch import protected_from_cleanup
from engine.errors import ArenaError, BadInput

_OBJECT_STORE = 256 << 20
_MAX_TEMP_PATH = 20
"""Ray's sockets are deep in its folder, and a socket's path is limited to about 100 bytes."""
_FOR_ANY_RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_QUIET_GRPC = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0"}
_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def private_environment(home: Path) -> dict[str, str]:
    """The environment in which a Ray process stays on loopback, with `home` made ready for it."""
    # When this file exists, Ray reads the cloud's name from it and asks no metadata address.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = home / ".ray" / "auth_token"
    if not token.exists():
        token.parent.mkdir(mode=0o700)
        token.touch(0o600)
        token.write_text(secrets.token_hex(32))
    # The user's own Ray settings are for their own cluster.
    theirs = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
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


def driver_environment(address: str | None, folder: Path) -> dict[str, str]:
    """The environment for Ray's driver. The user's own cluster keeps their token and settings."""
    if address is None:
        environment = private_environment(folder)
    else:
        on_loopback = address != "auto" and _reach(address)
        environment = {**_FOR_ANY_RAY, **(_ON_LOOPBACK if on_loopback else {}), **os.environ}
    if paths := environment.get("PYTHONPATH"):  # The driver has another working folder.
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
    folder = Path.cwd()
    is_guarded = Path.home().samefile(folder) and _ON_LOOPBACK.items() <= os.environ.items()
    if address is None and not is_guarded:
        raise ArenaError("Ray was not started, because it might reach beyond this machine.")
    import ray
    from ray._private.utils import get_num_cpus

    options: dict[str, Any] = {"address": address}
    if address is None:
        options = {
            "address": "local",
            # Ray's count follows a container's quota, but rounds it down and ignores affinity.
            "num_cpus": cpus or max(min(int(get_num_cpus(True)), usable_cpus()), 1),
            "include_dashboard": False,
            "object_store_memory": _OBJECT_STORE,
            "_temp_dir": str(folder),
        }
    try:
        try:
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:
            what = f"join {address}" if address else "start"
            raise ConnectionError(f"Ray could not {what}: {str(error).rstrip('.')}.") from None
        yield
    finally:
        ray.shutdown()


def check_address(address: str) -> None:
    """Refuses anything that would make Ray start a cluster with its defaults, or use a proxy."""
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal() or int(port) > 65535):
        raise BadInput(
            f'--ray-address must be HOST:PORT of the head node, or "auto", not "{address}". '
            "Run the command on a node of the cluster, or leave the flag out for a private Ray."
        )


def _reach(address: str) -> bool:
    """Returns whether the address is on loopback. It fails at once if no one listens there."""
    check_address(address)
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=10) as connection:
            peer: str = connection.getpeername()[0]
    except OSError as error:
        raise ArenaError(
            f"No Ray answers at {address}: {error.strerror or error}. "
            "Check the address that `ray start --head` printed."
        ) from None
    return peer.startswith("127.") or peer == "::1"

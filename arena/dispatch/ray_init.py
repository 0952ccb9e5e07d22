"""The only way in which Ray is started or joined. A private Ray touches loopback alone.

With its defaults, Ray 2.61 asks cloud metadata addresses which cloud it is on, even with usage
statistics and the dashboard off, and listens on the machine's outside address. Ray reads its
settings when it is imported, so nothing may import it before this module has.
"""

import contextlib
import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.errors import ArenaError, BadInput

_OBJECT_STORE = 256 << 20
_MAX_TEMP_PATH = 20
"""Ray's sockets lie deep in its folder, and a socket's whole path has about 100 bytes."""
_FOR_ANY_RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def private_environment(home: Path) -> dict[str, str]:
    """The environment in which a Ray process stays on loopback, with `home` made ready for it."""
    # Finding this file, Ray takes the cloud from it and asks no metadata address.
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
        # After a kill -9 of arena, Ray's agents would look for the rest of it for a minute.
        "RAY_gcs_rpc_server_reconnect_timeout_s": "10",
    }


@contextlib.contextmanager
def private_ray(cpus: int | None = None) -> Iterator[None]:
    """A Ray of our own on this machine, which ends with the block."""
    if "ray" in sys.modules and os.environ.get("RAY_AUTH_MODE") != "token":
        raise ArenaError("Ray was imported before its guard, and might reach beyond this machine.")
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > _MAX_TEMP_PATH
    with _scratch("/tmp" if too_long else None) as folder:
        environment = private_environment(folder)
        with _connected(
            folder,
            environment,
            address="local",
            num_cpus=cpus,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE,
            _temp_dir=str(folder),
        ):
            yield


@contextlib.contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """The user's cluster, under their own token and settings."""
    on_loopback = address != "auto" and _reach(address)
    environment = {**_FOR_ANY_RAY, **(_ON_LOOPBACK if on_loopback else {}), **os.environ}
    with _scratch(None) as folder, _connected(folder, environment, address=address):
        yield


def check_address(address: str) -> None:
    """Refuses anything that would make Ray start a cluster with its defaults, or go by proxy."""
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal() or int(port) > 65535):
        raise BadInput(
            f'--ray-address must be HOST:PORT of the head node, or "auto", not "{address}". '
            "Run the command on a node of the cluster, or leave the flag out for a private Ray."
        )


def _reach(address: str) -> bool:
    """Fails at once where Ray would try for minutes. Says whether the address is on loopback."""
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


@contextlib.contextmanager
def _scratch(parent: str | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextlib.contextmanager
def _connected(folder: Path, environment: Mapping[str, str], **options: Any) -> Iterator[None]:
    homes = {name: os.environ.get(name) for name in ("HOME", "USERPROFILE")}
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
    on_sigterm = signal.getsignal(signal.SIGTERM)
    import ray

    try:
        # Ray puts the current folder first on its workers' sys.path, where a user's own
        # engine.py would replace ours.
        with contextlib.chdir(folder):
            try:
                ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
            except Exception as error:
                what = "start" if options["address"] == "local" else f"join {options['address']}"
                raise ArenaError(f"Ray could not {what}: {error}") from error
            finally:
                # Ray's processes have theirs, and toolchains need the real one.
                for name, value in homes.items():
                    os.environ.pop(name, None)
                    if value is not None:
                        os.environ[name] = value
                # Ray's own handler prints a stack trace, and exits with no word of how to go on.
                if threading.current_thread() is threading.main_thread():
                    signal.signal(signal.SIGTERM, on_sigterm)
        yield
    finally:
        ray.shutdown()

"""Keeps this machine in a cluster: whenever its Ray node drops out, a new one is started."""

import logging
import os
import socket
import subprocess
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any

from arena.config.address import Address
from arena.config.hosting import HostingSettings
from arena.dispatch.cluster.access import head_answers, remember_head
from arena.dispatch.cluster.messages import ListNodes, NodeStatus, StartNode
from arena.dispatch.pipes import end_child, start_child
from arena.dispatch.ray_init import node_environment, ray_folder
from arena.hosting.host import check_sandbox
from engine.errors import ArenaError, BadInput

_RETRY_SECONDS = 2.0
_MAX_STARTS = 5

logger = logging.getLogger(__name__)


def keep_node(
    head: Address, token: str, workers: int | None, *, is_head: bool
) -> Generator[NodeStatus, None, None]:
    """Runs until it is closed, and yields each time that the node has entered the cluster."""
    own_ip = _listening_ip(head) if is_head else None
    has_sandbox = _has_sandbox()
    has_joined, failures = False, 0
    while True:
        if not is_head:
            _wait_for(head, token)
        try:
            ip = own_ip or _ip_towards(head)
            with _ask_ray(StartNode(head, is_head, ip, workers, has_sandbox), token) as answers:
                for node in answers:
                    has_joined = True
                    remember_head(head)
                    yield node
            raise ConnectionError("This node has dropped out of the cluster.")
        except ConnectionError as error:
            failures += 1
            if failures >= _MAX_STARTS and not has_joined:
                raise ArenaError(f"{error} It was tried {_MAX_STARTS} times.") from None
            logger.warning("%s Starting it again.", error)
            time.sleep(_RETRY_SECONDS)


def list_nodes(head: Address, token: str) -> list[NodeStatus]:
    """The living nodes, and one for each machine that has dropped out and not come back."""
    if not head_answers(head, token):
        raise ArenaError(f"No cluster answers at {head}. Start it with `arena cluster start`.")
    with _ask_ray(ListNodes(head), token) as answers:
        nodes: list[NodeStatus] = [node for answer in answers for node in answer]
    living = [node for node in nodes if node.is_alive]
    lost = {node.ip: node for node in nodes if all(node.ip != other.ip for other in living)}
    return sorted([*living, *lost.values()], key=lambda node: (not node.is_head, node.ip))


@contextmanager
def _ask_ray(request: StartNode | ListNodes, token: str) -> Iterator[Iterator[Any]]:
    """Gives the answers of a new Ray process, and raises the errors among them."""

    def answers() -> Iterator[Any]:
        for message in pipes.messages():
            if isinstance(message, Exception):
                raise message
            yield message

    with ray_folder() as folder:
        process, pipes = start_child(
            "arena.dispatch.cluster.ray_node",
            folder,
            cwd=folder,
            env=node_environment(folder, token),
            stderr=None if os.environ.get("ARENA_DEBUG") else subprocess.DEVNULL,
        )
        with pipes.incoming:
            try:
                pipes.send(request)
                yield answers()
            finally:
                pipes.stop_sending()
                end_child(process)


def _has_sandbox() -> bool:
    try:
        check_sandbox(HostingSettings(sandbox=True))
    except ArenaError as error:
        logger.warning("This machine has no sandbox, so a run that needs one will stop. %s", error)
        return False
    return True


def _wait_for(head: Address, token: str) -> None:
    if not head_answers(head, token):
        logger.warning("No cluster answers at %s. Waiting for it.", head)
        while not head_answers(head, token):
            time.sleep(_RETRY_SECONDS)


def _ip_towards(head: Address) -> str:
    try:
        with socket.create_connection(head, timeout=10) as connection:
            return str(connection.getsockname()[0])
    except OSError as error:
        raise ConnectionError(f"The head is out of reach: {error.strerror or error}.") from None


def _listening_ip(head: Address) -> str:
    advice = "Give --listen a free port, and the address at which other machines reach this one."
    try:
        family, *_, address = socket.getaddrinfo(*head, type=socket.SOCK_STREAM)[0]
        ip = ip_address(address[0])
        # Debian gives a machine's own name a loopback address.
        if ip.is_unspecified or not head.port or (ip.is_loopback and not head.is_loopback):
            raise BadInput(f"No other machine could join {Address(str(ip), head.port)}. {advice}")
        socket.create_server((str(ip), head.port), family=family).close()
    except OSError as error:
        raise BadInput(f"The head can't listen on {head}: {error.strerror}. {advice}") from None
    return str(ip)

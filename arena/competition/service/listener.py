"""A listening socket that limits its connections, so that no client can lock the others out.

A plain cap would not do that, because one client could fill it with silent connections. When this
socket is full, it makes room by closing the oldest connection of the client that has the most.
"""

import asyncio
import logging
import resource
import socket
import struct
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_network
from typing import Any

from arena.config.address import Address
from engine.errors import ArenaError

BACKLOG = 2048
_MAX_CONNECTIONS = 2000
_FILES_WANTED = 65536
_FILES_PER_CONNECTION = 8
"""A connection to the gRPC port takes three files, and most files must be left for other work."""
_IDLE_SECONDS = 30.0
_FREE_PER_TEAM = 8
"""So many of a team's connections don't count when we look for the client that has the most."""
_LOG_INTERVAL = 600.0
_MS_SINCE_LAST_SENT = struct.Struct("44xI")
"""The field `tcpi_last_data_sent` of Linux's `struct tcp_info`."""

logger = logging.getLogger(__name__)


@dataclass
class _Connection:
    socket: socket.socket
    peer: tuple[str, int]
    accepted: float
    client: str
    """The team's name if it has shown a token, and otherwise its network address."""
    is_team: bool = False

    def idle_seconds(self) -> float:
        """The time since we last sent data. Bytes that never make a request don't reset it."""
        info = self.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _MS_SINCE_LAST_SENT.size)
        since_sent: int = _MS_SINCE_LAST_SENT.unpack(info)[0]
        return min(since_sent / 1000, time.monotonic() - self.accepted)


class Listener(socket.socket):
    """Give it to an asyncio server. Until that starts, clients wait in the kernel's queue."""

    def __init__(self, address: Address, flag: str) -> None:
        """`flag` is the option that sets the address, for the error message."""
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        both = address.host == "::" and socket.has_dualstack_ipv6()
        try:
            bound = socket.create_server(
                address, family=family, backlog=BACKLOG, dualstack_ipv6=both
            )
        except OSError as error:
            reason = str(error.strerror).partition(" (while")[0]
            raise ArenaError(
                f"Cannot listen on {address}: {reason}. Name another with {flag}."
            ) from None
        super().__init__(fileno=bound.detach())
        self.address = Address(address.host, self.getsockname()[1])
        self.max_connections = min(_MAX_CONNECTIONS, _raise_file_limit() // _FILES_PER_CONNECTION)
        self.max_idle_seconds = _IDLE_SECONDS
        self._connections: dict[int, _Connection] = {}
        """By file descriptor, oldest first."""
        self.waiting: set[tuple[str, int]] = set()
        """The peers that have sent a whole request and wait for its answer. They are not idle."""
        self._next_log_at = 0.0

    def accept(self) -> tuple[socket.socket, Any]:
        if len(self._connections) >= self.max_connections:
            self._forget_closed()
        if len(self._connections) >= self.max_connections:
            self._make_room()
            raise BlockingIOError  # The event loop closes that connection, and calls us again.
        accepted, peer = super().accept()
        self._connections.pop(accepted.fileno(), None)
        self._connections[accepted.fileno()] = _Connection(
            accepted, peer[:2], time.monotonic(), client_network(peer[0])
        )
        return accepted, peer

    def assign_to_team(self, descriptor: int, team: str) -> None:
        """Counts a connection as the team's from now on, and lets it stay idle."""
        if connection := self._connections.get(descriptor):
            connection.client, connection.is_team = team, True

    def assign_peer_to_team(self, peer: tuple[str, int], team: str) -> None:
        """Does the same for a caller that knows only the host and port at the other end."""
        for descriptor, connection in self._connections.items():
            if connection.peer == peer:
                self.assign_to_team(descriptor, team)

    @asynccontextmanager
    async def closing_idle_connections(self) -> AsyncIterator[None]:
        async def sweep() -> None:
            while True:
                await asyncio.sleep(self.max_idle_seconds / 10)
                self._forget_closed()
                for descriptor, connection in list(self._connections.items()):
                    may_stay = connection.is_team or connection.peer in self.waiting
                    if not may_stay and connection.idle_seconds() > self.max_idle_seconds:
                        self._disconnect(descriptor)

        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeping.cancel()

    def _forget_closed(self) -> None:
        self._connections = {
            descriptor: connection
            for descriptor, connection in self._connections.items()
            if connection.socket.fileno() >= 0
        }

    def _make_room(self) -> None:
        counts = Counter((c.client, c.is_team) for c in self._connections.values())
        largest = max(counts, key=lambda key: counts[key] - _FREE_PER_TEAM * key[1])
        self._disconnect(
            next(fd for fd, c in self._connections.items() if (c.client, c.is_team) == largest)
        )
        if time.monotonic() > self._next_log_at:
            self._next_log_at = time.monotonic() + _LOG_INTERVAL
            message = "%s is at its limit of %d connections. %s has %d, so its oldest are closed."
            logger.warning(message, self.address, self.max_connections, largest[0], counts[largest])

    def _disconnect(self, descriptor: int) -> None:
        # The server that owns the socket sees the end of the stream, and closes the file itself.
        with suppress(OSError):
            self._connections.pop(descriptor).socket.shutdown(socket.SHUT_RDWR)


def unmapped(host: str) -> str:
    """Returns a.b.c.d for ::ffff:a.b.c.d, which is how an IPv6 socket names an IPv4 client."""
    try:
        return str(IPv6Address(host).ipv4_mapped or host)
    except ValueError:
        return host


def client_network(host: str) -> str:
    """Returns what counts as one client. One IPv6 customer has a whole /64 network."""
    host = unmapped(host)
    try:
        return str(ip_network((host, 64 if ":" in host else 32), strict=False))
    except ValueError:  # A reverse proxy may pass on any text.
        return "an unknown address"


def _raise_file_limit() -> int:
    """Raises the limit on open files, which systemd sets to 1,024, and returns the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft = max(soft, min(hard, _FILES_WANTED))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return soft

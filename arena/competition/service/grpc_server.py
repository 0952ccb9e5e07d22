"""Runs the gRPC server behind a Listener.

gRPC can't take over a socket, and can't close a connection that we choose. So it listens on a
private Unix socket, and we copy the bytes of each public connection to and from that one.
"""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial

import grpc
from grpc_health.v1 import health as grpc_health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from arena.competition.ladder.remote_bots import RemoteBots
from arena.competition.registry.records import Team
from arena.competition.service.grpc_api import (
    SERVICE_NAME,
    CompetitionServicer,
    RemoteBotStream,
    RequestGuard,
)
from arena.competition.service.listener import BACKLOG, Listener
from arena.competition.tasks import Tasks
from arena.competition.team import Operations
from arena.config.service import Tls
from copsarena.v1.competition_pb2_grpc import add_CompetitionServicer_to_server
from engine.referee import service as referee

_OPTIONS = (
    ("grpc.max_concurrent_streams", 16),
    # A peer that vanishes without closing must not hold one of its team's streams for ever.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.max_connection_idle_ms", 300_000),
)
_CHUNK = 1 << 16
_GRACE_SECONDS = 1
_HEALTH_SECONDS = 2


@asynccontextmanager
async def serve_grpc(
    listener: Listener,
    tls: Tls | None,
    operations: Operations,
    remote_bots: RemoteBots,
    is_healthy: Callable[[], bool],
) -> AsyncIterator[None]:
    proxy = _Proxy(listener)

    def authenticate(context: grpc.aio.ServicerContext[bytes, bytes]) -> Team:
        team = operations.authenticate(referee.bearer_token(context))
        proxy.assign_to_team(context.peer(), team)
        return team

    server = grpc.aio.server(options=_OPTIONS, interceptors=[RequestGuard(authenticate)])
    add_CompetitionServicer_to_server(CompetitionServicer(operations, authenticate), server)
    referee.Referee(partial(RemoteBotStream, remote_bots, authenticate)).add_to(server)
    services = [SERVICE_NAME, referee.SERVICE_NAME]
    health = await referee.add_health_and_reflection(server, services)
    if tls:
        pair = tls.key.read_bytes(), tls.certificate.read_bytes()
        server.add_secure_port(proxy.target, grpc.ssl_server_credentials([pair]))
    else:
        server.add_insecure_port(proxy.target)
    await server.start()
    reporting = asyncio.create_task(_report_health(health, ["", *services], is_healthy))
    async with proxy.running():
        try:
            yield
        finally:
            reporting.cancel()
            await server.stop(_GRACE_SECONDS)


async def _report_health(
    health: grpc_health.aio.HealthServicer, services: list[str], is_healthy: Callable[[], bool]
) -> None:
    """The empty name stands for the server as a whole."""
    while True:
        status = HealthCheckResponse.SERVING if is_healthy() else HealthCheckResponse.NOT_SERVING
        for service in services:
            await health.set(service, status)
        await asyncio.sleep(_HEALTH_SECONDS)


class _Proxy:
    def __init__(self, listener: Listener) -> None:
        # An abstract socket has no file for a cleaner of /tmp to remove, and no sandbox sees it.
        self._name = f"arena-{secrets.token_hex(8)}"
        self.target = f"unix-abstract:{self._name}"
        self._listener = listener
        self._descriptors: dict[str, int] = {}
        """The public socket of each connection, by the name that gRPC has for the peer."""
        self._tasks = Tasks()

    def assign_to_team(self, peer: str, team: Team) -> None:
        self._listener.assign_to_team(self._descriptors.get(peer, -1), team.name)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._accept, sock=self._listener, backlog=BACKLOG)
        try:
            async with self._listener.closing_idle_connections():
                yield
        finally:
            server.close()
            if self._tasks:  # Let them pass on the last statuses.
                await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
            for task in self._tasks:
                task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.start(self._forward(reader, writer))

    async def _forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        name = f"{self._name}-{secrets.token_hex(8)}"
        peer = f"unix-abstract:{name}"
        with closing(writer), suppress(OSError):
            # The client speaks first in both HTTP/2 and TLS, so a silent one never reaches gRPC.
            if not (greeting := await reader.read(_CHUNK)):
                return
            with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as inner:
                inner.bind(f"\0{name}")
                inner.connect(f"\0{self._name}")
                owned = socket.socket(fileno=inner.detach())
            grpc_reader, grpc_writer = await asyncio.open_unix_connection(sock=owned)
            grpc_writer.write(greeting)
            self._descriptors[peer] = writer.get_extra_info("socket").fileno()
            try:
                await asyncio.gather(_copy(reader, grpc_writer), _copy(grpc_reader, writer))
            finally:
                del self._descriptors[peer]


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(_CHUNK):
            writer.write(data)
            await writer.drain()

"""The gRPC service `Referee`, which finds the `BotStream` for each call by its token."""

import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import count
from posixpath import dirname
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from copsarena.v1 import referee_pb2
from engine.referee.process import HostError
from engine.referee.stream import BotStream, Context, StatusError, Trace

SERVICE_NAME = referee_pb2.DESCRIPTOR.services_by_name["Referee"].full_name
SERVER_OPTIONS = (
    # Otherwise a second server could bind the same port, and take half of the bots.
    ("grpc.so_reuseport", 0),
    ("grpc.max_concurrent_streams", 16),
)
_PRIVATE_OPTIONS = (
    # A local bot needs only one connection, but may open others to check health or to reconnect.
    ("grpc.max_allowed_incoming_connections", 4),
    # A paused bot can't answer a ping, and gRPC would close its connection a minute later.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.keepalive_time_ms", 2**31 - 1),  # This value means never.
)


def _reject(token: str) -> BotStream:
    reason = "The token is missing, wrong or already in use. Send the metadata "
    raise StatusError(grpc.StatusCode.UNAUTHENTICATED, reason + '"authorization: Bearer TOKEN".')


def bearer_token(context: grpc.aio.ServicerContext[Any, Any]) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            scheme, _, token = str(value).partition(" ")
            return token.strip() if scheme.lower() == "bearer" else ""
    return ""


class Referee:
    def __init__(self, admit: Callable[[str], BotStream] = _reject) -> None:
        """`admit` makes a stream for a token that wasn't issued here, or raises StatusError."""
        self.address = ""
        """Where people, and bots that are started by hand, connect."""
        self._admit = admit
        self._expected: dict[str, BotStream] = {}
        self._numbers = count()

    def private_address(self) -> AbstractAsyncContextManager[str]:
        """Listens on a new address for one process, and accepts only a few connections there.

        A bot that opens many connections then can't use up our file descriptors, or keep out
        another bot.
        """
        if self.address.startswith("unix:"):
            address = f"{dirname(self.address)}/{next(self._numbers)}.sock"
        else:
            address = f"{self.address.rpartition(':')[0]}:0"
        return _listen(self, address, *_PRIVATE_OPTIONS)

    def issue_token(self, trace: Trace | None = None) -> BotStream:
        """Returns a stream with a new token, which can be used once."""
        stream = BotStream(secrets.token_hex(16), trace)
        self.register(stream)
        return stream

    def register(self, stream: BotStream) -> None:
        self._expected[stream.token] = stream

    def revoke(self, stream: BotStream) -> None:
        self._expected.pop(stream.token, None)
        stream.close()

    def add_to(self, server: grpc.aio.Server) -> None:
        # Streams take raw bytes, so that a broken message is the bot's fault and not our error.
        handler: Any = grpc.stream_stream_rpc_method_handler(self._play)
        service = grpc.method_handlers_generic_handler(SERVICE_NAME, {"Play": handler})
        server.add_generic_rpc_handlers([service])

    async def _play(self, _: object, context: Context) -> None:
        token = bearer_token(context)
        try:
            stream = self._expected.pop(token, None) or self._admit(token)
            # Some clients wait for the headers before they let their caller send a Hello.
            await context.send_initial_metadata(())
            await stream.serve(context)
        except StatusError as refusal:
            await context.abort(refusal.code, str(refusal))


async def add_health_and_reflection(
    server: grpc.aio.Server, services: Sequence[str]
) -> health.aio.HealthServicer:
    checker = health.aio.HealthServicer()
    for service in services:
        await checker.set(service, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    names = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    return checker


@asynccontextmanager
async def serve_referee(address: str) -> AsyncIterator[Referee]:
    """A referee that listens on "unix:PATH", or on "HOST:0" with a port of the system's choice."""
    referee = Referee()
    async with _listen(referee, address) as referee.address:
        yield referee


@asynccontextmanager
async def _listen(referee: Referee, address: str, *options: tuple[str, int]) -> AsyncIterator[str]:
    """Serves the referee on the address, and yields it with its real port."""
    server = grpc.aio.server(options=(*SERVER_OPTIONS, *options))
    referee.add_to(server)
    await add_health_and_reflection(server, [SERVICE_NAME])
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise HostError(f"The referee could not listen on {address}.") from error
    await server.start()
    try:
        yield address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"
    finally:
        await server.stop(grace=0.5)

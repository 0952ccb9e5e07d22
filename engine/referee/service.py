"""The gRPC service `Referee`: it gives each stream that shows a token the line made for it."""

import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from copsarena.v1 import referee_pb2
from engine.referee.stream import BotStream, Context, StatusError, Trace

SERVICE_NAME = referee_pb2.DESCRIPTOR.services_by_name["Referee"].full_name
SERVER_OPTIONS = (
    # Otherwise a second server could bind the same port, and take half of the bots.
    ("grpc.so_reuseport", 0),
    ("grpc.max_concurrent_streams", 16),
)


def _no_one_else(token: str) -> BotStream:
    reason = "The token is missing, wrong or already in use. Send the metadata "
    raise StatusError(grpc.StatusCode.UNAUTHENTICATED, reason + '"authorization: Bearer TOKEN".')


def bearer_token(context: grpc.aio.ServicerContext[Any, Any]) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            scheme, _, token = str(value).partition(" ")
            return token.strip() if scheme.lower() == "bearer" else ""
    return ""


class Referee:
    def __init__(self, admit: Callable[[str], BotStream] = _no_one_else) -> None:
        """`admit` makes a line for a token that `issue_token` didn't issue, or raises Refusal."""
        self.address = ""
        """Where local bots find it."""
        self._admit = admit
        self._invited: dict[str, BotStream] = {}

    def issue_token(self, trace: Trace | None = None) -> BotStream:
        """A line with a new token, which opens one stream."""
        stream = BotStream(secrets.token_hex(16), trace)
        self.register(stream)
        return stream

    def register(self, stream: BotStream) -> None:
        self._invited[stream.token] = stream

    def revoke(self, stream: BotStream) -> None:
        self._invited.pop(stream.token, None)
        stream.close()

    def add_to(self, server: grpc.aio.Server) -> None:
        # Lines take raw bytes, so that a broken message is the bot's fault and not our error.
        handler: Any = grpc.stream_stream_rpc_method_handler(self._play)
        service = grpc.method_handlers_generic_handler(SERVICE_NAME, {"Play": handler})
        server.add_generic_rpc_handlers([service])

    async def _play(self, _: object, context: Context) -> None:
        token = bearer_token(context)
        try:
            stream = self._invited.pop(token, None) or self._admit(token)
            # Some clients wait for the headers before they let their caller send a Hello.
            await context.send_initial_metadata(())
            await stream.serve(context)
        except StatusError as refusal:
            await context.abort(refusal.code, str(refusal))


async def add_health_and_reflection(server: grpc.aio.Server, services: Sequence[str]) -> None:
    checker = health.aio.HealthServicer()
    for service in services:
        await checker.set(service, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    names = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)


@asynccontextmanager
async def serve_referee(address: str) -> AsyncIterator[Referee]:
    """A referee that listens on "unix:PATH", or on "HOST:0" with a port of the system's choice."""
    referee = Referee()
    server = grpc.aio.server(options=SERVER_OPTIONS)
    referee.add_to(server)
    await add_health_and_reflection(server, [SERVICE_NAME])
    port = server.add_insecure_port(address)
    on_tcp = not address.startswith("unix:")
    referee.address = f"{address.rpartition(':')[0]}:{port}" if on_tcp else address
    await server.start()
    try:
        yield referee
    finally:
        await server.stop(grace=0.5)

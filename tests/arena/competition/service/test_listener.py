"""Silent connections can't keep honest clients from either port."""

import asyncio
import socket
from contextlib import AsyncExitStack
from http.client import HTTPConnection
from types import SimpleNamespace

import grpc
import pytest
from starlette.responses import PlainTextResponse

from arena.client.competition import CompetitionClient
from arena.competition.registry.records import Team
from arena.competition.service.grpc_server import serve_grpc
from arena.competition.service.listener import Listener, client_network
from arena.competition.service.web.server import serve_http
from arena.config.address import Address
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub

LIMIT = 20


@pytest.fixture
def listener():
    with Listener(Address("127.0.0.1", 0), "--listen") as listener:
        listener.max_connections = LIMIT
        yield listener


class Operations:
    """Knows one team. Its status call lasts until `released` is set."""

    is_public = True

    def __init__(self):
        self.called, self.released = asyncio.Event(), asyncio.Event()

    def authenticate(self, token):
        return Team("owls", token, 0, None)

    def leaderboard(self, board):
        return pb.GetLeaderboardResponse(title="The Cup")

    async def status(self, team):
        self.called.set()
        await self.released.wait()
        return pb.GetStatusResponse(team=team.name)


def serving_grpc(listener, operations):
    return serve_grpc(listener, None, operations, None, lambda: True)


def channel_to(listener):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.aio.insecure_channel(str(listener.address), options)


@pytest.fixture(params=["web", "grpc"])
def port(request, listener):
    """How to serve the port, and how an honest client finds the title there."""

    def get_page():
        connection = HTTPConnection(*listener.address, timeout=60)
        connection.request("GET", "/", headers={"Connection": "close"})
        return connection.getresponse().read().decode()

    async def call():
        async with channel_to(listener) as channel:
            return (await CompetitionStub(channel).GetLeaderboard(pb.GetLeaderboardRequest())).title

    if request.param == "grpc":
        return SimpleNamespace(serving=serving_grpc(listener, Operations()), ask=call)
    serving = serve_http(PlainTextResponse("The Cup"), listener, None)
    return SimpleNamespace(serving=serving, ask=lambda: asyncio.to_thread(get_page))


async def connect(stack, listener, count, source="127.0.0.1"):
    connections = []
    for _ in range(count):
        reader, writer = await asyncio.open_connection(*listener.address, local_addr=(source, 0))
        stack.callback(writer.close)
        connections.append(SimpleNamespace(reader=reader, writer=writer))
    return connections


def run(test):
    async def with_stack():
        async with asyncio.timeout(60), AsyncExitStack() as stack:
            await test(stack)

    asyncio.run(with_stack())


def test_a_flood_of_silent_connections_closes_only_the_flooders_own(port, listener):
    async def test(stack):
        await stack.enter_async_context(port.serving)
        (bystander,) = await connect(stack, listener, 1, "127.0.0.2")
        silent = await connect(stack, listener, 5 * LIMIT)
        assert "The Cup" in await port.ask()
        for connection in silent[:-LIMIT]:
            assert await connection.reader.read() == b""
        assert not bystander.reader.at_eof()

    run(test)


def test_a_connection_that_never_finishes_a_request_is_closed(port, listener):
    async def test(stack):
        listener.max_idle_seconds = 0.2
        await stack.enter_async_context(port.serving)
        silent, slow = await connect(stack, listener, 2)
        slow.writer.write(b"PRI")
        assert await silent.reader.read() == b""
        await slow.reader.read()

    run(test)


def test_a_teams_call_outlasts_a_flood_from_its_own_address_and_the_idle_limit(listener):
    async def test(stack):
        operations = Operations()
        listener.max_idle_seconds = 2
        await stack.enter_async_context(serving_grpc(listener, operations))
        channel = await stack.enter_async_context(channel_to(listener))
        call = CompetitionStub(channel).GetStatus(pb.GetStatusRequest())
        await operations.called.wait()
        listener.max_idle_seconds = 0.1
        for connection in await connect(stack, listener, 2 * LIMIT):
            await connection.reader.read()
        operations.released.set()
        assert (await call).team == "owls"

    run(test)


def test_a_client_that_connects_while_the_service_starts_is_served(listener, monkeypatch):
    async def test(stack):
        operations = Operations()
        operations.released.set()
        client = CompetitionClient.named(str(listener.address), None)
        status = asyncio.create_task(asyncio.to_thread(client.status))
        await asyncio.sleep(0.3)
        assert not status.done()
        await stack.enter_async_context(serving_grpc(listener, operations))
        assert (await status).team == "owls"

    monkeypatch.setenv("ARENA_TOKEN", "token")
    run(test)


def test_small_messages_are_sent_without_delay(listener):
    async def test(stack):
        accepted = asyncio.Queue()
        server = await asyncio.start_server(lambda _, writer: accepted.put(writer), sock=listener)
        stack.callback(server.close)
        await connect(stack, listener, 1)
        writer = await accepted.get()
        stack.callback(writer.close)
        assert writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    run(test)


class SlowPage:
    """A web application that answers when `released` is set."""

    is_public = True

    def __init__(self):
        self.called, self.released, self.dropped = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def __call__(self, scope, receive, send):
        if scope["method"] == "POST":
            await receive()
        self.called.set()
        try:
            await self.released.wait()
        except asyncio.CancelledError:
            self.dropped.set()
            raise
        await PlainTextResponse("The Cup")(scope, receive, send)


async def ask_slow_page(stack, listener, method="GET"):
    page = SlowPage()
    await stack.enter_async_context(serve_http(page, listener, None))
    (client,) = await connect(stack, listener, 1)
    client.writer.write(f"{method} / HTTP/1.1\r\nHost: cup\r\nContent-Length: 0\r\n\r\n".encode())
    await page.called.wait()
    return page, client


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_reader_who_waits_for_an_answer_is_not_idle(listener, method):
    async def test(stack):
        listener.max_idle_seconds = 1
        page, client = await ask_slow_page(stack, listener, method)
        listener.max_idle_seconds = 0.05
        (later,) = await connect(stack, listener, 1)
        await later.reader.read()
        page.released.set()
        assert b"The Cup" in await client.reader.read()

    run(test)


def test_no_page_is_made_for_a_reader_who_has_left(listener, caplog):
    async def test(stack):
        page, client = await ask_slow_page(stack, listener)
        client.writer.close()
        await page.dropped.wait()

    run(test)
    assert not caplog.records


@pytest.mark.parametrize(
    "method",
    [
        "/copsarena.v1.Competition/GetLeaderboard",
        "/copsarena.v1.Competition/Submit",
        "/grpc.health.v1.Health/Check",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
def test_garbage_is_refused_and_not_logged(listener, caplog, method):
    async def test(stack):
        await stack.enter_async_context(serving_grpc(listener, Operations()))
        channel = await stack.enter_async_context(channel_to(listener))
        assert (
            await channel.unary_unary(method)(b"\xff\xff").code()
            is grpc.StatusCode.INVALID_ARGUMENT
        )

    run(test)
    assert not caplog.records


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_the_address_of_all_ipv6_interfaces_takes_ipv4_too(host):
    with Listener(Address("::", 0), "--listen") as listener:
        socket.create_connection((host, listener.address.port)).close()
        accepted, peer = listener.accept()
        accepted.close()
    assert client_network(peer[0]) == client_network(host)


def test_ipv4_visitors_of_an_ipv6_socket_are_told_apart():
    assert client_network("::ffff:192.0.2.1") == "192.0.2.1/32"
    assert client_network("2001:db8::1") == client_network("2001:db8::2")

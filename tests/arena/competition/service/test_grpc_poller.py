import subprocess
import sys

import pytest

LATE_EVENT = """
import asyncio, os, sys
import grpc
from arena.competition.service.grpc_poller import share_between_loops

async def start():
    server = grpc.aio.server()
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    await asyncio.sleep(0.1)
    return server, port

async def call():
    if sys.argv[1] == "shared":
        share_between_loops()
    channel = grpc.aio.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
    await asyncio.wait([asyncio.ensure_future(channel.unary_unary("/a/b")(b""))], timeout=2)
    os._exit(0)

loop = asyncio.new_event_loop()
server, port = loop.run_until_complete(start())
loop.close()
asyncio.run(call())
"""


@pytest.mark.slow
@pytest.mark.parametrize("poller", ["plain", "shared"])
def test_an_event_for_a_closed_loop_is_logged_only_by_plain_grpc(poller):
    done = subprocess.run(
        [sys.executable, "-c", LATE_EVENT, poller], capture_output=True, text=True, check=True
    )
    assert ("Event loop is closed" in done.stderr) == (poller == "plain"), done.stderr

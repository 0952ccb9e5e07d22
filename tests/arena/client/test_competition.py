"""What a team is told when the service can't be reached, or is lost."""

import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from arena.client import competition
from arena.client.competition import CompetitionClient
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1 import competition_pb2_grpc as rpc
from engine.errors import ArenaError
from tests.support.command import wait_until
from tests.support.competition import bot, make_certificate


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("ARENA_TOKEN", "token")


class Acknowledging(rpc.CompetitionServicer):
    def Submit(self, requests, context):  # noqa: N802
        ended = threading.Event()
        context.add_callback(ended.set)
        list(requests)
        yield pb.SubmitResponse(received=pb.Submission(number=7))
        ended.wait(60)


@contextmanager
def serving(certificate=None):
    server = grpc.server(ThreadPoolExecutor(1))
    rpc.add_CompetitionServicer_to_server(Acknowledging(), server)
    if certificate:
        pair = certificate.with_name("key.pem").read_bytes(), certificate.read_bytes()
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield server, f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


def complaint(address, ca=None):
    with pytest.raises(ArenaError) as caught:
        CompetitionClient.named(address, ca).status()
    return str(caught.value)


def test_losing_the_service_after_the_receipt_says_that_the_submission_is_safe(tmp_path, caplog):
    (tmp_path / "bot.tar").write_bytes(bot())
    caplog.set_level(logging.INFO, "arena")
    with serving() as (server, address), ThreadPoolExecutor(1) as thread:
        upload = thread.submit(CompetitionClient.named(address, None).upload, tmp_path / "bot.tar")
        wait_until(lambda: "Received as submission 7" in caplog.text)
        server.stop(None)
        with pytest.raises(ArenaError) as caught:
            upload.result()
    assert "the connection was closed. Submission 7 is safe" in str(caught.value)
    assert str(caught.value).endswith("arena status")


def test_a_refused_connection_gets_no_advice_on_tls_and_none_of_the_words_of_grpc():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert complaint(f"https://{address}") == (
            f"No competition answers at {address}: the connection was refused. "
            "Check the address, and that the service is running."
        )


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_service_that_takes_long_to_start_is_not_blamed_on_tls(scheme, monkeypatch):
    monkeypatch.setattr(competition, "_CONNECT_TIMEOUT_MS", 100)
    with socket.create_server(("127.0.0.1", 0)) as starting:
        said = complaint(f"{scheme}://127.0.0.1:{starting.getsockname()[1]}")
    assert said.endswith("It may still be starting, so try again in a minute.")


def test_a_ca_is_advised_only_where_none_was_given(tmp_path):
    right, wrong = (make_certificate(tmp_path / name) for name in ("right", "wrong"))
    with serving(right) as (_, address):
        assert "add --ca FILE" in complaint(f"https://{address}")
        said = complaint(address, wrong)
    assert ("not trusted" in said, str(wrong) in said, "--ca" in said) == (True, True, False)
    with serving() as (_, address):
        assert complaint(address, right).endswith(f"write http://{address}")

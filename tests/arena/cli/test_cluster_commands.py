"""`arena cluster` refuses bad input before it starts Ray."""

import socket

import pytest

from arena.config.address import Address
from arena.dispatch.cluster.access import find_token, token_for_head
from tests.support.command import arena


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("ARENA_CLUSTER_TOKEN", raising=False)


@pytest.mark.parametrize(
    ("command", "token", "words"),
    [
        ("start --listen 6379", "", "Write HOST:PORT"),
        ("start --listen 0.0.0.0:6379", "", "No other machine could join"),
        ("start --listen 127.0.0.1:0", "", "No other machine could join"),
        ("start --listen 127.0.0.1:6379", "short", "too easy to guess"),
        ("join 127.0.0.1:6379", "", "Put the cluster's token in ARENA_CLUSTER_TOKEN"),
        ("join 127.0.0.1:6379", "two\nlines", "only ASCII"),
        ("status", "", "has not been in a cluster"),
    ],
)
def test_bad_input_is_named(command, token, words):
    done = arena("cluster", *command.split(), env={"ARENA_CLUSTER_TOKEN": token}, status=2)
    assert words in done.stderr


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        said = arena("cluster", "start", "--listen", address, status=2).stderr
    assert f"can't listen on {address}" in said


def test_a_head_keeps_its_token_and_no_other_cluster_gets_it():
    head = Address("127.0.0.1", 6379)
    assert token_for_head(head) == token_for_head(head) == find_token(head)
    assert find_token(Address("127.0.0.1", 6380)) is None

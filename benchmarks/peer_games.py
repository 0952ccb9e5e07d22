"""Random Connect Four in another arena. It runs in the peers' environment, and prints a rate.

Usage: python -m benchmarks.peer_games pettingzoo|kaggle|kaggle-http SECONDS
"""

import json
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module
from multiprocessing import Process

PlayOne = Callable[[], int]
"""Plays a match, and returns how many decisions it had."""


@contextmanager
def pettingzoo() -> Iterator[PlayOne]:
    env = import_module("pettingzoo.classic.connect_four.connect_four").env()

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, over, cut_short, _ = env.last()
            if over or cut_short:
                env.step(None)
            else:
                env.step(int(random.choice(observation["action_mask"].nonzero()[0])))
                decisions += 1
        return decisions

    yield play


@contextmanager
def kaggle(agents: tuple[str, str] = ("random", "random")) -> Iterator[PlayOne]:
    env = import_module("kaggle_environments").make("connectx")

    def play() -> int:
        steps = env.run(list(agents))
        assert {agent.status for agent in steps[-1]} == {"DONE"}
        return len(steps) - 1

    yield play


class _RandomAgent(BaseHTTPRequestHandler):
    """Does as little as it can, so that the figure is the arena's and not the agent's."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        top = request["state"]["observation"]["board"][: request["configuration"]["columns"]]
        free = [column for column, disc in enumerate(top) if not disc]
        self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"action": %d}' % random.choice(free))


@contextmanager
def kaggle_http() -> Iterator[PlayOne]:
    first, second = servers = [HTTPServer(("127.0.0.1", 0), _RandomAgent) for _ in range(2)]
    agents = [Process(target=server.serve_forever, daemon=True) for server in servers]
    for agent in agents:
        agent.start()
    address = "http://127.0.0.1:{0.server_port}".format
    with kaggle((address(first), address(second))) as play:
        yield play


def main(peer: str, seconds: str) -> None:
    with {"pettingzoo": pettingzoo, "kaggle": kaggle, "kaggle-http": kaggle_http}[peer]() as play:
        play()
        decisions, began = 0, time.perf_counter()
        while time.perf_counter() - began < float(seconds):
            decisions += play()
        print(decisions / (time.perf_counter() - began))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs one of the organiser's operations in a child process, so that it delays no team's call.

The child stops when its pipe closes, so it ends even if the service is killed.
"""

import asyncio
import logging
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress

from arena.competition.organiser import Organiser
from arena.competition.registry.registry import Registry
from arena.config.competition import Competition
from arena.dispatch.pipes import Pipes, pipes_to_parent, start_child
from arena.programs.games import hand_over
from engine.errors import ArenaError, BadInput

logger = logging.getLogger(__name__)


async def run_in_child(config: Competition, operation: Callable[[Organiser], object]) -> None:
    """What the operation logs goes to the service's log, and so does its failure."""
    child, pipes = start_child(__name__)
    pipes.send((config, operation, hand_over()))
    relaying = asyncio.create_task(asyncio.to_thread(_relay, child, pipes))
    try:
        await asyncio.shield(relaying)
    finally:
        pipes.stop_sending()
        await relaying


def _relay(child: subprocess.Popen[bytes], pipes: Pipes) -> None:
    with pipes.incoming:
        for level, text in pipes.messages():
            logger.log(level, "%s", text)
    child.wait()


class _ToParent(logging.Handler):
    def __init__(self, pipes: Pipes) -> None:
        super().__init__()
        self._pipes = pipes

    def emit(self, record: logging.LogRecord) -> None:
        self._pipes.send((record.levelno, self.format(record)))


def _main() -> None:
    pipes = pipes_to_parent()
    config, operation, take_over_games = next(pipes.messages())
    take_over_games()
    ours = logging.getLogger("arena")
    ours.addHandler(_ToParent(pipes))
    ours.setLevel(logging.INFO)

    def stop_with_parent() -> None:
        os.read(pipes.incoming.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=stop_with_parent, daemon=True).start()
        try:
            operation(Organiser(Registry(config.out), config))
        except (ArenaError, BadInput, OSError) as error:
            ours.error("%s", error)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    _main()

"""The process that is Ray's driver. It passes tasks and events between its parent and the pool.

The parent has set the guarded environment.
"""

import os
import shutil
import sys
import threading
from queue import SimpleQueue
from typing import Any

from arena.dispatch.demand import Demand
from arena.dispatch.executor import drain
from arena.dispatch.pipes import Pipes, pipes_to_parent
from arena.dispatch.ray_init import connected_to_ray
from arena.dispatch.ray_pool import RayWorkerPool
from arena.packages.version import BotVersion
from engine.errors import ArenaError, BadInput

_POLL_SECONDS = 0.5


def main() -> None:
    pipes, folder = pipes_to_parent(), sys.argv[1]
    pool: RayWorkerPool
    pool, bots_environment = next(pipes.messages())
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read, args=[pipes, inbox], daemon=True).start()
    try:
        with connected_to_ray(pool.cluster.address, pool.cluster.workers):
            pool.open(bots_environment, inbox.put, pipes.send)
            _serve(pool, inbox)
            pool.close()
    except (ArenaError, BadInput, ConnectionError) as error:
        pipes.send(error)
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # The parent can't do it if it was killed.
    os._exit(0)  # A normal exit would wait for the thread that holds the input.


def _read(pipes: Pipes, inbox: SimpleQueue[Any]) -> None:
    for message in pipes.messages():
        inbox.put(message)
    inbox.put(None)


def _serve(pool: RayWorkerPool, inbox: SimpleQueue[Any]) -> None:
    """The inbox gets the parent's requests, and the pool's callbacks for calls that have ended."""
    while True:
        pool.refresh()
        for message in drain(inbox, _POLL_SECONDS):
            if message is None:
                return
            if isinstance(message, BotVersion):
                pool.forget(message)
            elif isinstance(message, Demand):
                pool.want(message)
            elif callable(message):
                message()
            else:
                pool.submit(*message)


if __name__ == "__main__":
    main()

"""The process that is Ray's driver. It passes tasks and events between its parent and the pool.

Both are pickled, over standard input and output. The parent has set the guarded environment.
"""

import os
import pickle
import shutil
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from arena.dispatch.executor import drain
from arena.dispatch.ray_init import connected_to_ray
from arena.dispatch.ray_pool import RayWorkerPool
from arena.packages.version import BotVersion
from engine.errors import ArenaError

_POLL_SECONDS = 0.5


def main() -> None:
    # Ray's own processes inherit descriptors 0 and 1, so the pipes move to others.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def reply(message: object) -> None:
        with suppress(BrokenPipeError):  # The parent has gone, and `_read` reports that.
            pickle.dump(message, replies)
            replies.flush()

    folder = sys.argv[1]
    pool: RayWorkerPool
    pool, bots_environment = pickle.load(requests)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read, args=[requests, inbox], daemon=True).start()
    try:
        with connected_to_ray(pool.cluster.address, pool.cluster.workers):
            pool.open(bots_environment, inbox.put, reply)
            _serve(pool, inbox)
            pool.close()
    except (ArenaError, ConnectionError) as error:
        reply(error)
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # The parent can't do it if it was killed.
    os._exit(0)  # A normal exit would wait for the thread that holds the input.


def _read(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    inbox.put(None)


def _serve(pool: RayWorkerPool, inbox: SimpleQueue[Any]) -> None:
    """The inbox gets the parent's requests, and the pool's callbacks for calls that have ended."""
    while True:
        pool.refresh_nodes()
        for message in drain(inbox, _POLL_SECONDS):
            if message is None:
                return
            if isinstance(message, BotVersion):
                pool.forget(message)
            elif callable(message):
                message()
            else:
                pool.submit(*message)


if __name__ == "__main__":
    main()

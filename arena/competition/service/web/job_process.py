"""A child process that runs one job after another. Jobs and answers are pickled.

Python runs one thread of a process at a time. A long job in one of the service's own threads
would delay every remote bot, and every page that is ready.
"""

import logging
import subprocess
import time
import traceback
from collections.abc import Callable
from threading import Lock
from typing import TypeVar, cast

from arena.competition.errors import Unavailable
from arena.dispatch.pipes import Pipes, pipes_to_parent, start_child
from arena.programs.games import hand_over

T = TypeVar("T")

logger = logging.getLogger(__name__)


class JobProcess:
    """It starts with its first job, and again after it has died. One thread gives it its jobs."""

    def __init__(self) -> None:
        self.cpu_time = 0.0
        """The seconds that all its jobs have used."""
        self._child: tuple[subprocess.Popen[bytes], Pipes] | None = None
        self._is_closed = False
        self._starting, self._using_pipes = Lock(), Lock()

    def call(self, job: Callable[[], T]) -> T:
        """Returns what the job returns, or raises what it raises."""
        with self._using_pipes:
            pipes = self._running()
            pipes.send(job)
            if (answer := next(pipes.messages(), None)) is None:
                self._end()
                raise Unavailable("The page could not be made. Try again soon.")
        value, error, used = answer
        self.cpu_time += used
        if error:
            raise error
        return cast(T, value)

    def close(self) -> None:
        """Any thread may call this. A job in progress then raises Unavailable."""
        with self._starting:
            self._is_closed = True
            if self._child:
                self._child[0].kill()
        with self._using_pipes:
            self._end()

    def _running(self) -> Pipes:
        with self._starting:
            if self._is_closed:
                raise Unavailable("The service is stopping.")
            if self._child and (code := self._child[0].poll()) is not None:
                logger.warning("A process for pages ended with code %d. Starting another.", code)
                self._end()
                self._child = None
            if self._child is None:
                self._child = start_child(__name__)
                self._child[1].send(hand_over())
            return self._child[1]

    def _end(self) -> None:
        if self._child:
            process, pipes = self._child
            process.kill()
            process.wait()
            pipes.stop_sending()
            pipes.incoming.close()


def _serve() -> None:
    pipes = pipes_to_parent()
    take_over_games = next(pipes.messages(), None)
    if take_over_games:
        take_over_games()
    for job in pipes.messages():
        began = time.process_time()
        pipes.send((*_outcome(job), time.process_time() - began))
    pipes.stop_sending()


def _outcome(job: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return job(), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error


if __name__ == "__main__":
    _serve()

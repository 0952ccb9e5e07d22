"""A child process that runs one job after another. Jobs and answers are pickled.

Python runs one thread of a process at a time. A long job in one of the service's own threads
would delay every remote bot, and every page that is ready.
"""

import logging
import os
import pickle
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import IO, TypeVar, cast

from arena.competition.errors import Unavailable

T = TypeVar("T")

_BROKEN = (EOFError, OSError, pickle.UnpicklingError)

logger = logging.getLogger(__name__)


class JobProcess:
    """It starts with its first job, and again after it has died. One thread gives it its jobs."""

    def __init__(self) -> None:
        self.cpu_time = 0.0
        """The seconds that all its jobs have used."""
        self._child: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._lock = Lock()

    def call(self, job: Callable[[], T]) -> T:
        """Returns what the job returns, or raises what it raises."""
        request, child = pickle.dumps(job), self._running()
        jobs, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        try:
            jobs.write(request)
            jobs.flush()
            value, error, used = pickle.load(answers)
        except _BROKEN:
            _end(child)
            raise Unavailable("The page could not be made. Try again soon.") from None
        self.cpu_time += used
        if error:
            raise error
        return cast(T, value)

    def close(self) -> None:
        """Any thread may call this. A job in progress then raises Unavailable."""
        with self._lock:
            self._is_closed = True
            if self._child:
                _end(self._child)

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise Unavailable("The service is stopping.")
            if self._child and self._child.poll() is None:
                return self._child
            if self._child:
                _end(self._child)
                code = self._child.returncode
                logger.warning("A process for pages ended with code %d. Starting another.", code)
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C then reaches only the service, which goes on answering while it stops.
                start_new_session=True,
            )
            return self._child


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()
    child.wait()


def _serve() -> None:
    """Ends when its input ends, which also happens if the service is killed."""
    with suppress(*_BROKEN), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # A game might print.
        while True:
            job, began = pickle.load(sys.stdin.buffer), time.process_time()
            pickle.dump((*_outcome(job), time.process_time() - began), answers)
            answers.flush()


def _outcome(job: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return job(), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error


if __name__ == "__main__":
    _serve()

"""Starts one of our modules as a child process, and exchanges pickled messages with it.

`multiprocessing` does not serve here: it imports the user's main script again in the child, and
can't give the child its own environment. Only the thread that uses a pipe may close it. To stop
that thread, end the process on the other side.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

_END_SECONDS = 15.0


class Pipes(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        """A message to a process that has gone is dropped. The end of `messages` reports that."""
        data = pickle.dumps(message)
        with suppress(OSError):
            self.outgoing.write(data)
            self.outgoing.flush()

    def messages(self) -> Iterator[Any]:
        """Ends when the other process closes its pipe or ends, even if it is killed."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self.incoming)

    def stop_sending(self) -> None:
        with suppress(OSError):
            self.outgoing.close()


def start_child(
    module: str, *arguments: str | Path, **popen_options: Any
) -> tuple[subprocess.Popen[bytes], Pipes]:
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Ctrl-C then reaches only the parent, which ends the child in good order.
        start_new_session=True,
        **popen_options,
    )
    assert child.stdin
    assert child.stdout
    return child, Pipes(child.stdout, child.stdin)


def end_child(child: subprocess.Popen[bytes]) -> None:
    """Waits for a child that was asked to end. Unless it ends well, its whole group is killed."""
    try:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_END_SECONDS)
    finally:
        if child.returncode != 0:
            if sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.wait()


def pipes_to_parent() -> Pipes:
    """Moves the pipes off descriptors 0 and 1, where a game may print and processes inherit."""
    pipes = Pipes(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes

"""Makes a bot's process by forking its reaper, which is itself a fork of the fork server."""

import os
import signal
import socket
from typing import Any, NoReturn

from arena.hosting.process import procfs, supervisor
from arena.hosting.process.fork import nsenter

_READY = b"ready"


def start(command: dict[str, Any], output: int, stdin: int) -> int:
    """Returns the bot's pid, or raises OSError. In the bot's process it raises `Forked`."""
    shell = _start_sandbox(command, output) if command["fd3_file"] else None
    others = procfs.children(os.getpid())
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            _become_bot(command, output, stdin, shell, writer)
        except Exception as error:
            os.write(writer, repr(error).encode())
            os._exit(1)
    os.close(writer)
    with open(reader, "rb") as pipe:
        if (answer := pipe.read()) != _READY:
            raise OSError(answer.decode() or "the fork was killed")
    if shell:  # The child has forked again to enter the sandbox, and we adopt its fork.
        os.waitpid(child, 0)
        (child,) = set(procfs.children(os.getpid())).difference(others)
    return child


def _start_sandbox(command: dict[str, Any], output: int) -> int:
    """Runs bubblewrap as for any bot, and returns the pid of the shell that waits inside.

    The shell is never told to go on. It keeps the sandbox open, and the bot takes its place in the
    handshake with the host.
    """
    ours, theirs = socket.socketpair()
    with theirs:
        bubblewrap = supervisor.start_program(command, output, theirs.fileno())
    if not ours.recv(1):
        raise OSError("bubblewrap failed")
    ours.shutdown(socket.SHUT_RD)
    ours.detach()  # It stays open until the reaper exits.
    return procfs.descendants(bubblewrap)[-1]


def _become_bot(
    command: dict[str, Any], output: int, stdin: int, shell: int | None, report: int
) -> NoReturn:
    signal.set_wakeup_fd(-1)
    for number in supervisor.HANDLED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    supervisor.apply_limits(command)
    if shell:
        environment = nsenter.fork_beside(shell, command["fd3_file"])
    else:
        environment = command["environment"]
        os.chdir(command["folder"])
    os.setsid()
    for descriptor, source in enumerate([os.open(os.devnull, os.O_RDONLY), output, output]):
        os.dup2(source, descriptor)
    os.write(report, _READY)
    os.close(report)
    if shell and not (os.write(stdin, b"\n") and os.read(stdin, 1)):
        os._exit(1)
    raise supervisor.Forked(command["fork_as"], environment)

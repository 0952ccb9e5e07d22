"""The process that starts a host's bots, and ends them all when the host is gone.

It forks a reaper for each bot. The reaper is the bot's parent, and on Linux it adopts every orphan
below it, so no child can escape. A reaper kills its bot when its socket to the host closes, and the
supervisor cleans up when its own socket does. The kernel closes both, however the host dies.

It has one thread and few imports, so that forking is safe and cheap.
"""

import ctypes
import errno
import json
import os
import resource
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from arena.hosting.files import safe_fs
from arena.hosting.process import affinity, cgroups, procfs

_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWNS = 0x20000
_MS_RDONLY, _MS_NOSUID, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_SLAVE = 1, 2, 32, 4096, 1 << 14, 1 << 19
_FD3, _FD4 = 3, 4
_MARK = "ARENA_KEEPER"
_BAD_PROGRAM = {
    *(errno.ENOENT, errno.EACCES, errno.EPERM, errno.ENOEXEC, errno.ENOTDIR),
    *(errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.E2BIG),
}
_libc = ctypes.CDLL(None, use_errno=True)
HANDLED_SIGNALS = (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

Start = Callable[[dict[str, Any], int, int], int]
"""Starts a command with descriptors for its output and input, and returns its pid."""


class Forked(BaseException):
    """Raised in a fork that is to run a bot, so that it leaves the supervisor's code."""


def main(start: Start) -> NoReturn:
    # Ray kills a dead worker's children and process group, so we must be neither.
    if os.fork() == 0:
        control = socket.socket(fileno=0)
        supervise(control, Path(sys.argv[1]), [*map(Path, sys.argv[2:])], start)
    os._exit(0)


def supervise(control: socket.socket, scratch: Path, groups: list[Path], start: Start) -> None:
    """A request is one byte, which is echoed, with descriptors for a socket, output and input.

    If the command has pipes, the program's ends of them follow.
    """
    for reserved in _FD3, _FD4:
        os.dup2(os.open(os.devnull, os.O_RDONLY), reserved)
    wakeup = _become_subreaper()
    reapers: set[int] = set()
    try:
        while True:
            if _wait(control, wakeup):
                request, descriptors, _, _ = socket.recv_fds(control, 1, 5)
                if not request:
                    return
                with suppress(OSError):  # The host sees that the socket is closed.
                    if (reaper := os.fork()) == 0:
                        os.dup2(_FD3, control.detach())
                        _run_reaper(descriptors, start)
                    reapers.add(reaper)
                with suppress(OSError):
                    control.send(request)
                for descriptor in descriptors:
                    os.close(descriptor)
            ended, _ = _reap()
            reapers -= ended.keys()
            if any(ended.values()):  # A reaper was killed, so we have adopted its bot.
                for orphan in set(procfs.children(os.getpid())) - reapers:
                    _kill([orphan, *procfs.descendants(orphan)])
    finally:
        if not isinstance(sys.exception(), Forked):
            _clean_up(scratch, groups)


def _clean_up(scratch: Path, groups: list[Path]) -> None:
    # Reapers finish first. Outside Linux, only they can find their bots' orphans.
    deadline = time.monotonic() + 2
    while _reap()[1] and time.monotonic() < deadline:
        time.sleep(0.002)
    _end_descendants(groups)
    cgroups.remove_all(groups)
    safe_fs.remove(scratch)


def _run_reaper(descriptors: list[int], start: Start) -> NoReturn:
    try:
        channel, output, stdin, *pipes = descriptors
        with socket.socket(fileno=channel) as connection:
            _run_bot(connection, output, stdin, pipes, start)
    except Forked:
        raise
    except BaseException:
        os._exit(1)
    os._exit(0)


def _run_bot(
    channel: socket.socket, output: int, stdin: int, pipes: list[int], start: Start
) -> None:
    """Reads a command, starts it, reports that, and reports its status once nothing is left."""
    wakeup = _become_subreaper()
    command = json.loads(channel.makefile("rb").readline()) | {"pipes": pipes}

    def report(**facts: object) -> None:
        with suppress(OSError):
            channel.sendall(json.dumps(facts).encode() + b"\n")

    try:
        bot = start(command, output, stdin)
    except (OSError, subprocess.SubprocessError) as error:
        _end_descendants([])
        program = command["arguments"][0]
        if isinstance(error, OSError) and error.errno in _BAD_PROGRAM and error.filename == program:
            return report(bad_program=error.errno)
        return report(failure=str(error))
    for descriptor in output, stdin, *pipes:
        os.close(descriptor)
    report(pid=bot, reaper=os.getpid())
    ended: dict[int, int] = {}
    while bot not in ended and not _wait(channel, wakeup):
        ended, _ = _reap()
    with suppress(OSError):
        os.killpg(bot, signal.SIGKILL)
    if sys.platform != "linux":
        _kill([*procfs.descendants(os.getpid()), *_marked()])
    ended = _end_descendants([Path(file).parent for file in command["cgroup_procs_files"]]) | ended
    return report(status=ended[bot])


def start_program(command: dict[str, Any], output: int, stdin: int) -> int:
    def prepare() -> None:
        apply_limits(command)
        if command["guard_devices"]:
            _guard_devices()

    stdout, passed = output, []
    if command["fd3_file"]:
        passed.append(os.dup2(os.open(command["fd3_file"], os.O_RDONLY), _FD3))
    if command["pipes"]:
        piped_input, stdout = command["pipes"]
        if command["stdin_fd"] is None:
            stdin = piped_input
        else:
            passed.append(os.dup2(piped_input, _FD4))
    program = subprocess.Popen(
        command["arguments"],
        cwd=command["folder"],
        env=command["environment"] | ({} if sys.platform == "linux" else _mark()),
        stdin=stdin,
        stdout=stdout,
        stderr=output,
        pass_fds=passed,
        start_new_session=True,
        preexec_fn=prepare,
    )
    program.returncode = 0  # Otherwise Popen would collect the status, which `_reap` needs.
    return program.pid


def apply_limits(command: dict[str, Any]) -> None:
    """Moves this process to the command's cgroup and CPU, and forbids core dumps."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for procs_file in command["cgroup_procs_files"]:
        with open(procs_file, "wb", 0) as file:
            file.write(b"0")
    if command["cpu"] is not None:
        affinity.pin(command["cpu"])


def _guard_devices() -> None:
    """Remounts /dev read-only, if root is allowed to. The devices can still be written."""

    def mount(target: bytes, flags: int) -> bool:
        return not _libc.mount(None, target, None, ctypes.c_ulong(flags), None)

    if not _libc.unshare(_CLONE_NEWNS) and mount(b"/", _MS_REC | _MS_SLAVE):
        mount(b"/dev", _MS_REMOUNT | _MS_BIND | _MS_RDONLY | _MS_NOSUID)


def _become_subreaper() -> int:
    """Adopts orphans and survives SIGTERM. Returns a descriptor that each signal makes readable."""
    os.setsid()
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    wakeup, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    # A bot would inherit a signal that is ignored or blocked, but not a handler.
    for number in HANDLED_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    return wakeup


def _wait(channel: socket.socket, wakeup: int) -> bool:
    """Sleeps until a signal comes or the socket is readable, and returns whether it is readable."""
    ready, _, _ = select.select([channel.fileno(), wakeup], [], [])
    if wakeup in ready:
        os.read(wakeup, 4096)
    return channel.fileno() in ready


def _reap() -> tuple[dict[int, int], bool]:
    """Returns the status of each child that has ended, and whether any child is left."""
    ended: dict[int, int] = {}
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return ended, False
        if not pid:
            return ended, True
        ended[pid] = os.waitstatus_to_exitcode(status)


def _end_descendants(groups: list[Path]) -> dict[int, int]:
    ended, any_left = _reap()
    delay = 0.001
    while any_left:
        _kill(procfs.descendants(os.getpid()))
        cgroups.thaw_all(groups)
        time.sleep(delay := min(delay * 1.3, 0.1))
        more, any_left = _reap()
        ended = more | ended
    return ended


def _kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            # A signal to the whole group also catches the children that are just starting.
            if (group := os.getpgid(pid)) != os.getpgrp():
                os.killpg(group, signal.SIGKILL)
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _mark() -> dict[str, str]:
    return {_MARK: str(os.getpid())}


def _marked() -> list[int]:
    """Where orphans can't be adopted, they are known by a variable that they inherit."""
    import psutil

    everyone = psutil.process_iter(["environ"])
    return [
        process.pid
        for process in everyone
        if _mark().items() <= (process.info["environ"] or {}).items()
    ]


if __name__ == "__main__":
    main(start_program)

"""Starts programs through the supervisor, on Linux and macOS."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import arena
from arena.hosting.process.pipes import UnixPipes
from arena.hosting.process.spawning import BadProgram, Command, Output
from engine.referee.process import Pipes

_CHUNK = 1 << 16


class SupervisorProgram(NamedTuple):
    arguments: Sequence[str]
    environment: Mapping[str, str]
    executable: str = sys.executable


def _plain_supervisor() -> SupervisorProgram:
    roots = [str(Path(module.__path__[0]).parent) for module in (arena, psutil)]
    return SupervisorProgram(
        [sys.executable, "-P", "-m", "arena.hosting.process.supervisor"],
        os.environ | {"PYTHONPATH": os.pathsep.join(roots)},
    )


class SupervisorClient:
    """Our end of a supervisor, which removes `scratch` and `groups` when we close it or die."""

    def __init__(
        self, scratch: Path, groups: Sequence[Path], program: SupervisorProgram | None = None
    ) -> None:
        self._program = program or _plain_supervisor()
        self._arguments = [str(path) for path in (scratch, *groups)]
        self._lock = asyncio.Lock()
        self._start()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._starter = subprocess.Popen(
                [*self._program.arguments, *self._arguments],
                executable=self._program.executable,
                env=self._program.environment,
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._control.setblocking(False)

    def is_alive(self) -> bool:
        self._starter.poll()
        try:
            return bool(self._control.recv(1, socket.MSG_PEEK))
        except OSError as error:
            return isinstance(error, BlockingIOError)

    async def spawn(self, command: Command, output: Output) -> "SupervisedProcess":
        with ExitStack() as ours:
            with ExitStack() as theirs:
                channel, far_end = socket.socketpair()
                ours.enter_context(channel)
                theirs.enter_context(far_end)
                pipe, writer = os.pipe()
                ours.callback(os.close, pipe)
                theirs.callback(os.close, writer)
                stdin = command.stdin_fd
                if stdin is None:
                    stdin = theirs.enter_context(open(os.devnull, "rb")).fileno()
                descriptors, pipes = [far_end.fileno(), writer, stdin], None
                if command.pipes:
                    pipes = UnixPipes()
                    ours.callback(pipes.close)
                    theirs.callback(os.close, pipes.far_output)
                    descriptors += pipes.far_input, pipes.far_output
                await self._request(descriptors)
            child = SupervisedProcess(channel, pipe, output, pipes)
            await child.start(command)
            ours.pop_all()
        return child

    async def _request(self, descriptors: list[int]) -> None:
        """Waits for a receipt, since macOS may lose a descriptor that is closed in transit."""
        async with self._lock:
            if not self.is_alive():
                self._control.close()
                self._start()
            socket.send_fds(self._control, [b"+"], descriptors)
            if not await asyncio.get_running_loop().sock_recv(self._control, 1):
                raise OSError("the supervisor has died")

    async def close(self) -> None:
        with self._control, suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
            await asyncio.wait_for(asyncio.get_running_loop().sock_recv(self._control, 1), 30)
        self._starter.wait()


class SupervisedProcess:
    """A program under a reaper."""

    pid: int
    reaper: int | None

    def __init__(
        self, channel: socket.socket, pipe: int, output: Output, pipes: UnixPipes | None
    ) -> None:
        self.pipes: Pipes | None = pipes
        self._own_pipes = pipes
        self._loop = asyncio.get_running_loop()
        self._channel, self._pipe, self._output = channel, pipe, output
        self._received = b""
        channel.setblocking(False)
        os.set_blocking(pipe, False)

    async def start(self, command: Command) -> None:
        request = json.dumps(vars(command), default=str)
        await self._loop.sock_sendall(self._channel, request.encode() + b"\n")
        report = await self._report()
        if "bad_program" in report:
            raise BadProgram(os.strerror(report["bad_program"]))
        if "pid" not in report:
            raise OSError(report.get("failure", "the supervisor could not fork"))
        self.pid, self.reaper = report["pid"], report["reaper"]
        self._loop.add_reader(self._pipe, self._read)

    async def ended(self) -> int | None:
        try:
            return (await self._report()).get("status")
        finally:
            for _ in range(32):  # This empties the pipe, but ends even if a writer survived.
                if not self._read():
                    break
            self._loop.remove_reader(self._pipe)
            os.close(self._pipe)
            self._channel.close()
            if self._own_pipes:
                self._own_pipes.close()

    def stop(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)

    def _read(self) -> bool:
        try:
            data = os.read(self._pipe, _CHUNK)
        except BlockingIOError:
            return False
        if data:
            self._output(data)
        else:
            self._loop.remove_reader(self._pipe)
        return bool(data)

    async def _report(self) -> dict[str, Any]:
        """Returns the reaper's next report, which is empty if the reaper has died."""
        with suppress(ConnectionError):
            while b"\n" not in self._received and (
                more := await self._loop.sock_recv(self._channel, 512)
            ):
                self._received += more
        report, _, self._received = self._received.partition(b"\n")
        return dict(json.loads(report or "{}"))

"""Starts programs in job objects, which Windows ends when we close them or die."""

import asyncio
import ctypes
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import psutil

from arena.hosting.process.spawning import KILLED, BadProgram, Command, Output
from engine.referee.process import Pipes

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_SET_QUOTA_AND_TERMINATE = 0x101
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_DIE_ON_UNHANDLED_EXCEPTION = 0x400
_NOT_A_PROGRAM = (2, 3, 5, 193, 216)

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which we set only the flags."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class Jobs:
    async def spawn(self, command: Command, output: Output) -> "InJob":
        child = InJob(output)
        try:
            await child.start(command)
        except BaseException:
            child.stop()
            raise
        return child

    def is_alive(self) -> bool:
        return True

    async def close(self) -> None:
        """Each job is closed with its program."""


class _WindowsPipes:
    def __init__(self, transport: asyncio.SubprocessTransport) -> None:
        self._input = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        self._early = bytearray()
        self.receive: Callable[[bytes], None] = self._early.extend

    def listen(self, receive: Callable[[bytes], None]) -> None:
        self.receive = receive
        asyncio.get_running_loop().call_soon(receive, bytes(self._early))

    def block_for_output(self, seconds: float) -> bool:
        return False

    def write(self, data: bytes) -> int:
        if not self._input.is_closing():
            self._input.write(data)
        return self._input.get_write_buffer_size()

    def unread(self) -> int:
        return self._input.get_write_buffer_size()

    def close_input(self) -> None:
        self._input.close()


class InJob(asyncio.SubprocessProtocol):
    pid: int
    reaper: int | None = None
    pipes: Pipes | None = None

    def __init__(self, output: Output) -> None:
        self._output = output
        self._job: ctypes.c_void_p | None = ctypes.c_void_p(
            _checked(_kernel.CreateJobObjectW(None, None))
        )
        self._transport: asyncio.SubprocessTransport | None = None
        self._status: int | None = None
        self._done = asyncio.Event()

    async def start(self, command: Command) -> None:
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
        kind, size = _EXTENDED_LIMIT_INFORMATION, ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._job, kind, ctypes.byref(limits), size))
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *command.arguments,
                cwd=command.folder,
                env=command.environment,
                stdin=subprocess.PIPE if command.pipes else subprocess.DEVNULL,
                stderr=subprocess.PIPE if command.pipes else subprocess.STDOUT,
                # Suspended, so that it can start no child before it is in the job.
                creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
            )
        except OSError as error:
            if error.winerror in _NOT_A_PROGRAM:
                raise BadProgram(error.strerror) from None
            raise
        self.pid = self._transport.get_pid()
        if command.pipes:
            self.pipes = _WindowsPipes(self._transport)
        handle = ctypes.c_void_p(
            _checked(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, 0, self.pid))
        )
        try:
            _checked(_kernel.AssignProcessToJobObject(self._job, handle))
        finally:
            _kernel.CloseHandle(handle)
        psutil.Process(self.pid).resume()

    async def ended(self) -> int | None:
        await self._done.wait()
        if self._transport:
            self._transport.close()
        return self._status

    def stop(self) -> None:
        if self._job:
            self._status = KILLED
            _kernel.CloseHandle(self._job)
            self._job = None
            if self._transport:  # It may not have been added to the job.
                with suppress(OSError):
                    self._transport.kill()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1 and isinstance(self.pipes, _WindowsPipes):
            self.pipes.receive(data)
        else:
            self._output(data)

    def process_exited(self) -> None:
        if self._job and self._transport:
            self.stop()
            self._status = self._transport.get_returncode()

    def connection_lost(self, exc: Exception | None) -> None:
        self._done.set()


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result

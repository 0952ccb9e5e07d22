"""Our ends of a program's standard input and output, on Linux and macOS."""

import asyncio
import fcntl
import os
import select
import sys
import termios
from collections.abc import Callable

_CHUNK = 1 << 16


class UnixPipes:
    """The referee's `Pipes`."""

    def __init__(self) -> None:
        """The caller closes `far_output`. We keep `far_input`, to see what has not been read."""
        self._loop = asyncio.get_running_loop()
        self.far_input, self._input = os.pipe()
        self._output, self.far_output = os.pipe()
        self._unsent = bytearray()
        self._is_open = self._is_input_open = True
        self._close_when_sent = False
        os.set_blocking(self._input, False)
        os.set_blocking(self._output, False)

    def listen(self, receive: Callable[[bytes], None]) -> None:
        if self._is_open:
            self._receive = receive
            self._poll = select.poll()
            self._poll.register(self._output, select.POLLIN)
            self._loop.add_reader(self._output, self._read)

    def block_for_output(self, seconds: float) -> bool:
        if not self._is_open or self._unsent:
            return False
        return bool(self._poll.poll(seconds * 1000)) and self._read()

    def write(self, data: bytes) -> int:
        if self._is_input_open:
            if not self._unsent and (data := data[self._write_some(data) :]):
                self._loop.add_writer(self._input, self._write_more)
            self._unsent += data
        return len(self._unsent)

    def unread(self) -> int:
        if not self._is_open:
            return 0
        in_pipe = fcntl.ioctl(self.far_input, termios.FIONREAD, bytes(4))
        return int.from_bytes(in_pipe, sys.byteorder) + len(self._unsent)

    def close_input(self) -> None:
        self._close_when_sent = True
        if self._is_input_open and not self._unsent:
            self._is_input_open = False
            self._loop.remove_writer(self._input)
            os.close(self._input)

    def duplicate(self) -> tuple[int, int] | None:
        """Descriptors of the input and the output, for another thread to use and to close."""
        return (os.dup(self._input), os.dup(self._output)) if self._is_input_open else None

    def close(self) -> None:
        self._unsent.clear()
        self.close_input()
        self._is_open = False
        self._loop.remove_reader(self._output)
        os.close(self._output)
        os.close(self.far_input)

    def _read(self) -> bool:
        try:
            data = os.read(self._output, _CHUNK)
        except BlockingIOError:
            return False
        if data:
            self._receive(data)
        else:
            self._loop.remove_reader(self._output)
        return bool(data)

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._input, data)
        except BlockingIOError:
            return 0

    def _write_more(self) -> None:
        del self._unsent[: self._write_some(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._input)
            if self._close_when_sent:
                self.close_input()

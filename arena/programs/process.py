"""One process of a game's program. The caller's thread writes to it, and waits for its lines."""

import os
import select
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from arena.config.units import format_size
from arena.hosting.process.hosted import HostedProcess
from arena.packages.game import GameManifest
from arena.programs.host_thread import HostThread
from engine.program.process import ProgramFailed

MAX_STEP_BYTES = 4 << 20
_CHUNK = 1 << 16
_SLICE_MS = 250
"""A longer wait counts as this long, so the time for which arena is stopped is free."""
_TIME_TO_EXIT = 2.0


class ProgramProcess:
    """The rules' `Process`."""

    def __init__(
        self,
        thread: HostThread,
        hosted: HostedProcess,
        descriptors: tuple[int, int] | None,
        manifest: GameManifest,
    ) -> None:
        """It owns the `descriptors` for input and output. A program that has ended has none."""
        self.hosted = hosted
        self.has_played = False
        self.start_seconds: float | None = None
        """How long it took to write its first line."""
        self._thread, self._manifest, self._descriptors = thread, manifest, descriptors
        self._lines: deque[str] = deque()
        self._unfinished = b""
        self._poll = select.poll()
        if descriptors:
            self._poll.register(descriptors[1], select.POLLIN)

    def has_more_to_say(self) -> bool:
        """Whether it has written something that was not asked for. It takes that from the pipe."""
        if self._descriptors and self._poll.poll(0):
            self._unfinished += os.read(self._descriptors[1], _CHUNK)
        return bool(any(self._lines) or self._unfinished.strip())

    def exchange(self, text: str, seconds: float | None = None) -> Iterator[str]:
        if self._descriptors is None:
            raise self._why_ended()
        (input_, output), lines, manifest = self._descriptors, self._lines, self._manifest
        is_first = self.start_seconds is None
        allowed = seconds or (manifest.start_time if is_first else manifest.step_time)
        unsent, waited, received, then = text.encode(), 0.0, 0, time.monotonic()
        while True:
            unsent = unsent and _write_some(input_, unsent)
            while lines:
                yield lines.popleft()
            is_ready, now = self._poll.poll(1 if unsent else _SLICE_MS), time.monotonic()
            waited, then = waited + min(now - then, _SLICE_MS / 1000), now
            if is_ready:
                received += self._read(output)
                if is_first:
                    self.start_seconds = waited
            if received > MAX_STEP_BYTES:
                raise ProgramFailed(f"wrote over {format_size(MAX_STEP_BYTES)} in one step")
            if waited > allowed:
                raise ProgramFailed(
                    f"hung: it wrote no `ask` or `end` within {allowed:g} s. It must flush its "
                    "output after that line. If it needs longer, raise "
                    f"{'start_time' if is_first else 'step_time'} in game.toml",
                    is_hang=True,
                )

    def log_tail(self) -> str:
        self._thread.start(self.hosted.kill()).result()
        return self.hosted.log_tail()

    def close(self) -> None:
        """Begins to end it."""
        descriptors, self._descriptors = self._descriptors, None
        with suppress(RuntimeError):  # A host that has closed has ended its processes.
            self._thread.start(self.hosted.kill())
        for descriptor in descriptors or ():
            os.close(descriptor)

    def _read(self, output: int) -> int:
        data = os.read(output, _CHUNK)
        if not (data or self._unfinished):
            raise self._why_ended()
        # The last line before the program exits needs no line feed.
        whole, feed, self._unfinished = (self._unfinished + (data or b"\n")).rpartition(b"\n")
        if feed:
            text = whole.decode(errors="replace").replace("\r\n", "\n").removesuffix("\r")
            self._lines.extend(text.split("\n"))
        return len(data)

    def _why_ended(self) -> ProgramFailed:
        try:
            end = self._thread.start(self.hosted.wait()).result(_TIME_TO_EXIT)
        except TimeoutError:
            return ProgramFailed("closed its standard output before `end`")
        return ProgramFailed(end.describe(" before `end`" if self.hosted.pipes else ""))


def _write_some(descriptor: int, data: bytes) -> bytes:
    """Returns the rest. If the program has gone, its output says so."""
    try:
        return data[os.write(descriptor, data) :]
    except BlockingIOError:
        return data
    except BrokenPipeError:
        return b""

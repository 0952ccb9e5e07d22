"""Builds one version of a game, and keeps as many of its processes as are worth their cost."""

import asyncio
import logging
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from arena.config.hosting import HostingSettings
from arena.hosting.build.builder import BuildFailed, Built
from arena.hosting.host import Host
from arena.packages.game import GamePackage
from arena.programs.host_thread import HostThread
from arena.programs.process import ProgramProcess
from engine.errors import ArenaError, BadInput
from engine.program.process import Process

MAX_PROCESSES = 64
"""With more matches at once, messages to the bots would get little cheaper."""
_FIRST_PROCESSES = 4
"""Each match that ends allows this many more, so a game that never ends is found out soon."""
_FREE_START_SECONDS, _SHARE_FOR_STARTS = 2.0, 0.1
"""Starting all the processes may take this long, plus this share of the time since the first."""
_LEAST_BYTES = 4 << 20
"""For a process with the one that supervises it."""
_MEASURE_EVERY = 0.25

logger = logging.getLogger(__name__)


class ProgramPool:
    """The rules' `Processes`. Nothing is built or started until it is needed."""

    def __init__(
        self,
        package: GamePackage,
        archive: Callable[[], Path],
        hosting: HostingSettings,
        budget: int,
        *,
        source: str = "",
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`budget` is the memory for all its processes. `source` is its author's folder."""
        self.may_reuse = True
        self.splits_lines: bool | None = None
        self.hosting = hosting
        self.archive = archive
        self.source = source
        self._manifest, self._version = package.manifest, package.for_host(source)
        self._budget, self._environment = budget, environment
        self._lock = threading.RLock()
        self._opened: tuple[HostThread, Built] | ArenaError | None = None
        self._idle: list[ProgramProcess] = []
        self._running: dict[ProgramProcess, None] = {}
        self._maps: dict[bytes, str] = {}
        self._largest = self._finished = 0
        self._launch_seconds = self._began = 0.0
        self._start_seconds = 0.0
        """What the first process took from its launch to its first line."""

    def open(self) -> tuple[HostThread, Built]:
        """Builds the game if necessary. Raises ArenaError if it can't run here."""
        with self._lock:
            if self._opened is None:
                try:
                    self._opened = self._build()
                except ArenaError as error:
                    self._opened = error
            if isinstance(self._opened, ArenaError):
                raise self._opened.with_traceback(None)
            return self._opened

    def close(self) -> None:
        with self._lock:
            opened, self._opened, self._maps = self._opened, None, {}
            while self._idle:
                self.discard(self._idle.pop())
        if isinstance(opened, tuple):
            opened[0].close()

    def take(self, *, new: bool = False) -> ProgramProcess:
        with self._lock:
            while self._idle and self.may_reuse and not new:
                if not (process := self._idle.pop()).has_more_to_say():
                    return process
                self.discard(process)
            thread, built = self.open()
        began = time.monotonic()
        process = thread.start(self._launch(thread, built)).result()
        self._launch_seconds, self._began = time.monotonic() - began, self._began or began
        self._running[process] = None
        return process

    def give_back(self, process: Process) -> None:
        assert isinstance(process, ProgramProcess)
        process.has_played = True
        self._finished += 1
        if self.may_reuse and len(self._running) <= self.capacity():
            self._idle.append(process)
        else:
            self.discard(process)

    def discard(self, process: Process) -> None:
        assert isinstance(process, ProgramProcess)
        self._running.pop(process, None)
        process.close()

    def map_path(self, contents: bytes, name: str) -> str:
        with self._lock:
            if contents not in self._maps:
                # The program reads the path as one word, and may go by its ending.
                ending = re.sub(r"[^\w.]", "", os.path.splitext(name)[1], flags=re.ASCII)
                path = self.open()[0].host.inputs / f"{len(self._maps)}{ending[:16]}"
                path.write_bytes(contents)
                self._maps[contents] = str(path)
            return self._maps[contents]

    def capacity(self) -> int:
        if not (self._largest or self._measure_first()):
            return 1
        seconds = _FREE_START_SECONDS + _SHARE_FOR_STARTS * (time.monotonic() - self._began)
        worth_starting = int(seconds / self._start_seconds)
        proven = _FIRST_PROCESSES * (1 + self._finished)
        return max(min(MAX_PROCESSES, self._budget // self._largest, worth_starting, proven), 1)

    def memory(self) -> int:
        """At most this many bytes are in use, as far as the measurements show."""
        return len(self._running) * self._largest

    def _build(self) -> tuple[HostThread, Built]:
        if sys.platform == "win32":
            raise BadInput("A game that is a program needs Linux or macOS. On Windows, use WSL.")
        shares = not self.hosting.sandbox
        thread = HostThread(Host(self.hosting, environment=self._environment, share_cache=shares))
        try:
            built = thread.start(thread.host.build(self._version, self._to_build)).result()
        except BaseException as error:
            thread.close()
            if isinstance(error, BuildFailed):
                raise error.of(f"The {self._version.name}") from None
            raise
        thread.host.inputs.mkdir()
        thread.start(self._keep_measuring())
        return thread, built

    def _to_build(self) -> Path:
        """The host asks for the archive only if it has no build of it."""
        if self._manifest.build or self._manifest.requirements:
            logger.info("Building the %s", self._version.name)
        return self.archive()

    async def _launch(self, thread: HostThread, built: Built) -> ProgramProcess:
        from arena.hosting.process.pipes import UnixPipes  # Windows can't import it.

        hosted = await thread.host.launch(built, self._version, "", "", sees_inputs=True)
        descriptors = hosted.pipes.duplicate() if isinstance(hosted.pipes, UnixPipes) else None
        return ProgramProcess(thread, hosted, descriptors, self._manifest)

    def _measure_first(self) -> bool:
        """Learns what a process costs from the first one that has spoken."""
        for process in list(self._running):
            if process.start_seconds is not None:
                self._start_seconds = self._launch_seconds + process.start_seconds
                self.open()[0].start(self._measure(process)).result()
                return True
        return False

    async def _keep_measuring(self) -> None:
        """Measuring is slow, so it takes the processes in turn."""
        while True:
            await asyncio.sleep(_MEASURE_EVERY)
            for process in list(self._running):
                if self._largest and process in self._running:
                    await self._measure(process)
                    await asyncio.sleep(_MEASURE_EVERY)

    async def _measure(self, process: ProgramProcess) -> None:
        size = 0
        with suppress(OSError):
            size = process.hosted.memory()
        self._largest = max(self._largest, size, _LEAST_BYTES)

"""A host on a thread of its own, for the rules, which are called with no event loop to wait in."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from arena.hosting.host import Host

T = TypeVar("T")
_CLOSE_SECONDS = 10.0


class HostThread:
    def __init__(self, host: Host) -> None:
        """Returns once the host is open, or raises the reason why it can't be."""
        self.host = host
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        opened: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._run, args=[opened], name="arena game host", daemon=True
        )
        self._thread.start()
        opened.result()
        # Closing needs asyncio's threads, which have stopped by the time that `atexit` calls us.
        threading._register_atexit(self.close)  # type: ignore[attr-defined]

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Raises RuntimeError if the host has closed."""
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop)
        except RuntimeError:
            work.close()
            raise

    def close(self) -> None:
        """Ends all its processes. It may be called again."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join(_CLOSE_SECONDS)

    def _run(self, opened: Future[None]) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(opened))

    async def _serve(self, opened: Future[None]) -> None:
        try:
            async with self.host:
                opened.set_result(None)
                await self._closing.wait()
        except Exception as error:
            if opened.done():
                raise
            opened.set_exception(error)

"""A wall clock that stops while the event loop is stalled, so that no remote bot pays for that."""

import asyncio
import time
from collections.abc import Callable

_BEAT = 0.05
_MAX_GAP = 0.25
"""Between two beats. Any more was a stall, in which nothing could be sent or read."""


class EventLoopClock:
    """It beats on the running loop for as long as that lasts."""

    def __init__(self, source: Callable[[], float] = time.monotonic) -> None:
        self._source = source
        self._last_beat = source()
        self._at_last_beat = 0.0
        self._beat()

    def now(self) -> float:
        return self._at_last_beat + min(self._source() - self._last_beat, _MAX_GAP)

    def _beat(self) -> None:
        self._at_last_beat, self._last_beat = self.now(), self._source()
        asyncio.get_running_loop().call_later(_BEAT, self._beat)

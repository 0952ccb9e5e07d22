"""Limits the CPU time that public pages take, and keeps readers from waiting for them.

Anyone may ask for a page, and bots play on this machine too. So the making of pages gets only a
share of a CPU, and a reader gets a recent copy if a new one would take long.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Generic, TypeVar

from arena.competition.errors import Unavailable

T = TypeVar("T")

_MAX_QUEUED = 200
_BURST = 2.0
"""The seconds of CPU time that a thread may use without a pause."""
_PATIENCE = 0.08
"""How long a reader waits for a new value before getting the old one."""
_USABLE_FOR, _LONG_PATIENCE = 60.0, 2.0
"""So long after a value has stopped being fresh, a reader waits longer for a new one."""

logger = logging.getLogger(__name__)


class ThrottledThread:
    """Does one job after another, with pauses that keep it to its share of a CPU."""

    def __init__(self, share: float, child_cpu_time: Callable[[], float] = float) -> None:
        """The CPU time of the child process to which it gives work counts as its own."""
        self._share, self._child_cpu_time = share, child_cpu_time
        self._thread = ThreadPoolExecutor(1)
        self._queued = 0
        self._paid_off_at = 0.0
        """When its share will have made up for all the CPU time that it has used."""

    @property
    def is_busy(self) -> bool:
        """Whether work that can wait should do so. Half of a burst is kept for other work."""
        return self._queued > 0 or self._debt() > _BURST / 2

    async def run(self, job: Callable[[], T]) -> T:
        if self._queued >= _MAX_QUEUED:
            raise Unavailable("The service is busy. Try again soon.")
        self._queued += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._throttled, job))
        finally:
            self._queued -= 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _cpu_time(self) -> float:
        return time.thread_time() + self._child_cpu_time()

    def _debt(self) -> float:
        return (self._paid_off_at - time.monotonic()) * self._share

    def _throttled(self, job: Callable[[], T]) -> T:
        time.sleep(max(self._debt() - _BURST, 0) / self._share)
        began, used = max(self._paid_off_at, time.monotonic()), self._cpu_time()
        try:
            return job()
        finally:
            self._paid_off_at = began + (self._cpu_time() - used) / self._share


@dataclass(frozen=True)
class _Kept(Generic[T]):
    value: T
    fresh_until: float


class RefreshingCache(Generic[T]):
    """Keeps the values that were last asked for, by the rule of stale-while-revalidate."""

    def __init__(self, thread: ThrottledThread, size: int) -> None:
        """While `thread` is busy, old values are given out and no new ones are begun for them."""
        self._thread, self._size = thread, size
        self._kept: OrderedDict[Hashable, _Kept[T]] = OrderedDict()
        self._making: dict[Hashable, asyncio.Task[T]] = {}

    async def get(
        self,
        key: Hashable,
        make: Callable[[], Awaitable[T]],
        fresh_for: float,
        turn: Callable[[], AbstractAsyncContextManager[None]] = nullcontext,
    ) -> T:
        """Readers who ask for one key at the same time share one call of `make`.

        A reader who has to wait for `make` takes a `turn` first, and may leave before it comes.
        """
        if key not in self._kept:
            async with turn():
                if key not in self._kept:
                    making = self._start(key, make, fresh_for)
                    await _wait_even_if_cancelled(making, None)
                    return making.result()
        self._kept.move_to_end(key)
        kept = self._kept[key]
        stale_for = time.monotonic() - kept.fresh_until
        if stale_for > _USABLE_FOR:
            async with turn():
                if self._kept.get(key, kept) is kept:
                    await _wait_even_if_cancelled(self._start(key, make, fresh_for), _LONG_PATIENCE)
        elif stale_for > 0 and key not in self._making and not self._thread.is_busy:
            await asyncio.wait([self._start(key, make, fresh_for)], timeout=_PATIENCE)
        return self._kept.get(key, kept).value

    def _start(
        self, key: Hashable, make: Callable[[], Awaitable[T]], fresh_for: float
    ) -> asyncio.Task[T]:
        async def make_and_keep() -> T:
            try:
                value = await make()
            finally:
                del self._making[key]
            self._kept[key] = _Kept(value, time.monotonic() + fresh_for)
            self._kept.move_to_end(key)
            if len(self._kept) > self._size:
                self._kept.popitem(last=False)
            return value

        if key not in self._making:
            self._making[key] = asyncio.create_task(make_and_keep())
            self._making[key].add_done_callback(_log_failure)
        return self._making[key]


async def within(seconds: float, getting: Awaitable[T]) -> T:
    """Waits only so long for a cache's value, and then raises TimeoutError. The making goes on."""
    task = asyncio.ensure_future(getting)
    # The cache logs a failure. If nobody asked the task for it, asyncio would log it again.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return await asyncio.wait_for(asyncio.shield(task), seconds)


async def _wait_even_if_cancelled(task: asyncio.Task[T], seconds: float | None) -> None:
    """A reader who leaves keeps their turn until the work for it is done."""
    try:
        await asyncio.wait([task], timeout=seconds)
    except asyncio.CancelledError:
        await asyncio.wait([task], timeout=seconds)
        raise


def _log_failure(task: asyncio.Task[T]) -> None:
    """It may be that no reader has waited long enough to see the failure."""
    error = None if task.cancelled() else task.exception()
    if error and not isinstance(error, Unavailable):
        logger.error("Could not make a page: %r", error)

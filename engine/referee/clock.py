"""Times a bot so that a busy or stopped host costs it nothing. The time source is passed in."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from engine.referee.process import Process

TICK = 0.02
"""Seconds between two checks of a bot that is late."""
MAX_DELAY = 60.0
"""The most `Clock.delay` that a seat may cause in one match, or a process while it starts."""
_CHECK_INTERVAL = 0.1
"""Seconds between two checks of a bot that is not late yet."""
_MAX_GAP = 0.25
"""If more time passes between two checks, the referee was stopped, and the rest doesn't count."""
SLEEP_GRACE = 0.25
"""How long a late bot may sleep for free, since it may be waiting for the referee."""
_WAIT_PER_CPU_SECOND = 9
"""A bot that gets a tenth of a core waits this many seconds for each second that it runs."""


@dataclass(frozen=True)
class TimeControl:
    """A bot's time, in seconds."""

    move_time: float = 1.0
    time_bank: float = 2.0
    start_time: float = 30.0


@dataclass(frozen=True)
class ClockControl(TimeControl):
    """A clock such as 10+0.1. All time comes from the bank, which grows with each decision."""

    move_time: float = 0.0
    increment: float = 0.0

    def __str__(self) -> str:
        return f"{self.time_bank:g}+{self.increment:g}"


NO_CLOCK = TimeControl(move_time=math.inf, time_bank=0, start_time=math.inf)


class Clock:
    """Times one wait, for which the bot has `limit` seconds and may draw on `bank`.

    A bot that is on time by the wall clock is on time. A late bot is charged only for what a busy
    host can't explain: the CPU time that it used, or the time that it went on sleeping.
    Without a process, only the wall clock counts.

    The caller waits for `interval` seconds at a time, and calls `tick` after each wait.
    """

    def __init__(
        self,
        limit: float,
        bank: float,
        process: Process | None,
        now: Callable[[], float],
        max_delay: float = MAX_DELAY,
    ) -> None:
        self.limit = limit
        self._bank = bank
        self._process = process
        self._now = now
        self._max_delay = max_delay
        self._began = self._checked = now()
        self._cpu_before = process.cpu_time() if process else 0.0
        self._elapsed = self._slept = 0.0

    def elapsed(self) -> float:
        """The wall time so far, without the time for which the referee itself was stopped."""
        now = self._now()
        self._elapsed += min(now - self._checked, _MAX_GAP)
        self._checked = now
        return self._elapsed

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Leaves out a time in which the bot is paused, or has already answered."""
        self.elapsed()
        yield
        gap = self._now() - self._checked
        self._began += gap
        self._checked += gap

    def interval(self) -> float:
        """How long to wait for the bot before the next `tick`."""
        return min(max(self.limit - self._elapsed, TICK), _CHECK_INTERVAL)

    def tick(self) -> None:
        """Records that the bot has still not answered.

        A late bot that is asleep is charged one TICK, however long the wait really was, because
        the referee may be the one that had no CPU.
        """
        was_late = self._elapsed >= self.limit
        self.elapsed()
        if was_late and self._process and not self._process.is_runnable():
            self._slept += TICK

    def overtime(self) -> float:
        """The time beyond the limit that the bot is charged for."""
        elapsed = self.elapsed()
        if self._process is None:
            return max(elapsed - self.limit, 0.0)
        # CPU time counts even while the referee is stopped, so that stalling it gains nothing.
        late = self._checked - self._began - self.limit
        if late <= 0:
            return 0.0
        return max(min(late, self._cpu_used() - self.limit), self._slept - SLEEP_GRACE, 0.0)

    def delay(self) -> float:
        """The lateness that the bot is not charged for, and that a busy host doesn't explain.

        It is limited because a bot can keep itself waiting for a core on purpose.
        """
        late = self.elapsed() - self.limit
        if late <= 0:
            return 0.0
        return max(late - self.overtime() - _WAIT_PER_CPU_SECOND * self._cpu_used(), 0.0)

    def has_run_out(self) -> bool:
        return self.overtime() > self._bank or self.delay() > self._max_delay

    def _cpu_used(self) -> float:
        return self._process.cpu_time(thorough=True) - self._cpu_before if self._process else 0.0

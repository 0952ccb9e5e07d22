"""Times a bot so that a busy host costs it nothing. The time source is passed in."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from engine.referee.process import Process

TICK = 0.02
"""How often a late bot is looked at."""
_SLEEP_GRACE = 0.25
"""How long a late bot may seem asleep, for it may be waiting on the referee."""


@dataclass(frozen=True)
class TimeControl:
    """A bot's time, in seconds."""

    move_time: float = 1.0
    time_bank: float = 2.0
    start_time: float = 30.0


NO_CLOCK = TimeControl(move_time=math.inf, time_bank=0, start_time=math.inf)


def hard_limit(allowed: float) -> float:
    """The wall time after which even a bot that was kept off the CPU has run out."""
    return 20 * allowed + 10


class Clock:
    """Times one wait, for which the bot has `limit` seconds and may draw on `bank`.

    A bot that is on time by the wall clock is on time. A late one is charged only for what it
    can't blame on the host: the CPU that it used, or the time that it went on sleeping.
    With no process to look at, the wall clock is all there is.
    """

    def __init__(
        self, limit: float, bank: float, process: Process | None, now: Callable[[], float]
    ) -> None:
        self.limit = limit
        self._bank = bank
        self._process = process
        self._now = now
        self._began = now()
        self._cpu_before = process.cpu_time() if process else 0.0
        self._slept = 0.0

    def elapsed(self) -> float:
        return self._now() - self._began

    def tick(self) -> None:
        """Notes that the bot has been late for another TICK.

        However long that really took, it counts as one, since the referee may be the one starved.
        """
        if self._process and not self._process.is_runnable():
            self._slept += TICK

    def overtime(self) -> float:
        """The time beyond the limit that the bot is charged for."""
        late = self.elapsed() - self.limit
        if late <= 0 or self._process is None:
            return max(late, 0.0)
        cpu = self._process.cpu_time(thorough=True) - self._cpu_before
        return max(min(late, cpu - self.limit), self._slept - _SLEEP_GRACE, 0.0)

    def has_run_out(self) -> bool:
        return self.overtime() > self._bank or self.elapsed() > hard_limit(self.limit + self._bank)

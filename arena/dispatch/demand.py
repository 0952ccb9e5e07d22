"""Works out how many of a cluster's workers a run could use."""

import math
from collections import deque
from typing import NamedTuple

IDLE_SECONDS = 20.0
"""A worker is let go once it has not been needed for so long."""
_SECONDS_FOR_A_NEW_CPU = 60.0
"""A machine is slow to start, so the cluster should grow only for this much work a worker."""
_MAX_GROWTH = 256


def quarter_of(workers: int) -> int:
    """What a ladder keeps while a final plays. The final always gets a worker."""
    return max(workers // 4, 1) if workers > 1 else 0


class Demand(NamedTuple):
    tasks: float
    """How many could be in progress at once."""
    seconds: float
    """About how long one worker would need for those that have not begun."""
    holds_a_quarter: bool = False
    """It keeps that many, needed or not, since a final would take all that it let go."""

    def workers(self, cpus: int) -> int:
        """What to ask of a cluster that has this many CPUs now."""
        if self.holds_a_quarter:
            return quarter_of(cpus)
        worthwhile = min(self.seconds / _SECONDS_FOR_A_NEW_CPU, cpus + _MAX_GROWTH)
        return math.ceil(min(self.tasks, max(cpus, worthwhile, 1)))


ALL_CPUS = Demand(math.inf, 0)
"""A run begins with this, so that its workers start while its bots qualify."""


class RecentPeak:
    """The most workers that were needed lately, so that a short pause loses none."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, int]] = deque()

    def update(self, workers: int, now: float) -> int:
        self._recent.append((now, workers))
        while self._recent[0][0] < now - IDLE_SECONDS:
            self._recent.popleft()
        return max(workers for _, workers in self._recent)

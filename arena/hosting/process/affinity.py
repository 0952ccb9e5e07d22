"""Keeps a worker and its bots on one CPU, on Linux.

They take turns, so they need only one. If each message woke a thread on another busy CPU, a large
field would play at little more than half the speed.
"""

import os
import sys
from contextlib import suppress


def pin_worker(index: int, workers: int) -> None:
    """Gives this process a CPU of its own, if the machine's workers have exactly one each."""
    if sys.platform == "linux" and index < len(cpus := sorted(os.sched_getaffinity(0))) == workers:
        for thread in os.listdir("/proc/self/task"):
            pin(cpus[index], int(thread))


def pinned_cpu() -> int | None:
    """The CPU of this thread, if it may use only one."""
    if sys.platform == "linux" and len(cpus := os.sched_getaffinity(0)) == 1:
        return min(cpus)
    return None


def pin(cpu: int, thread: int = 0) -> None:
    """Pins a thread, and all that it starts later. If the system refuses, play is only slower."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(thread, {cpu})
            # Under this policy, a thread that wakes lets the running one finish its step.
            os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))

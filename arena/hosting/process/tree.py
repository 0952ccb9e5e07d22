"""Measures and pauses a bot's processes one by one, which needs no cgroup."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

from arena.hosting.process import procfs
from arena.hosting.process.spawning import Child

T = TypeVar("T")


class ProcessTree:
    """A process and its descendants, as they were at the last `refresh`."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._members: dict[int, psutil.Process] = {}
        self._groups = {child.pid}
        self._suspended: set[psutil.Process] = set()
        self._exited_cpu = 0.0
        self._cpu = 0.0
        self.refresh()

    @property
    def pids(self) -> list[int]:
        return list(self._members)

    def refresh(self) -> None:
        known, self._members = self._members, {}
        pid, reaper = self._child.pid, self._child.reaper
        pids = procfs.descendants(reaper) if reaper else [pid, *procfs.descendants(pid)]
        if sys.platform != "linux":  # Orphans leave the tree.
            pids += [pid for pid, member in known.items() if member.is_running()]
        for pid in pids:
            with suppress(psutil.Error):
                self._members[pid] = known.get(pid) or psutil.Process(pid)
        if sys.platform != "win32":
            self._groups = {self._child.pid, *self._measure(lambda member: os.getpgid(member.pid))}

    def threads(self) -> int:
        return sum(self._measure(psutil.Process.num_threads))

    def memory(self) -> int:
        """Resident bytes. Pages that forked children share count in each of them."""
        return sum(self._measure(lambda member: member.memory_info().rss))

    def memory_less_files(self) -> int:
        """Like `memory`, without the libraries and mapped files that processes share."""
        sizes = self._measure(psutil.Process.memory_info)
        return sum(size.rss - getattr(size, "shared", 0) for size in sizes)

    def unshared_memory(self) -> int:
        """Like `memory`, but a shared page counts once. It is slow."""
        return sum(self._measure(_fair_share))

    def peak_of_largest(self) -> int:
        return max(self._measure(_peak), default=0)

    def cpu_time(self) -> float:
        self._cpu = max(self._cpu, self._exited_cpu + self.live_cpu_time())
        return self._cpu

    def live_cpu_time(self) -> float:
        return sum(self._measure(_cpu_time))

    def add_exited_cpu(self) -> None:
        """Adds the CPU time of children that have exited, which their parents record."""
        times = self._measure(psutil.Process.cpu_times)
        if self._child.reaper:
            with suppress(psutil.Error):
                times.append(psutil.Process(self._child.reaper).cpu_times())
        self._exited_cpu = sum(cpu.children_user + cpu.children_system for cpu in times)

    def is_runnable(self) -> bool:
        if sys.platform == "linux":
            threads = (stat for pid in self._members for stat in procfs.of_each_thread(pid, "stat"))
            # State D doesn't count: a bot can block in the kernel for as long as it likes.
            return any(stat.rpartition(b") ")[2].startswith(b"R") for stat in threads)
        # Other systems report a sleeping process as running, so we watch its CPU time.
        before = self.cpu_time()
        time.sleep(0.02)
        return self.cpu_time() > before

    def freeze(self, frozen: bool) -> None:
        if sys.platform != "win32":
            for group in self._groups:
                with suppress(OSError):
                    os.killpg(group, signal.SIGSTOP if frozen else signal.SIGCONT)
        elif frozen:  # Windows counts suspensions, so each process gets one.
            self._measure(lambda member: None if member in self._suspended else member.suspend())
            self._suspended.update(self._members.values())
        else:
            self._measure(psutil.Process.resume)
            self._suspended.clear()

    def _measure(self, measure: Callable[[psutil.Process], T]) -> list[T]:
        results = []
        for member in self._members.values():
            try:
                results.append(measure(member))
            except (psutil.Error, OSError):
                continue
        return results


def _cpu_time(member: psutil.Process) -> float:
    if sys.platform == "linux":
        # This is the id that clock_getcpuclockid returns. It is more precise than /proc.
        return time.clock_gettime(~member.pid << 3 | 2)
    times = member.cpu_times()
    return times.user + times.system


def _fair_share(member: psutil.Process) -> int:
    try:
        full = member.memory_full_info()
    except psutil.AccessDenied:
        return member.memory_info().rss
    return getattr(full, "pss", full.uss)


def _peak(member: psutil.Process) -> int:
    if sys.platform == "linux":
        _, found, rest = Path(f"/proc/{member.pid}/status").read_bytes().partition(b"\nVmHWM:")
        return int(rest.split()[0]) << 10 if found else 0
    return getattr(member.memory_info(), "peak_wset", 0)

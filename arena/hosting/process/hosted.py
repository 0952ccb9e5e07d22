"""A running bot: how it ended, its CPU time, and the checks of its limits."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from arena.config.units import format_size
from arena.hosting.process.cgroups import Cgroup
from arena.hosting.process.diagnosis import diagnose
from arena.hosting.process.log import Log
from arena.hosting.process.spawning import KILLED, Child
from arena.hosting.process.spec import ProcessSpec
from arena.hosting.process.tree import ProcessTree
from engine.referee.process import Exit, HostError, Pipes

_BYTES_FOR_A_FILE = 1024
_CPU_WORTH_A_CHECK = 0.01
_FULL_CHECK_INTERVAL = 1.0
_CPU_BETWEEN_PEAKS = 0.25
OUT_OF_MEMORY = "This machine ran out of memory, and killed a bot that was within its limit."
OUT_OF_PROCESSES = (
    "A bot could not start a thread or process, because arena itself has reached a limit on them. "
    "Raise TasksMax of its systemd unit, or the pids limit of its container."
)


class HostedProcess:
    """The referee's `Process`. This base class stands for a program that could not be started."""

    pipes: Pipes | None = None

    def __init__(self, log: Log, outcome: Awaitable[Exit]) -> None:
        self._log = log
        self.ended = asyncio.ensure_future(outcome)

    async def wait(self) -> Exit:
        return await asyncio.shield(self.ended)

    async def kill(self) -> None:
        await self.wait()

    def cpu_time(self, *, thorough: bool = False) -> float:
        return 0.0

    def is_runnable(self) -> bool:
        return False

    def pause(self) -> None:
        """Keeps it off the CPU until `resume`."""

    def resume(self) -> None:
        """Lets it run again."""

    def memory(self) -> int:
        """The bytes that it and all that it has started add to the machine's use."""
        return 0

    def peak_memory(self) -> int:
        return 0

    def log_tail(self) -> str:
        return self._log.text()


class LiveProcess(HostedProcess):
    def __init__(
        self,
        child: Child,
        log: Log,
        spec: ProcessSpec,
        cgroup: Cgroup | None,
        clean_up: Callable[[], Awaitable[object]],
    ) -> None:
        self._child, self._spec, self._limits, self._cgroup = child, spec, spec.limits, cgroup
        self.pipes = child.pipes
        self.process_tree = ProcessTree(child)
        self.disks: list[int] = []
        """Descriptors of its temporary file systems. It has them only in the sandbox."""
        self.shortage = ""
        """If it failed within its limits, a message that says what the machine ran out of."""
        self._verdict: Exit | None = None
        self._over = False
        self._paused = False
        self._cpu_at_rest: float | None = None
        """Its CPU time at the last check, if it was paused then."""
        self._cpu = self._cpu_at_check = self._cpu_for_next_peak = 0.0
        self._next_full_check = time.monotonic() + _FULL_CHECK_INTERVAL
        self._peak = 0
        super().__init__(log, self._wait_for_exit(clean_up))

    async def kill(self) -> None:
        self.stop(Exit("was stopped"))
        await self.wait()

    def stop(self, verdict: Exit) -> None:
        """Begins to kill it. `wait` then returns this verdict, unless it had already exited."""
        if self._is_live:
            self.peak_memory()
            self.cpu_time()
            self._verdict = verdict
            self._child.stop()

    def cpu_time(self, *, thorough: bool = False) -> float:
        if self._is_live:
            if thorough and not self._cgroup:
                self.process_tree.refresh()
                self.process_tree.add_exited_cpu()
            self._cpu = (self._cgroup or self.process_tree).cpu_time()
        return self._cpu

    def is_runnable(self) -> bool:
        if self._paused or not self._is_live:
            return False
        self.process_tree.refresh()
        return self.process_tree.is_runnable()

    def pause(self) -> None:
        self._freeze(True)

    def resume(self) -> None:
        self._freeze(False)

    def memory(self) -> int:
        if not self._is_live:
            return 0
        self.process_tree.refresh()
        return self.process_tree.memory_less_files()

    def peak_memory(self) -> int:
        if self._is_live and self._resident_memory():
            self._peak = max(self._peak, self.process_tree.peak_of_largest())
        return self._peak

    @property
    def is_due(self) -> bool:
        """Whether it needs a `check`. A process that stays paused needs none."""
        if self._cgroup:
            if self._paused:
                return self._cpu_at_rest is None
            # The kernel enforces the limits, so a process that has hardly run can wait.
            used = self.cpu_time() - self._cpu_at_check
            return used >= _CPU_WORTH_A_CHECK or time.monotonic() > self._next_full_check
        # Without a cgroup, a paused process can wake itself.
        return self._cpu_at_rest != self.process_tree.live_cpu_time()

    def check(self) -> None:
        """Stops it if it is over a limit."""
        if not self._is_live:
            return
        breach = None
        if self._cgroup:
            self._sample_cgroup()
        else:
            breach = self._check_processes()
        if breach := self._recorded_breach() or breach:
            self.stop(breach)

    def _sample_cgroup(self) -> None:
        self._cpu_at_check = self.cpu_time()
        self._cpu_at_rest = self._cpu_at_check if self._paused else None
        if time.monotonic() > self._next_full_check:
            self._next_full_check = time.monotonic() + _FULL_CHECK_INTERVAL
            if self._cpu_at_check >= self._cpu_for_next_peak:
                self._cpu_for_next_peak = self._cpu_at_check + _CPU_BETWEEN_PEAKS
                self._resident_memory()  # It is slow, and needed only for the peak.

    def _check_processes(self) -> Exit | None:
        """Without a cgroup, measures each process and returns the limit that they exceed."""
        tree = self.process_tree
        known, cpu_time = tree.pids, tree.live_cpu_time()
        memory = self._resident_memory()
        # Otherwise a late decision would be charged for the children of all earlier decisions.
        tree.add_exited_cpu()
        if self._paused:
            tree.freeze(True)  # A child may be in a new process group, or may have woken.
        self._cpu_at_rest = cpu_time if self._paused and known == tree.pids else None
        if tree.threads() > self._limits.processes:
            return self._over_processes()
        room = self._limits.memory - self._disk_used()  # Its temporary files are in memory.
        if memory > room and tree.unshared_memory() > room:
            return self._over_memory()
        return None

    @property
    def _is_live(self) -> bool:
        return not (self._over or self._verdict)

    def _resident_memory(self) -> int:
        self.process_tree.refresh()
        now = self.process_tree.memory()
        self._peak = max(self._peak, now)
        return now

    def _freeze(self, frozen: bool) -> None:
        if self._is_live and frozen != self._paused:
            self._paused, self._cpu_at_rest = frozen, None
            (self._cgroup or self.process_tree).freeze(frozen)

    async def _wait_for_exit(self, clean_up: Callable[[], Awaitable[object]]) -> Exit:
        try:
            status = await self._child.ended()
            self._freeze(False)
            self.cpu_time()
            self._over = True
            if self._verdict and self._verdict.over_limit:
                return self._verdict
            if breach := self._recorded_breach():
                return breach
            if self._verdict and status in (KILLED, None):
                return self._verdict
            hint = diagnose(self._spec, self._log.text()) if status else ""
            return Exit(_describe(status, through_bubblewrap=bool(self.disks)), hint=hint)
        except OSError as error:
            raise HostError(f"This machine lost track of a bot's process: {error}.") from error
        finally:
            self._over = True
            self._log.flush()
            await clean_up()

    def _recorded_breach(self) -> Exit | None:
        """Finds an exceeded limit that can still be seen after the process has exited."""
        if self._disk_used() > self._limits.disk:
            return _over(f"{format_size(self._limits.disk)} of temporary files")
        if self._cgroup and self._cgroup.lost_a_process_for_memory():
            if self._cgroup.reached_its_memory():
                return self._over_memory()
            self.shortage = OUT_OF_MEMORY
            return Exit("was killed, because the machine ran out of memory")
        if self._cgroup and self._cgroup.was_refused_a_process():
            if self._cgroup.reached_its_processes():
                return self._over_processes()
            self.shortage = OUT_OF_PROCESSES
            return Exit("was stopped, because the machine ran out of processes")
        return None

    def _over_memory(self) -> Exit:
        self._peak = max(self._peak, self._limits.memory)
        return _over(f"{format_size(self._limits.memory)} of memory")

    def _over_processes(self) -> Exit:
        return _over(f"{self._limits.processes} processes and threads")

    def _disk_used(self) -> int:
        return sum(
            (disk.f_blocks - disk.f_bfree) * disk.f_frsize
            + (disk.f_files - disk.f_ffree) * _BYTES_FOR_A_FILE
            for disk in (os.fstatvfs(descriptor) for descriptor in self.disks)
        )


SUCCESS = Exit("exited with status 0")


def _over(limit: str) -> Exit:
    return Exit(f"went over {limit}", over_limit=True)


def _describe(status: int | None, *, through_bubblewrap: bool) -> str:
    if status is None:
        return "was stopped, because its parent process was killed"
    # Bubblewrap reports a signal as a shell does.
    number = status - 128 if through_bubblewrap and status > 128 else -status
    with suppress(ValueError):
        return f"was killed by {signal.Signals(number).name} ({signal.strsignal(number)})"
    return f"exited with status {status}"

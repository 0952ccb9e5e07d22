"""Runs programs under their limits, and cleans up after them."""

import asyncio
import logging
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from arena.config.hosting import NO_CGROUPS_WARNING, HostingSettings
from arena.hosting.files import safe_fs
from arena.hosting.files.scratch import protected_from_cleanup
from arena.hosting.files.threads import in_thread
from arena.hosting.process import cgroups
from arena.hosting.process.affinity import pinned_cpu
from arena.hosting.process.cgroups import Cgroup, own_cgroup
from arena.hosting.process.diagnosis import diagnose
from arena.hosting.process.environment import common_variables, variables_for
from arena.hosting.process.fork.client import ForkClient
from arena.hosting.process.hosted import OUT_OF_PROCESSES, HostedProcess, LiveProcess
from arena.hosting.process.log import Log
from arena.hosting.process.spawning import BadProgram, Command, Spawner
from arena.hosting.process.spec import FILES, Paths, ProcessSpec
from arena.hosting.toolchains import python
from arena.hosting.toolchains.toolchains import Toolchains
from engine.errors import ArenaError
from engine.referee.process import Exit, HostError

if TYPE_CHECKING:
    from arena.hosting.sandbox.sandbox import Sandbox

_WATCH_INTERVAL = 0.1
_MIN_FREE = 16 << 20
_PREFIX = "arena-host-"
_MAX_ARGUMENTS = 4096  # Bubblewrap accepts 9,000, including its own.
_LOCK = "lock"
_MIN_ABANDONED_AGE = 60.0
_RECOVERY_TIME = 5.0
_OPEN_FILES = 10_240
"""Each process needs about eight descriptors. macOS refuses a higher limit than this."""

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, settings: HostingSettings, toolchains: Toolchains) -> None:
        self._settings, self._toolchains = settings, toolchains
        self.scratch = _temporary_folder() / f"{_PREFIX}{secrets.token_hex(6)}"
        self.cgroup: Cgroup | None = None
        self._sandbox: Sandbox | None = None
        self._forks: ForkClient | None = None
        self._sdk = python.sdk_roots()
        self._numbers = count()
        self._live: set[LiveProcess] = set()
        self._starting: set[asyncio.Task[LiveProcess]] = set()
        self._is_open = False
        self._shortage, self._shortage_until = "", 0.0
        """What the machine last ran out of, and until when no bot is blamed because of it."""
        self._refusals_above = 0

    async def open(self, stack: AsyncExitStack) -> None:
        """Prepares to run programs, and pushes the cleanup on the stack."""
        # Slow steps run in a thread, because a service may share this event loop.
        asked = self._settings, self._toolchains, [self._toolchains.cache, self.scratch]
        self._sandbox = await asyncio.to_thread(make_sandbox, *asked)
        await asyncio.to_thread(self._toolchains.install_packages)
        own = own_cgroup() if self._settings.cgroups else None
        cgroup = own.child(self.scratch.name) if own else None
        _raise_open_file_limit()
        # The supervisor starts first, so that it can clean up if we are killed at any point.
        self._spawner = _spawner(self.scratch, cgroup)
        stack.push_async_callback(self._spawner.close)
        last_to_close = await stack.enter_async_context(AsyncExitStack())
        self.scratch.mkdir(0o700)
        stack.push_async_callback(in_thread, safe_fs.remove, self.scratch)
        stack.enter_context(protected_from_cleanup(self.scratch))
        stack.enter_context(FileLock(self.scratch / _LOCK))
        _remove_abandoned(self.scratch, own)
        if cgroup:
            stack.callback(cgroup.remove)
            self.cgroup = cgroup if cgroup.try_to_use() else None
        if self.cgroup:
            self._refusals_above = self.cgroup.refusals_above()
        elif self._sandbox:
            warn_that_limits_are_watched()
        stack.push_async_callback(self._kill_all)
        stack.callback(asyncio.create_task(self._watch()).cancel)
        if self._sandbox:
            await asyncio.to_thread(self._sandbox.prepare, self.scratch / "sandbox")
        elif self._settings.python:
            python.survey(self._toolchains.python, self._toolchains.locations())
        if sys.platform == "linux" and not self._settings.python:
            self._forks = self._fork_client()
            last_to_close.push_async_callback(self._forks.close)
        self._is_open = True

    def _fork_client(self) -> ForkClient:
        empty, sandbox = self.scratch / "empty", self._sandbox
        paths = Paths(empty, empty, empty, python.STARTUP, self._sdk, self._toolchains.path, None)
        return ForkClient(
            self.scratch,
            self.cgroup.folders if self.cgroup else [],
            common_variables(sandbox.paths_outside(empty) if sandbox else paths, self._toolchains),
            sandbox.bubblewrap if sandbox else None,
        )

    def check_health(self) -> None:
        if not self._spawner.is_alive():
            raise HostError("The process that supervises this machine's bots was killed.")
        if self.cgroup and (refusals := self.cgroup.refusals_above()) > self._refusals_above:
            self._refusals_above = refusals
            self._record_shortage(OUT_OF_PROCESSES)
        if time.monotonic() < self._shortage_until:
            raise HostError(self._shortage)
        check_room(self.scratch)

    async def start(self, spec: ProcessSpec, log: Log) -> HostedProcess:
        if not self._is_open:
            raise HostError("The host is not open.")
        # A start is never cancelled, because only a fully started process can be cleaned up.
        starting = asyncio.create_task(self._start(spec, log))
        self._starting.add(starting)
        starting.add_done_callback(self._starting.discard)
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            with suppress(BadProgram, OSError):
                await (await starting).kill()
            raise
        except BadProgram as error:
            reason = f'could not start "{spec.arguments[0]}": {error}'
            return HostedProcess(log, asyncio.sleep(0, Exit(reason, hint=diagnose(spec, None))))
        except OSError as error:
            raise HostError(f"This machine could not start a process: {error}.") from error

    async def _start(self, spec: ProcessSpec, log: Log) -> LiveProcess:
        name, handshake = str(next(self._numbers)), None
        async with AsyncExitStack() as cleanup:
            paths = self._sandbox.paths(spec) if self._sandbox else self._paths(spec, name, cleanup)
            log.rename_folder(str(paths.tree / FILES), spec.shown_folder)
            arguments = [self._locate(spec, paths), *spec.arguments[1:]]
            cgroup = self.cgroup.child(name) if self.cgroup else None
            if cgroup:
                cleanup.callback(cgroup.remove)
                cgroup.make()
                cgroup.limit(spec.limits.memory, spec.limits.processes)
            variables = variables_for(spec, paths, self._toolchains)
            cgroup_procs_files = cgroup.cgroup_procs_files if cgroup else ()
            cpu = pinned_cpu() if spec.plays else None
            command = Command(
                arguments, spec.tree / FILES, variables, cgroup_procs_files, cpu, pipes=spec.pipes
            )
            if self._sandbox:
                command, handshake = self._sandbox.wrap(spec, command, cleanup)
            fork = await self._forks.spawn(spec, command, log.write) if self._forks else None
            child = fork or await self._spawner.spawn(command, log.write)
            process = LiveProcess(child, log, spec, cgroup, cleanup.pop_all().aclose)
        self._live.add(process)
        process.ended.add_done_callback(lambda _: self._forget(process))
        if handshake:
            try:
                await handshake.admit(process, spec)
            except BaseException:
                await process.kill()
                raise
        return process

    def _forget(self, process: LiveProcess) -> None:
        self._live.discard(process)
        if process.shortage:
            self._record_shortage(process.shortage)

    def _record_shortage(self, shortage: str) -> None:
        self._shortage, self._shortage_until = shortage, time.monotonic() + _RECOVERY_TIME

    def _paths(self, spec: ProcessSpec, name: str, cleanup: AsyncExitStack) -> Paths:
        private = self.scratch / name
        private.mkdir()
        cleanup.push_async_callback(_remove_soon, private)
        home, path = spec.home or private, self._toolchains.path
        return Paths(spec.tree, home, private, python.STARTUP, self._sdk, path, spec.address)

    def _locate(self, spec: ProcessSpec, paths: Paths) -> str:
        """Returns the program's path as the process sees it."""
        program, folder = spec.arguments[0], spec.tree / FILES
        if len(spec.arguments) > _MAX_ARGUMENTS:
            raise BadProgram(f"it is given more than {_MAX_ARGUMENTS:,} arguments")
        if os.path.dirname(program):
            if self._sandbox:
                return program  # It may be a link, which we must not follow outside the sandbox.
            return shutil.which(folder / program) or str(folder / program)
        found = self._toolchains.which(program, paths.path)
        if found and (not self._sandbox or self._sandbox.can_see(Path(found))):
            return found
        if found := self._toolchains.which(program):
            raise BadProgram(
                f'the sandbox doesn\'t show "{found}". The organiser can add its toolchain to '
                "read_only under [hosting]"
            )
        if os.path.lexists(folder / program):
            raise BadProgram(f'it is not on the PATH. For a file of the bot, write "./{program}"')
        raise BadProgram("it is not installed, or not on the PATH")

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            for process in [process for process in self._live if process.is_due]:
                with suppress(OSError):  # For example, too many open files. We try again later.
                    process.check()
                await asyncio.sleep(0)

    async def _kill_all(self) -> None:
        self._is_open = False
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*(process.kill() for process in self._live), return_exceptions=True)


def make_sandbox(
    settings: HostingSettings, toolchains: Toolchains, private: Iterable[Path] = ()
) -> "Sandbox | None":
    """Raises ArenaError, with the fix, if the sandbox is required and doesn't work here."""
    if not settings.sandbox:
        return None
    if sys.platform != "linux":
        raise ArenaError(
            "The sandbox needs Linux. Run arena in a Linux virtual machine, or turn it off."
        )
    from arena.hosting.sandbox.sandbox import Sandbox

    return Sandbox(settings, toolchains, private)


@cache
def warn_that_limits_are_watched() -> None:
    """Warns once in each process."""
    logger.warning(NO_CGROUPS_WARNING)


def _raise_open_file_limit() -> None:
    """The usual soft limit, 256 or 1,024, is too low for a hundred processes."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def check_room(folder: Path) -> None:
    """Raises HostError unless there is room to write in the folder."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"room")
        if shutil.disk_usage(folder).free < _MIN_FREE:
            raise HostError(f'The disk that holds "{folder}" is full. Free some space on it.')
    except OSError as error:
        raise HostError(f'Cannot write in "{folder}": {error.strerror}.') from error


def _spawner(scratch: Path, cgroup: Cgroup | None) -> Spawner:
    if sys.platform == "win32":
        from arena.hosting.process.windows import Jobs

        return Jobs()
    from arena.hosting.process.supervisor_client import SupervisorClient

    return SupervisorClient(scratch, cgroup.folders if cgroup else [])


def _remove_abandoned(scratch: Path, own: Cgroup | None) -> None:
    """Cleans up after hosts that had no supervisor, or died with it, as in a power cut."""
    for lock in scratch.parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):  # This includes the case that a living host holds the lock.
            status = lock.parent.lstat()
            if (
                status.st_uid == scratch.stat().st_uid
                and time.time() - status.st_mtime > _MIN_ABANDONED_AGE
            ):
                with FileLock(lock, blocking=False):
                    groups = own.child(lock.parent.name).folders if own else []
                cgroups.thaw_all(groups)
                cgroups.remove_all(groups)
                safe_fs.remove(lock.parent)


def _temporary_folder() -> Path:
    """Returns the usual folder, unless a socket in it would not make a valid gRPC address."""
    usual = tempfile.gettempdir()
    fit = len(usual) < 60 and all(c.isascii() and (c.isalnum() or c in "/._-") for c in usual)
    return Path(usual if fit or sys.platform == "win32" else "/tmp")


async def _remove_soon(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        await asyncio.to_thread(safe_fs.remove, folder)

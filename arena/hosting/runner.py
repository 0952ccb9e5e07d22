"""Runs jobs under their limits, and sees that nothing of them is left."""

import asyncio
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from arena.hosting import cgroups, folders, python
from arena.hosting.cgroups import Cgroup, own_cgroup
from arena.hosting.environment import variables_for
from arena.hosting.job import FILES, Job, Places
from arena.hosting.log import Log
from arena.hosting.process import HostedProcess, LiveProcess
from arena.hosting.settings import Hosting
from arena.hosting.spawning import BadProgram, Command, Spawner
from arena.hosting.toolchains import Toolchains
from engine.errors import Failure
from engine.referee.process import Exit, HostError

if TYPE_CHECKING:
    from arena.hosting.sandbox import Sandbox

_WATCH_INTERVAL = 0.1
_LEAST_FREE = 16 << 20
_PREFIX = "arena-host-"
_MOST_ARGUMENTS = 4096  # Bubblewrap takes 9,000, its own among them.
_LOCK = "lock"
_SETTLING_TIME = 60.0
_RECOVERY_TIME = 5.0


class Runner:
    def __init__(self, settings: Hosting, toolchains: Toolchains, cache: Path) -> None:
        self._settings, self._toolchains, self._cache = settings, toolchains, cache
        self.scratch = _temporary_folder() / f"{_PREFIX}{secrets.token_hex(6)}"
        self.cgroup: Cgroup | None = None
        self._sandbox: Sandbox | None = None
        self._sdk = python.sdk_roots()
        self._numbers = count()
        self._live: set[LiveProcess] = set()
        self._starting: set[asyncio.Task[LiveProcess]] = set()
        self._is_open = False
        self._starved_until = 0.0

    async def open(self, stack: AsyncExitStack) -> None:
        """Gets ready, and puts on the stack what undoes that."""
        # What waits on a program or copies files is kept off the loop, which a service may share.
        asked = self._settings, self._toolchains, [self._cache, self.scratch]
        self._sandbox = await asyncio.to_thread(make_sandbox, *asked)
        own = own_cgroup() if self._settings.cgroups else None
        cgroup = own.child(self.scratch.name) if own else None
        # The supervisor comes first, so that at no moment is there litter that nobody would clear.
        self._spawner = _spawner(self.scratch, cgroup)
        stack.push_async_callback(self._spawner.close)
        self.scratch.mkdir(0o700)
        stack.callback(folders.remove, self.scratch)
        stack.enter_context(FileLock(self.scratch / _LOCK))
        _sweep(self.scratch, own)
        if cgroup:
            stack.callback(cgroup.remove)
            self.cgroup = cgroup if _is_usable(cgroup) else None
        stack.push_async_callback(self._kill_all)
        stack.callback(asyncio.create_task(self._watch()).cancel)
        if self._sandbox:
            await asyncio.to_thread(self._sandbox.furnish, self.scratch / "sandbox")
        elif self._settings.python:
            python.survey(self._toolchains.python, self._toolchains.locations())
        self._is_open = True

    def check_health(self) -> None:
        if not self._spawner.is_alive():
            raise HostError("The process that supervises this machine's bots was killed.")
        if time.monotonic() < self._starved_until:
            raise HostError("This machine ran out of memory, and killed a bot within its limit.")
        check_room(self.scratch)

    async def start(self, job: Job, log: Log) -> HostedProcess:
        if not self._is_open:
            raise HostError("The host is not open.")
        # A start is never cut short, since only a whole process knows how to clear itself up.
        starting = asyncio.create_task(self._start(job, log))
        self._starting.add(starting)
        starting.add_done_callback(self._starting.discard)
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            with suppress(BadProgram, OSError):
                await (await starting).kill()
            raise
        except BadProgram as error:
            reason = f'could not start "{job.arguments[0]}": {error}'
            return HostedProcess(log, asyncio.sleep(0, Exit(reason)))
        except OSError as error:
            raise HostError(f"This machine could not start a process: {error}.") from error

    async def _start(self, job: Job, log: Log) -> LiveProcess:
        name, gate = str(next(self._numbers)), None
        async with AsyncExitStack() as litter:
            places = self._sandbox.places(job) if self._sandbox else self._places(job, name, litter)
            arguments = [self._locate(job, places), *job.arguments[1:]]
            cgroup = self.cgroup.child(name) if self.cgroup else None
            if cgroup:
                litter.callback(cgroup.remove)
                cgroup.make()
                cgroup.limit(job.limits.memory, job.limits.processes)
            variables = variables_for(job, places, self._toolchains)
            entrances = cgroup.entrances if cgroup else ()
            command = Command(arguments, job.tree / FILES, variables, entrances)
            if self._sandbox:
                command, gate = self._sandbox.wrap(job, command, litter)
            child = await self._spawner.spawn(command, log.write)
            process = LiveProcess(child, log, job.limits, cgroup, litter.pop_all().aclose)
        self._live.add(process)
        process.ended.add_done_callback(lambda _: self._forget(process))
        if gate:
            try:
                await gate.admit(process, job.limits)
            except BaseException:
                await process.kill()
                raise
        return process

    def _forget(self, process: LiveProcess) -> None:
        self._live.discard(process)
        if process.was_starved:
            self._starved_until = time.monotonic() + _RECOVERY_TIME

    def _places(self, job: Job, name: str, litter: AsyncExitStack) -> Places:
        private = self.scratch / name
        private.mkdir()
        litter.push_async_callback(_remove_soon, private)
        home, path = job.home or private, self._toolchains.path
        return Places(job.tree, home, private, python.STARTUP, self._sdk, path, job.address)

    def _locate(self, job: Job, places: Places) -> str:
        """The program's path as the job sees it."""
        program, folder = job.arguments[0], job.tree / FILES
        if len(job.arguments) > _MOST_ARGUMENTS:
            raise BadProgram(f"it is given more than {_MOST_ARGUMENTS:,} arguments")
        if os.path.dirname(program):
            if self._sandbox:
                return program  # We follow no link of a stranger's. The shell inside reports on it.
            return shutil.which(folder / program) or str(folder / program)
        found = self._toolchains.which(program, places.path)
        if found and (not self._sandbox or self._sandbox.can_see(Path(found))):
            return found
        if found := self._toolchains.which(program):
            raise BadProgram(
                f'the sandbox doesn\'t show "{found}". The organiser can add its toolchain to '
                "read_only under [hosting]"
            )
        if os.path.lexists(folder / program):
            raise BadProgram(f'it is not on the PATH. For the bot\'s own, write "./{program}"')
        raise BadProgram("it is not installed, or not on the PATH")

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            for process in [each for each in self._live if each.is_due]:
                with suppress(OSError):  # Such as no descriptor to spare. The next look may work.
                    process.check()
                await asyncio.sleep(0)

    async def _kill_all(self) -> None:
        self._is_open = False
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*(process.kill() for process in self._live), return_exceptions=True)


def make_sandbox(
    settings: Hosting, toolchains: Toolchains, private: Iterable[Path] = ()
) -> "Sandbox | None":
    """Raises Failure, saying how to get it, if the sandbox is asked for and can't be given."""
    if not settings.sandbox:
        return None
    if sys.platform != "linux":
        raise Failure(
            "The sandbox needs Linux. Run arena in a Linux virtual machine, or without it."
        )
    from arena.hosting.sandbox import Sandbox

    return Sandbox(settings, toolchains, private)


def check_room(folder: Path) -> None:
    """Raises HostError unless there is room to write in the folder."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"room")
        if shutil.disk_usage(folder).free < _LEAST_FREE:
            raise HostError(f'The disk that holds "{folder}" is full. Free some space on it.')
    except OSError as error:
        raise HostError(f'Cannot write in "{folder}": {error.strerror}.') from error


def _spawner(scratch: Path, cgroup: Cgroup | None) -> Spawner:
    if sys.platform == "win32":
        from arena.hosting.windows import Jobs

        return Jobs()
    from arena.hosting.posix import Supervised

    return Supervised(scratch, cgroup.folders if cgroup else [])


def _sweep(scratch: Path, own: Cgroup | None) -> None:
    """Clears up after hosts that died with their supervisor, as in a power cut, or had none."""
    for lock in scratch.parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):  # Which includes that its host lives, and holds the lock.
            status = lock.parent.lstat()
            if (
                status.st_uid == scratch.stat().st_uid
                and time.time() - status.st_mtime > _SETTLING_TIME
            ):
                with FileLock(lock, blocking=False):
                    groups = own.child(lock.parent.name).folders if own else []
                cgroups.thaw_all(groups)
                cgroups.remove_all(groups)
                folders.remove(lock.parent)


def _temporary_folder() -> Path:
    """The usual one, unless a socket's path in it would be too long or unfit for an address."""
    usual = tempfile.gettempdir()
    fit = len(usual) < 60 and all(c.isascii() and (c.isalnum() or c in "/._-") for c in usual)
    return Path(usual if fit or sys.platform == "win32" else "/tmp")


def _is_usable(cgroup: Cgroup) -> bool:
    trial = cgroup.child("trial")
    try:
        cgroup.make()
        cgroup.allow_children()
        trial.make()
        trial.limit(1 << 30, 8)
        trial.freeze(False)
        trial.cpu_time()
        trial.lost_a_process_for_memory()
        trial.reached_its_memory()
        trial.was_refused_a_process()
    except (OSError, LookupError, ValueError):
        return False
    finally:
        trial.remove()
    return True


async def _remove_soon(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        await asyncio.to_thread(folders.remove, folder)

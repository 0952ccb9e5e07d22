"""Runs jobs under their limits, and sees that nothing of them is left."""

import asyncio
import os
import secrets
import shutil
import sys
import tempfile
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path

from arena.hosting import folders, python
from arena.hosting.cgroups import Cgroup, own_cgroup
from arena.hosting.environment import variables_for
from arena.hosting.job import FILES, Job, Places
from arena.hosting.log import Log
from arena.hosting.process import HostedProcess, LiveProcess
from arena.hosting.settings import Hosting
from arena.hosting.spawning import BadProgram, Command, Spawner
from arena.hosting.toolchains import Toolchains
from engine.referee.process import Exit, HostError

_WATCH_INTERVAL = 0.1
_LEAST_FREE = 16 << 20


class Runner:
    def __init__(self, settings: Hosting, toolchains: Toolchains) -> None:
        self._settings, self._toolchains = settings, toolchains
        self.scratch = _temporary_folder() / f"arena-host-{secrets.token_hex(6)}"
        self.cgroup: Cgroup | None = None
        self._sdk = list(dict.fromkeys(folder.parent for folder in python.sdk_folders()))
        self._numbers = count()
        self._live: set[LiveProcess] = set()

    async def open(self, stack: AsyncExitStack) -> None:
        """Gets ready, and puts on the stack what undoes that."""
        own = own_cgroup() if self._settings.cgroups else None
        cgroup = own.child(self.scratch.name) if own else None
        # The supervisor comes first, so that at no moment is there litter that nobody would clear.
        self.spawner = _spawner(self.scratch, cgroup)
        stack.push_async_callback(self.spawner.close)
        self.scratch.mkdir(0o700)
        stack.callback(folders.remove, self.scratch)
        if cgroup:
            stack.callback(cgroup.remove)
            self.cgroup = cgroup if _is_usable(cgroup) else None
        stack.push_async_callback(self._kill_all)
        stack.callback(asyncio.create_task(self._watch()).cancel)

    def check_health(self) -> None:
        if not self.spawner.is_alive():
            raise HostError("The process that supervises this machine's bots was killed.")
        check_room(self.scratch)

    async def start(self, job: Job, log: Log) -> HostedProcess:
        try:
            return await self._start(job, log)
        except BadProgram as error:
            reason = f'could not start "{job.arguments[0]}": {error}'
            return HostedProcess(log, asyncio.sleep(0, Exit(reason)))
        except OSError as error:
            raise HostError(f"This machine could not start a process: {error}.") from error

    async def _start(self, job: Job, log: Log) -> LiveProcess:
        name = str(next(self._numbers))
        async with AsyncExitStack() as litter:
            cgroup = self.cgroup.child(name) if self.cgroup else None
            if cgroup:
                litter.callback(cgroup.remove)
                cgroup.make()
                cgroup.limit(job.limits.memory, job.limits.processes)
            private = self.scratch / name
            private.mkdir()
            litter.push_async_callback(_remove_soon, private)
            home, path = job.home or private, self._toolchains.path
            places = Places(job.tree, home, private, python.STARTUP, self._sdk, path, job.address)
            command = Command(
                [self._locate(job, places), *job.arguments[1:]],
                job.tree / FILES,
                variables_for(job, places, self._toolchains),
                cgroup.entrances if cgroup else (),
            )
            child = await self.spawner.spawn(command, log.write)
            process = LiveProcess(child, log, job.limits, cgroup, litter.pop_all().aclose)
        self._live.add(process)
        process.ended.add_done_callback(lambda _: self._live.discard(process))
        return process

    def _locate(self, job: Job, places: Places) -> str:
        program = job.arguments[0]
        if os.path.dirname(program):
            own = str(job.tree / FILES / program)
            return shutil.which(own) or own
        if found := self._toolchains.which(program):
            return found
        if os.path.isfile(job.tree / FILES / program):
            raise BadProgram(f'it is not on the PATH. For the bot\'s own, write "./{program}"')
        raise BadProgram("it is not installed, or not on the PATH")

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            for process in self._live:
                process.check()

    async def _kill_all(self) -> None:
        await asyncio.gather(*(process.kill() for process in self._live))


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
    from arena.hosting.posix import Supervised

    return Supervised(scratch, cgroup.folders if cgroup else [])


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
    except OSError:
        return False
    finally:
        trial.remove()
    return True


async def _remove_soon(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        await asyncio.to_thread(folders.remove, folder)

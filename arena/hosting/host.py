"""Builds and runs bots on this machine, for one worker or one command."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from arena.config.hosting import HostingSettings
from arena.hosting.build.builder import Builder, Built
from arena.hosting.build.cache import GRACE, Cache
from arena.hosting.build.working_copies import WorkingCopies
from arena.hosting.process.hosted import HostedProcess
from arena.hosting.process.log import Log
from arena.hosting.process.spec import ProcessSpec, ResourceLimits
from arena.hosting.runner import Runner, make_sandbox
from arena.hosting.toolchains.python import Description
from arena.hosting.toolchains.toolchains import Toolchains
from arena.packages.programs import PROGRAM_HASH, program_hash
from arena.packages.version import BotVersion
from engine.errors import ArenaError
from engine.referee.process import HostError


class Host:
    """An async context manager for one event loop. It ends all its processes when it exits."""

    def __init__(
        self,
        settings: HostingSettings,
        *,
        environment: Mapping[str, str] | None = None,
        echo: bool = False,
        share_cache: bool = True,
    ) -> None:
        """
        `environment` is the user's real one, in which toolchains and the cache are found.
        `echo` copies the bots' output to our standard error. Without `share_cache` every build
        starts from an empty folder, which is necessary for bots that you don't trust.
        """
        environment = dict(os.environ if environment is None else environment)
        toolchains = self._toolchains = Toolchains(settings, environment)
        self._settings, self._echo = settings, echo
        self._cache = Cache(toolchains.cache, settings.cache)
        self._runner = Runner(settings, toolchains)
        self._builder = Builder(settings, toolchains, self._runner, self._cache, share_cache)
        self._copies = WorkingCopies(self._cache, self._runner.scratch.name)
        self._in_use: dict[HostedProcess, Built] = {}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._copies.remove_unused)
            try:
                await self._runner.open(stack)
            except OSError as error:
                raise ArenaError(f"This machine can't host bots: {error}.") from error
            stack.callback(asyncio.create_task(self._keep_builds()).cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def address(self) -> str:
        """The gRPC target on which the referee should listen."""
        if sys.platform == "win32":
            return "127.0.0.1:0"
        return f"unix:{self._runner.scratch}/referee.sock"

    @property
    def inputs(self) -> Path:
        """A place for files that a game's program reads. The sandbox shows it to no bot."""
        return self._runner.scratch / "inputs"

    @property
    def enforcement(self) -> str:
        """How limits are enforced: "cgroups" or "watch"."""
        return "cgroups" if self._runner.cgroup else "watch"

    async def build(self, package: BotVersion, archive: Callable[[], Path]) -> Built:
        """Raises BuildFailed or HostError. `archive` is called, in a thread, only if needed."""
        try:
            return await self._builder.build(package, archive)
        except OSError as error:
            raise HostError(
                f'Cannot build in "{self._cache.folder}": {error}. '
                "Make room there, or name another folder in ARENA_CACHE."
            ) from error

    async def launch(
        self,
        built: Built,
        package: BotVersion,
        address: str,
        token: str,
        *,
        sees_inputs: bool = False,
    ) -> HostedProcess:
        """Raises HostError for a failure on our side. The process's `wait` reports the bot's.

        With an empty `address` the process has pipes.
        """
        self._cache.touch(built.entry)
        if not built.entry.exists():
            built = await self.build(package, built.archive)
        self._check_program(package)
        settings = self._settings
        limits = ResourceLimits(
            settings.memory_for(package.manifest.memory), settings.processes, settings.disk
        )
        variables = {f"ARENA_PARAM_{key.upper()}": value for key, value in package.params.items()}
        variables |= {**package.variables, "ARENA_TOKEN": token} if address else package.variables
        tree = built.tree if settings.sandbox else await self._copies.tree_for(built)
        spec = ProcessSpec(
            package.manifest.run,
            tree,
            limits,
            variables,
            address=address or None,
            pipes=not address,
            inputs=self.inputs if sees_inputs else None,
            shown_folder=package.source_folder,
        )
        log = Log(package.name if self._echo else None, package.variables)
        process = await self._runner.start(spec, log)
        self._in_use[process] = built
        process.ended.add_done_callback(lambda _: self._in_use.pop(process))
        return process

    def _check_program(self, package: BotVersion) -> None:
        """Results are stored under a version, so no other build of its engine may play for it."""
        if wanted := package.params.get(PROGRAM_HASH):
            program = package.manifest.run[0]
            found = self._toolchains.which(program)
            if found is None or program_hash(found) != wanted:
                raise HostError(
                    f'{package.key} needs the build of "{program}" that it was entered with, and '
                    f"{socket.gethostname()} has {'another' if found else 'none'}. Install that "
                    "build there, or give the path of a copy, which is then sent with the bot."
                )

    def check_health(self) -> None:
        """Raises HostError if this machine has a problem that may have caused a bot's fault."""
        self._runner.check_health()

    async def _keep_builds(self) -> None:
        """Marks the running builds as used, so that other hosts don't drop them from the cache."""
        while True:
            await asyncio.sleep(GRACE / 4)
            for built in self._in_use.values():
                self._cache.touch(built.entry)
            await self._copies.remove_unused(self._in_use.values(), min_age=GRACE / 4)


def check_sandbox(settings: HostingSettings) -> None:
    """Raises ArenaError, with the fix, if the sandbox is required and doesn't work here."""
    make_sandbox(settings, Toolchains(settings, os.environ))


def with_exact_packages(settings: HostingSettings) -> HostingSettings:
    """Installs the organiser's packages here, and names the versions that every node must get."""
    if not settings.packages:
        return settings
    toolchains = Toolchains(settings, os.environ)
    toolchains.install_packages()
    return settings.model_copy(update={"packages": toolchains.packages.exact_versions()})


def has_packages(settings: HostingSettings) -> bool:
    return not settings.packages or Toolchains(settings, os.environ).packages.are_installed


def describe_python(settings: HostingSettings) -> Description:
    toolchains = Toolchains(settings, os.environ)
    toolchains.install_packages()
    return toolchains.describe_python()

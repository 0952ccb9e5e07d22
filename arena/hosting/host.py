"""Builds and runs bots on this machine, for one worker or one command."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from arena.config.cache import cache_folder
from arena.config.hosting import HostingSettings
from arena.hosting.build import Builder, Built
from arena.hosting.cache import GRACE, Cache
from arena.hosting.log import Log
from arena.hosting.process import HostedProcess
from arena.hosting.process_spec import ProcessSpec, ResourceLimits
from arena.hosting.runner import Runner, make_sandbox
from arena.hosting.toolchains import Toolchains
from arena.hosting.working_copies import WorkingCopies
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
        toolchains = Toolchains(settings, environment)
        self._settings, self._echo = settings, echo
        self._cache = Cache(cache_folder(environment, toolchains.home).resolve(), settings.cache)
        self._runner = Runner(settings, toolchains, self._cache.folder)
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
        self, built: Built, package: BotVersion, address: str, token: str
    ) -> HostedProcess:
        """Raises HostError for a failure on our side. The process's `wait` reports the bot's."""
        self._cache.touch(built.entry)
        if not built.entry.exists():
            built = await self.build(package, built.archive)
        settings = self._settings
        limits = ResourceLimits(
            settings.memory_for(package.manifest.memory), settings.processes, settings.disk
        )
        variables = {f"ARENA_PARAM_{key.upper()}": value for key, value in package.params.items()}
        variables |= {**package.variables, "ARENA_TOKEN": token}
        tree = built.tree if settings.sandbox else await self._copies.tree_for(built)
        spec = ProcessSpec(
            package.manifest.run,
            tree,
            limits,
            variables,
            address=address,
            shown_folder=package.source_folder,
        )
        log = Log(package.name if self._echo else None, package.variables)
        process = await self._runner.start(spec, log)
        self._in_use[process] = built
        process.ended.add_done_callback(lambda _: self._in_use.pop(process))
        return process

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

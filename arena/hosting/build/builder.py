"""Builds each version of a bot once on a node."""

import asyncio
import errno
import os
import platform
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from arena.config.hosting import NO_LIMIT, HostingSettings
from arena.config.units import format_duration, format_size
from arena.hosting.build.cache import Cache
from arena.hosting.build.folder import IncrementalBuildDir
from arena.hosting.files import safe_fs
from arena.hosting.files.threads import in_thread
from arena.hosting.process.hosted import SUCCESS, LiveProcess
from arena.hosting.process.log import Log
from arena.hosting.process.spec import FILES, PACKAGES, ProcessSpec, ResourceLimits
from arena.hosting.runner import Runner, check_room
from arena.hosting.toolchains import python
from arena.hosting.toolchains.toolchains import Toolchains
from arena.packages.archive import unpack
from arena.packages.manifest import Manifest
from arena.packages.version import BotVersion
from engine.errors import ArenaError, BadInput

T = TypeVar("T")
_LOG = "log"
_TREE = "tree"
_BUILD_PROCESSES = 4096
_CHECK_INTERVAL = 0.5
_MAX_GAP = 10.0
"""If one check of a build takes longer, arena was stopped, and the rest doesn't count."""
_NO_FETCH = "Fetching is off (the organiser's --fetch, or fetch under [hosting])"


class BuildFailed(Exception):
    """The bot can't be built, and that is not our failure."""

    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason, log)
        self.reason = reason
        """A clause that follows "did not build: "."""
        self.log = log

    def __str__(self) -> str:
        return self.reason

    def of(self, bot: str) -> ArenaError:
        """Returns the error for a command that can't continue without this bot."""
        return ArenaError(f"{bot} did not build: {self.reason}\n{self.log}".rstrip())


@dataclass(frozen=True)
class Built:
    entry: Path
    log: str
    archive: Callable[[], Path] = field(repr=False, compare=False)
    """Returns the archive, to build it again if the cache drops it."""

    @property
    def tree(self) -> Path:
        return self.entry / _TREE

    @property
    def folder(self) -> Path:
        """Where the bot runs."""
        return self.tree / FILES


@dataclass(frozen=True)
class Builder:
    settings: HostingSettings
    toolchains: Toolchains
    runner: Runner
    cache: Cache
    share_cache: bool

    @property
    def _builds_over_older(self) -> bool:
        """Anyone can take a bot's name, so code that is not trusted never shares a build folder."""
        return self.share_cache and not self.settings.sandbox

    async def build(self, package: BotVersion, archive: Callable[[], Path]) -> Built:
        if package.from_competition and not self.settings.is_sandbox_chosen:
            raise BadInput(
                f"{package.name} came from a competition, and this command has no sandbox. "
                "Try it with: arena check"
            )
        entry = self._entry("build", package.files)
        self.cache.touch(entry)
        if not entry.exists():
            async with self.cache.locked(entry):
                if not entry.exists():
                    await self._make(package, archive, entry)
                    await in_thread(self.cache.trim)
        return Built(entry, (entry / _LOG).read_text("utf-8"), archive)

    def _entry(self, *identity: object) -> Path:
        """The settings are part of the key, so a build is never used under other settings."""
        rules = self.settings.sandbox, self.settings.may_fetch, self._builds_over_older
        interpreter, packages = self.toolchains.python, self.toolchains.packages.folders
        return self.cache.entry(
            *identity, rules, platform.machine(), interpreter, interpreter.resolve(), *packages
        )

    async def _make(self, package: BotVersion, archive: Callable[[], Path], entry: Path) -> None:
        draft = entry.with_suffix(".draft")
        sources, log, manifest = draft / "sources", Log(), package.manifest
        try:
            await in_thread(safe_fs.remove, draft)
            sources.mkdir(parents=True)
            await in_thread(lambda: unpack(archive(), sources))
            if not (manifest.fetch or manifest.build or manifest.requirements):
                (draft / _TREE / PACKAGES).mkdir(parents=True)
                sources.rename(draft / _TREE / FILES)
                await _Steps(self, draft / _TREE, draft / "home", log).compile_python(manifest)
            elif self._builds_over_older:
                place = self._entry("build-dir", package.name, manifest.name)
                async with self.cache.locked(place):
                    await self._work(IncrementalBuildDir(place), manifest, draft, entry, log)
            else:
                await self._work(
                    IncrementalBuildDir(draft / "build-dir"), manifest, draft, entry, log
                )
            for leftover in (sources, draft / "build-dir", draft / "home"):
                await in_thread(safe_fs.remove, leftover)
            (draft / _LOG).write_text(log.text(), "utf-8")
            await in_thread(self.cache.record_size, draft)
            draft.rename(entry)
        except BuildFailed:
            check_room(draft)
            self.runner.check_health()
            raise
        finally:
            await in_thread(safe_fs.remove, draft)

    async def _work(
        self, build_dir: IncrementalBuildDir, manifest: Manifest, draft: Path, entry: Path, log: Log
    ) -> None:
        settings_files = self.toolchains.registry_files() if self.settings.may_fetch else {}
        steps = _Steps(self, build_dir.tree, build_dir.home, log)
        try:
            await in_thread(build_dir.open, draft / "sources", settings_files)
            try:
                if list(manifest.requirements) != build_dir.installed:
                    build_dir.installed = [""]  # If pip fails, this matches no requirements.
                    await steps.install(manifest.requirements)
                    build_dir.installed = list(manifest.requirements)
                await steps.fetch_and_build(manifest)
                await in_thread(build_dir.publish, draft / _TREE, entry / _TREE)
            finally:
                if steps.ended_normally:
                    build_dir.close()
                    await in_thread(self.cache.record_size, build_dir.folder)
        except OSError as error:
            await in_thread(safe_fs.remove, build_dir.folder)
            if error.errno not in (errno.EACCES, errno.ENAMETOOLONG) or not steps.have_run:
                raise
            reason = f"it left files that can't be read ({error.strerror})"
            raise BuildFailed(reason, log.text()) from None
        finally:
            if steps.went_over_disk:
                await in_thread(safe_fs.remove, build_dir.folder)


class _Steps:
    """The commands of one build, which share a log and a deadline."""

    def __init__(self, builder: Builder, tree: Path, home: Path, log: Log) -> None:
        self._builder, self._settings = builder, builder.settings
        self._tree, self._home, self._log = tree, home, log
        self._time_left = self._settings.build_time
        self.have_run = self.went_over_disk = False
        self.ended_normally = True

    async def install(self, requirements: Sequence[str]) -> None:
        await in_thread(safe_fs.remove, self._tree / PACKAGES)
        (self._tree / PACKAGES).mkdir()
        if not requirements:
            return
        pip, quiet = ["python", *python.PIP_INSTALL], python.QUIET_PIP
        if self._settings.may_fetch:
            constraints = safe_fs.clear_way(self._home, "sdk-constraints.txt")
            safe_fs.remove(constraints)
            constraints.write_text(python.needs_of_the_sdk())
            pip += ["--target", f"../{PACKAGES}", "--constraint", f"../../home/{constraints.name}"]
            await self._run("pip", [*pip, "--", *requirements], network=True, variables=quiet)
        else:
            pip += ["--dry-run", "--no-index", "--", *requirements]
            advice = f"{_NO_FETCH}, so the requirements must be installed already"
            await self._run("pip", pip, variables=quiet, advice=advice)

    async def fetch_and_build(self, manifest: Manifest) -> None:
        advice = ""
        if manifest.fetch and self._settings.may_fetch:
            await self._run(shlex.join(manifest.fetch), manifest.fetch, network=True)
        elif manifest.fetch:
            advice = (
                f"{_NO_FETCH}, so the bot's folder must hold its dependencies. "
                "A starter's README says how"
            )
            self._log.write(b"Fetching is off, so `fetch` is skipped.\n")
        if manifest.build:
            await self._run(shlex.join(manifest.build), manifest.build, advice=advice)
        await self.compile_python(manifest)

    async def compile_python(self, manifest: Manifest) -> None:
        """In the sandbox a bot can't write its bytecode, and would compile at every start."""
        if self._settings.sandbox and manifest.run[0] in python.NAMES:
            names = await in_thread(lambda: [name for name, _ in safe_fs.walk(self._tree / FILES)])
            scripts = set(map(os.path.normpath, manifest.run))
            if any(name.endswith(".py") and name not in scripts for name in names):
                self._home.mkdir(exist_ok=True)
                # A file that doesn't compile matters only if the bot imports it.
                script = "import compileall; compileall.compile_dir('.', force=True, quiet=2)"
                await self._run("compileall", ["python", "-P", "-c", script])

    async def _run(
        self,
        title: str,
        arguments: Sequence[str],
        *,
        network: bool = False,
        variables: Mapping[str, str] = {},
        advice: str = "",
    ) -> None:
        settings = self._settings
        if settings.may_fetch:
            # Cargo and Maven store downloads by mirror, so the build must name the same mirror.
            variables = {**self._builder.toolchains.registry_variables(), **variables}
        memory = settings.build_memory if settings.sandbox else NO_LIMIT
        limits = ResourceLimits(
            memory, max(settings.processes, _BUILD_PROCESSES), settings.build_disk
        )
        self._log.write(f"$ {title}\n".encode())
        self.have_run, self.ended_normally = True, False
        (self._tree / FILES).chmod(0o755)  # An earlier step may have changed the mode.
        spec = ProcessSpec(arguments, self._tree, limits, variables, self._home, network)
        process = await self._builder.runner.start(spec, self._log)
        try:
            problem = await self._wait_for_step(process.ended)
        finally:
            await process.kill()
        if not problem:
            outcome = await process.wait()
            self.ended_normally = not outcome.over_limit
            if outcome == SUCCESS:
                return
            problem = outcome.describe() + (f". {advice}" if advice else "")
        subject = f"`{title}`" if isinstance(process, LiveProcess) else "arena"
        raise BuildFailed(f"{subject} {problem}", self._log.text())

    async def _wait_for_step(self, ended: asyncio.Future[T]) -> str | None:
        """Waits for a step, and returns the reason if it must be stopped."""
        while not ended.done():
            if self._time_left <= 0:
                return f"went over the {format_duration(self._settings.build_time)} for a build"
            began = time.monotonic()
            await asyncio.wait([ended], timeout=min(self._time_left, _CHECK_INTERVAL))
            if self._settings.sandbox and await in_thread(self._is_too_large):
                self.went_over_disk = True
                return f"went over {format_size(self._settings.build_disk)} of disk"
            self._time_left -= min(time.monotonic() - began, _MAX_GAP)
        return None

    def _is_too_large(self) -> bool:
        return sum(map(safe_fs.size_of, (self._tree, self._home))) > self._settings.build_disk

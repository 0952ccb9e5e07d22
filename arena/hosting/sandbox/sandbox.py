"""Runs a program under bubblewrap, where it sees only its own files and the toolchains."""

import asyncio
import os
import platform
import resource
import socket
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from glob import glob
from pathlib import Path

from arena.config.hosting import HostingSettings
from arena.hosting.process.hosted import LiveProcess
from arena.hosting.process.spawning import Command
from arena.hosting.process.spec import FILES, PACKAGES, Paths, ProcessSpec
from arena.hosting.sandbox import seccomp
from arena.hosting.sandbox.bubblewrap import Bubblewrap, parse_version
from arena.hosting.sandbox.editable_games import copy_editable_games
from arena.hosting.toolchains import python
from arena.hosting.toolchains.toolchains import Toolchains
from engine.errors import BadInput

_ROOT = Path("/arena")
_SOCKET = "/run/referee.sock"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = (
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/java*", "/etc/crypto-policies"),
    "/etc/ssl/openssl.cnf",
)
_BUILD_SETTINGS = (
    *("/etc/maven/m2.conf", "/etc/maven/logging", "/etc/ld.so.conf*"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/pki/java"),
    "/etc/ca-certificates/extracted",
)
_REGISTRY_SETTINGS = ("/etc/pip.conf", "/etc/npmrc", "/etc/maven/*.xml")
_NETWORK_SETTINGS = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")
# Reports that the sandbox is set up, and then waits until `StartupHandshake` lets the bot start.
_HANDSHAKE = 'echo >&0 && read -r _ && exec "$@" '
_NO_INPUT, _PIPED_INPUT = "</dev/null", "<&4 4<&-"
_TEMPORARY = ("/tmp", "/dev/shm")
_MAX_OPEN_FILES = 4096
_MAX_PENDING_SIGNALS = 1024


class Sandbox:
    def __init__(
        self, settings: HostingSettings, toolchains: Toolchains, private: Iterable[Path]
    ) -> None:
        """`private` paths stay hidden, even if they lie within a folder that is shown."""
        self._settings, self._toolchains = settings, toolchains
        self._bubblewrap = Bubblewrap(toolchains.path)
        self._private = [Path("/usr/src"), toolchains.home, *private, *settings.hidden]
        with suppress(OSError):
            self._private.append(Path.cwd())

    def prepare(self, folder: Path) -> None:
        """Works out what to show, and copies to `folder` what can't be shown in place."""
        toolchains = self._toolchains
        survey = python.survey(toolchains.python, toolchains.locations())
        interpreter = [*survey.paths, *toolchains.packages.folders]
        self._folder = folder
        python.copy_sdk(folder / "python")
        private = {path.expanduser().resolve() for path in self._private if os.path.exists(path)}
        copy_editable_games(survey, folder / "python", private)
        (folder / "etc").mkdir()
        (folder / "etc/passwd").write_text("bot:x:1000:1000::/tmp:/bin/sh\n")
        (folder / "etc/group").write_text("bot:x:1000:\n")
        (folder / "seccomp-build").write_bytes(seccomp.program(platform.machine(), in_play=False))
        (folder / "seccomp-play").write_bytes(seccomp.program(platform.machine(), in_play=True))
        extra = [path.expanduser().absolute() for path in self._settings.read_only]
        if missing := [path for path in extra if not path.exists()]:
            raise BadInput(f'[hosting] read_only: there is no "{missing[0]}" on this machine.')
        self._shown = _outermost([*_found(_SYSTEM), *interpreter, *toolchains.folders(), *extra])
        hidden = _outermost(path for path in private - {*self._shown} if self._shows(path))
        self._hidden = [path for path in hidden if path.is_dir()]
        files = [str(path) for path in hidden if not path.is_dir()]
        # A toolchain may lie in a hidden folder that lies in a shown one.
        again = [*interpreter, *toolchains.folders(), *extra]
        self._again = _outermost(path for path in again if _within(path, self._hidden))
        self._runtime = [
            *(word for path in [*self._shown, *_found(_SETTINGS)] for word in self._show(path)),
            *(word for path in self._hidden for word in ("--tmpfs", str(path))),
            *(word for path in self._again for word in self._show(path)),
            *(word for path in files for word in ("--ro-bind", os.devnull, path)),
            *(word for path in self._hidden for word in ("--remount-ro", str(path))),
        ]
        lone = {str(path.parent) for path in self._shown if path.is_file()}
        self._path = [path for path in toolchains.path if path in lone or self.can_see(Path(path))]

    def can_see(self, path: Path) -> bool:
        return self._shows(path) and (_within(path, self._again) or not _within(path, self._hidden))

    def paths(self, spec: ProcessSpec) -> Paths:
        home = _ROOT / "home" if spec.home else Path("/tmp")
        address = spec.address and f"unix:{_SOCKET}"
        ours = _ROOT / "python"
        return Paths(_ROOT / "work", home, Path("/tmp"), ours, [ours / "sdk"], self._path, address)

    @property
    def bubblewrap(self) -> str:
        return self._bubblewrap.command[0]

    def paths_outside(self, empty: Path) -> Paths:
        """The real paths of the SDK that bots see, with `empty` in place of a bot's folders."""
        ours = self._folder / "python"
        return Paths(empty, empty, empty, ours, [ours / "sdk"], self._path, None)

    def wrap(
        self, spec: ProcessSpec, command: Command, cleanup: AsyncExitStack
    ) -> tuple[Command, "StartupHandshake"]:
        paths, handshake = self.paths(spec), StartupHandshake(cleanup)
        words = [*self._bubblewrap.command]
        for folder in _TEMPORARY:
            # It is a little larger than the limit, so that we can see when the limit is exceeded.
            words += self._bubblewrap.tmpfs(folder, spec.limits.disk + (64 << 10))
        words += [*self._runtime, "--ro-bind", str(self._folder / "python"), str(paths.startup)]
        for name in ("etc/passwd", "etc/group"):
            words += ["--ro-bind", str(self._folder / name), f"/{name}"]
        if spec.home:
            # They are mounted separately, so that the build can't replace one with a link.
            for name in (FILES, PACKAGES):
                words += ["--bind", str(spec.tree / name), str(paths.tree / name)]
            words += ["--bind", str(spec.home), str(paths.home), *self._for_building(spec)]
        else:
            words += ["--ro-bind", str(spec.tree), str(paths.tree)]
        if spec.inputs:
            words += ["--ro-bind", str(spec.inputs), str(spec.inputs)]
        if spec.address:
            words += ["--ro-bind-try", spec.address.removeprefix("unix:"), _SOCKET]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(paths.tree / FILES)]
        script = _HANDSHAKE + (_PIPED_INPUT if spec.pipes else _NO_INPUT)
        words += ["--seccomp", "3", "--", "/bin/sh", "-c", script, "arena", *command.arguments]
        wrapped = replace(
            command,
            arguments=words,
            folder=Path("/"),
            stdin_fd=handshake.inside.fileno(),
            fd3_file=self._folder / ("seccomp-build" if spec.home else "seccomp-play"),
            guard_devices=os.geteuid() == 0,
        )
        return wrapped, handshake

    def _for_building(self, spec: ProcessSpec) -> list[str]:
        paths = _found(_BUILD_SETTINGS)
        if self._settings.may_fetch:
            paths += _found(_REGISTRY_SETTINGS)
        if spec.network:
            paths += _found(_NETWORK_SETTINGS)
            named = self._toolchains.registry_variables().values()
            paths += [Path(v) for v in named if os.path.isabs(v) and os.path.exists(v)]
        binds = [["--ro-bind", str(path), str(path)] for path in _outermost(paths)]
        options = [word for bind in binds if not self._shows(Path(bind[1])) for word in bind]
        return ["--share-net", *options] if spec.network else options

    def _shows(self, path: Path) -> bool:
        return _within(path, self._shown)

    def _show(self, path: Path) -> list[str]:
        if path.is_symlink() and self._shows(path.resolve()):
            return ["--symlink", str(path.resolve()), str(path)]
        return ["--ro-bind", str(path), str(path)]


class StartupHandshake:
    """Tells a failure of the sandbox, which is ours, from a failure of the bot."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        self._outside, self.inside = map(cleanup.enter_context, socket.socketpair())
        self._outside.setblocking(False)
        self._disks: list[int] = []
        cleanup.push_async_callback(asyncio.to_thread, self._free_disks)

    async def admit(self, process: LiveProcess, spec: ProcessSpec) -> None:
        """Raises OSError if the sandbox could not be set up."""
        self.inside.close()
        if not await asyncio.get_running_loop().sock_recv(self._outside, 1):
            ending = await process.wait()
            raise OSError(process.log_tail().strip() or f"bubblewrap {ending.reason}")
        process.process_tree.refresh()
        if not process.process_tree.pids:
            raise OSError("bubblewrap was killed")
        shell = process.process_tree.pids[-1]
        # We keep these open, to see how full they were even after the bot has exited.
        for folder in _TEMPORARY:
            self._disks.append(os.open(f"/proc/{shell}/root{folder}", os.O_PATH))
        process.disks = self._disks
        for pid in process.process_tree.pids:  # A forked bot is there beside the shell.
            _set_rlimits(pid, spec)
        self._outside.send(b"\n")
        self._outside.close()

    def _free_disks(self) -> None:
        while self._disks:
            os.close(self._disks.pop())


def _set_rlimits(pid: int, spec: ProcessSpec) -> None:
    limits = spec.limits
    if not spec.home:
        # The kernel counts pending signals and descriptors in transit for each user, and
        # compares them with the sender's own limit. A lower limit for bots leaves us room.
        our_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        _lower(pid, resource.RLIMIT_NOFILE, min(_MAX_OPEN_FILES, our_limit // 2))
        _lower(pid, resource.RLIMIT_SIGPENDING, _MAX_PENDING_SIGNALS)
    _lower(pid, resource.RLIMIT_FSIZE, max(limits.disk, limits.memory) * 2)
    if parse_version(platform.release()) >= (5, 14):
        # This stops a fork bomb between two checks. Older kernels count across sandboxes.
        _lower(pid, resource.RLIMIT_NPROC, limits.processes * 2)


def _lower(pid: int, kind: int, limit: int) -> None:
    _, hard = resource.prlimit(pid, kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.prlimit(pid, kind, (limit, limit))


def _found(patterns: Iterable[str]) -> list[Path]:
    return [Path(path) for pattern in patterns for path in glob(pattern) if os.path.exists(path)]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    # This runs at each start, and is many times quicker than Path.is_relative_to.
    return f"{path}/".startswith(tuple(os.path.join(folder, "") for folder in folders))


def _outermost(paths: Iterable[Path]) -> list[Path]:
    outermost: list[Path] = []
    for path in sorted({Path(os.path.normpath(path)) for path in paths}):
        if os.path.exists(path) and not _within(path, outermost):
            outermost.append(path)
    return outermost

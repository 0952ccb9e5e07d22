"""Decides which bots start as forks of the fork server, and runs that server."""

import logging
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from arena.hosting.process.spawning import Child, Command, Output
from arena.hosting.process.spec import FILES, PACKAGES, ProcessSpec
from arena.hosting.process.supervisor_client import SupervisorClient, SupervisorProgram
from arena.hosting.toolchains import python

ORDINARY_STARTS = 4
"""The server costs as much as one start, so it is used only after this many."""
_MAX_FAILURES = 3
_SERVER = Path(__file__).with_name("server.py")
_LIBRARIES = sys.stdlib_module_names | {
    *("google", "grpc", "grpc_health", "grpc_reflection", "grpc_tools"),
    *("cython_runtime", "typing_extensions"),
}
"""The modules that the server may have imported, except the SDK, which no bot's file can hide."""

logger = logging.getLogger(__name__)


def can_fork(spec: ProcessSpec) -> bool:
    """Whether nothing about the bot could change how Python starts or what the SDK imports."""
    program, *words = spec.arguments
    if program not in python.NAMES or not spec.address:
        return False
    if not all(name.startswith("ARENA_") for name in spec.variables):
        return False
    folder = Path(os.path.realpath(spec.tree / FILES))
    match words[1:] if words[:1] == ["-P"] else words:
        case ["-m", _, *_]:
            pass
        case [file, *_] if file.endswith(".py") and not file.startswith(("-", "/")):
            script = Path(os.path.realpath(folder / file))
            if not script.is_relative_to(folder):
                return False
            folder = script.parent
        case _:
            return False
    try:
        modules = {name.partition(".")[0] for name in os.listdir(folder)}
        packages = spec.tree / PACKAGES
        return _LIBRARIES.isdisjoint(modules) and not (packages.exists() and os.listdir(packages))
    except OSError:
        return False


class ForkClient:
    """Our end of a fork server, which is started when it is first needed and again if it dies."""

    def __init__(
        self,
        scratch: Path,
        groups: Sequence[Path],
        environment: Mapping[str, str],
        bubblewrap: str | None,
    ) -> None:
        """Every fork can read `environment`. `bubblewrap` is given if bots run in the sandbox."""
        self._cleaned_up = scratch, groups
        self._environment, self._bubblewrap = environment, bubblewrap
        self._server: SupervisorClient | None = None
        self._stack = ExitStack()
        self._requests = self._failures = 0

    async def spawn(self, spec: ProcessSpec, command: Command, output: Output) -> Child | None:
        """Returns None if the bot must be started in the ordinary way. None of it has run then."""
        if not can_fork(spec):
            return None
        command = replace(command, fork_as=[sys.executable, *spec.arguments[1:]])
        self._requests += 1
        if self._requests <= ORDINARY_STARTS or self._failures >= _MAX_FAILURES:
            return None
        try:
            if not self._server:
                arguments = [sys.executable, str(_SERVER)]
                program = SupervisorProgram(arguments, self._environment, self._executable())
                self._server = SupervisorClient(*self._cleaned_up, program)
            child = await self._server.spawn(command, output)
        except OSError as error:
            self._failures += 1
            if self._failures == _MAX_FAILURES:
                logger.info("Python bots will start slowly, because forking fails: %s.", error)
            return None
        self._failures = 0
        return child

    async def close(self) -> None:
        with self._stack:
            if self._server:
                await self._server.close()

    def _executable(self) -> str:
        """Returns the interpreter, for the sandbox as a path on a read-only mount.

        A fork reaches the server's executable through /proc/self/exe, whatever its own mounts are.
        On an ordinary mount, it could change the file's mode or content.
        """
        if not self._bubblewrap:
            return sys.executable
        words = ["--unshare-user", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r _"]
        holder = subprocess.Popen(
            [self._bubblewrap, *words],
            env={},
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        self._stack.enter_context(holder)
        if not (holder.stdout and (pid := holder.stdout.readline().strip())):
            raise OSError("bubblewrap could not make a read-only mount")
        return f"/proc/{pid}/root{os.path.realpath(sys.executable)}"

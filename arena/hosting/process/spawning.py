"""The interface for starting and ending programs, which each operating system implements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from engine.referee.process import Pipes

Output = Callable[[bytes], None]
KILLED = -9
"""The status of a program that was stopped."""


class BadProgram(Exception):
    """The program can't be executed, and that is the bot's fault. The message says why."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    cgroup_procs_files: Sequence[Path] = ()
    """The files through which it joins its cgroup before it runs."""
    cpu: int | None = None
    """The CPU that it is pinned to."""
    stdin_fd: int | None = None
    """A descriptor for its standard input, which is otherwise empty."""
    pipes: bool = False
    """Gives it pipes for input and output. With `stdin_fd`, the first is descriptor 4."""
    fd3_file: Path | None = None
    """A file that it finds open as descriptor 3."""
    guard_devices: bool = False
    """Makes /dev read-only. A bot that root starts owns /dev/null, and could change its mode."""
    fork_as: Sequence[str] = ()
    """For the fork server: the bot's own Python command, without the sandbox's words."""


class Child(Protocol):
    """A started program, with all that it starts."""

    pid: int
    reaper: int | None
    """Our process that is its parent and adopts its orphans, if there is one."""
    pipes: Pipes | None

    async def ended(self) -> int | None:
        """Waits until nothing is left and the output is complete. Call it once.

        Returns the exit status, a signal's number negated, or None if its reaper was killed.
        """

    def stop(self) -> None:
        """Begins to kill it."""


class Spawner(Protocol):
    async def spawn(self, command: Command, output: Output) -> Child:
        """Raises BadProgram, or OSError for a failure on our side."""

    def is_alive(self) -> bool: ...

    async def close(self) -> None: ...

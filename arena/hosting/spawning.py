"""What a host needs of the operating system to start a program and be rid of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

Output = Callable[[bytes], None]
KILLED = -9
"""The status of a program that was stopped."""


class BadProgram(Exception):
    """The program can't be executed, through no fault of ours. The message says why."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    cgroup_procs_files: Sequence[Path] = ()
    """Of the cgroup that it joins before it runs."""
    source: int | None = None
    """A descriptor for its standard input, which is otherwise empty."""
    fd3_file: Path | None = None
    """A file that it finds open as descriptor 3."""
    guard_devices: bool = False
    """Makes /dev read-only for it: root's bot owns /dev/null, and could change its mode."""


class Child(Protocol):
    """A started program, with all that it starts."""

    pid: int
    reaper: int | None
    """The process of ours that it and its orphans descend from, if there is one."""

    async def ended(self) -> int | None:
        """Waits until nothing is left and the output is complete. Call it once.

        Gives the exit status, a signal's number negated, or None if its keeper was killed.
        """

    def stop(self) -> None:
        """Starts to end it."""


class Spawner(Protocol):
    async def spawn(self, command: Command, output: Output) -> Child:
        """Raises BadProgram, or OSError for a failure on our side."""

    def is_alive(self) -> bool: ...

    async def close(self) -> None: ...

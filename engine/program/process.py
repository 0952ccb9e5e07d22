"""The interface to a game's processes that its rules need, and that the host provides."""

from collections.abc import Iterator
from typing import Protocol

from engine.errors import ArenaError


class ProgramFailed(ArenaError):
    """A game's program crashed, hung or broke the protocol."""

    def __init__(self, what: str, *, is_hang: bool = False) -> None:
        """`what` follows the words "The game's program"."""
        super().__init__(what)
        self.what = what
        self.summary = f"The game's program {what}."
        self.is_hang = is_hang
        self.log = ""
        """The end of its standard error."""

    def __str__(self) -> str:
        return f"{self.summary}\n{self.log}".rstrip()


class Process(Protocol):
    """One running copy of the program. It plays one match at a time."""

    has_played: bool
    """Whether it has finished a match."""

    def exchange(self, text: str, seconds: float | None = None) -> Iterator[str]:
        """Writes the text, and yields lines for as long as the caller wants. Raises ProgramFailed.

        One step's limits on time and size cover all of it, unless `seconds` gives the time.
        Lines that are not taken are kept.
        """

    def log_tail(self) -> str:
        """Ends the process, and returns the end of its standard error."""


class Processes(Protocol):
    """Lends out the processes of one version of a game."""

    may_reuse: bool
    """False once the program has shown that it plays only one match."""
    splits_lines: bool | None
    """Whether the program could take one answer for several. None until that has been tried."""

    def take(self, *, new: bool = False) -> Process:
        """A process that waits for `start`. With `new`, it is one that has played no match."""

    def give_back(self, process: Process) -> None:
        """Takes back a process whose match has ended."""

    def discard(self, process: Process) -> None:
        """Begins to end a process, and does not wait. Any thread may call it."""

    def map_path(self, contents: bytes, name: str) -> str:
        """The path at which the processes, and no sandboxed bot, can read this map."""

    def capacity(self) -> int:
        """How many matches should be in progress at once. It is at least 1."""

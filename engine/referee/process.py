"""The interface to a bot's process that the referee needs, and that the host provides."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol


class HostError(RuntimeError):
    """A failure on our side, such as a full disk. It is never charged to a bot."""


@dataclass(frozen=True)
class Exit:
    """Why a process ended."""

    reason: str
    """Words that follow a bot's name: "exited with status 3", "went over 512 MiB of memory"."""
    over_limit: bool = False
    """Whether it was stopped for using too much memory, disk or too many processes."""
    hint: str = field(default="", compare=False)
    """The likely cause and its fix, if it is a common mistake."""

    def describe(self, when: str = "") -> str:
        return self.reason + when + (f" ({self.hint})" if self.hint else "")


class Pipes(Protocol):
    """A program's standard input and output. Nothing fails once the program is gone."""

    def listen(self, receive: Callable[[bytes], None]) -> None:
        """From now on, passes on what the program prints."""

    def block_for_output(self, seconds: float) -> bool:
        """Blocks until some output is passed on, for at most so long. Returns whether any was."""

    def write(self, data: bytes) -> int:
        """Never blocks. Returns how many bytes are now waiting for room in the pipe."""

    def unread(self) -> int:
        """How many of the bytes written the program has not read, as far as the system tells."""

    def close_input(self) -> None:
        """Ends the program's input, after all that has been written."""


class Process(Protocol):
    """A running bot, with all that it has started."""

    pipes: Pipes | None
    """It has them if it was started with no address."""

    async def wait(self) -> Exit:
        """Returns as soon as the bot has ended and its log is complete."""

    async def kill(self) -> None:
        """Ends the bot and all that it started, paused or not. It may be called again."""

    def cpu_time(self, *, thorough: bool = False) -> float:
        """Seconds of CPU used so far. It is read before decisions, so it must take microseconds.

        With `thorough` it may take milliseconds, to find children that are new.
        """

    def is_runnable(self) -> bool:
        """Whether any of its threads is running or waiting for a CPU."""

    def pause(self) -> None:
        """Keeps it off the CPU until `resume`."""

    def resume(self) -> None:
        """It is called before each message, so it must be quick if the bot is not paused."""

    def memory(self) -> int:
        """Bytes in use now, without the libraries and files that it shares with its copies."""

    def peak_memory(self) -> int: ...

    def log_tail(self) -> str:
        """The end of its standard error, and of its standard output unless it has pipes."""


Launch = Callable[[str, str], Awaitable[Process]]
"""Starts a bot, given the referee's address and a token. It may raise HostError.

With an empty address, the bot gets pipes.
"""

"""What every dialect does: it turns the referee's messages into lines, and lines into answers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from typing import ClassVar, TypeVar

from copsarena.v1.referee_pb2 import Answer, Decision, Hello, MatchEnd, MatchStart
from engine.faults import FaultKind

T = TypeVar("T")

Talk = Generator[None, str, T]
"""One exchange with a program. `line = yield` waits for the next line that the program prints."""

DEBUG_TEXT = "print debug text to standard error"


class DialectError(Exception):
    """The program can't go on. The message is words that follow the bot's name."""

    def __init__(
        self, problem: str, line: str | None = None, kind: FaultKind = FaultKind.PROTOCOL
    ) -> None:
        """With `line`, the problem follows the words `printed "LINE",`.

        The line is kept apart because it may hold secrets or control codes, which are removed.
        """
        super().__init__(problem)
        self.line = line
        self.kind = kind


class BadParameter(DialectError):
    """The program refuses one of its parameters, which is the mistake of whoever gave it."""


class Dialect(ABC):
    """Talks with one process, about one match at a time. It does no I/O and reads no clock."""

    games: ClassVar[tuple[str, ...]] = ()
    """The ids of the games that it can express. Empty means all."""
    adds_no_lines: ClassVar[bool] = False
    """Whether it says nothing of its own. Then only a new process can tell a new match."""
    silence: ClassVar[str] = "flush standard output after each answer"
    """The likely fix for a program that has read its input, is asleep, and has not answered."""

    def __init__(self, params: Mapping[str, str], reads: Sequence[str] | None = None) -> None:
        """`params` are the bot's parameters, and `reads` is that key of its bot.toml."""
        self.params, self.reads = params, reads
        self.unsent: list[str] = []
        """The lines for the program, without line breaks. They are sent when a talk waits."""
        self.say = self.unsent.append
        self.remark = ""
        """The last line that was no part of the protocol. It may explain a crash."""

    @classmethod  # noqa: B027
    def check_params(cls, params: Mapping[str, str]) -> None:
        """Raises BadInput for a parameter that is known to be wrong before the program runs."""

    @abstractmethod
    def greet(self) -> Talk[Hello]:
        """The program is ready once this is over and it has read all that was said."""

    @abstractmethod
    def start(self, start: MatchStart) -> Talk[None]:
        """Begins a match. This has the bot's `start_time`, so it must tell it of no move."""

    @abstractmethod
    def decide(self, decision: Decision) -> Talk[Answer]:
        """Asks one decision, on the bot's clock. The caller sets the answer's id."""

    def end(self, end: MatchEnd) -> None:  # noqa: B027
        """Says how the match ended. The program does not answer."""

    def part(self) -> None:  # noqa: B027
        """Says the last words before the program's input is closed."""

    def overhear(self, line: str) -> None:
        """Takes a line that came while no talk was waiting for one."""
        if line.strip():
            raise DialectError(f"when it had not been asked anything ({DEBUG_TEXT})", line)


def at_once(value: T) -> Talk[T]:
    """A talk that waits for no line."""
    yield from ()
    return value

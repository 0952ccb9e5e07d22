"""Messages on standard error, and commands that work as they are printed."""

import logging
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from leaderboards.escape import strip_control


def strip_control_codes(text: str) -> str:
    """Removes the codes that a terminal would act on, and keeps the line breaks."""
    return "\n".join(
        strip_control(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n")
    )


def info(message: str = "") -> None:
    print(strip_control_codes(message), file=sys.stderr, flush=True)


class ConsoleHandler(logging.Handler):
    """Shows the messages of the `arena` logger as they are, on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        info(record.getMessage())


def fail(message: str, status: int) -> NoReturn:
    info(f"error: {message}")
    sys.exit(status)


def format_command(*arguments: object) -> str:
    """A command line that runs this same `arena`, even if it is not on the user's PATH."""
    called, on_path = Path(sys.argv[0]), shutil.which("arena")
    if called.stem != "arena":
        program = [sys.executable, "-m", "arena"]
    elif on_path and os.path.samefile(on_path, called):
        program = ["arena"]
    else:
        program = [sys.argv[0]]
    return shlex.join([*program, *map(str, arguments)])


def pluralize(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"

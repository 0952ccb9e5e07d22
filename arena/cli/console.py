"""Prints results and messages."""

import logging
import sys
from typing import NoReturn

from arena.config.command_line import format_command as format_command
from leaderboards.output.escape import strip_control


def strip_control_codes(text: str) -> str:
    """Removes the codes that a terminal would act on, and keeps the line breaks."""
    return "\n".join(
        strip_control(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n")
    )


def show(text: str) -> None:
    """Prints a result at once, so that it keeps its place among the lines of standard error."""
    print(strip_control_codes(text), flush=True)


def info(message: str = "") -> None:
    print(strip_control_codes(message), file=sys.stderr, flush=True)


class ConsoleHandler(logging.Handler):
    """Shows the messages of our loggers as they are, on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        info(record.getMessage())


def fail(message: str, status: int) -> NoReturn:
    info(f"error: {message}")
    sys.exit(status)

"""Protects a program that does not read whole lines, and so could take one answer for several."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from engine.match import MAX_ACTION_BYTES
from engine.program import protocol
from engine.program.process import Process, Processes, ProgramFailed
from engine.program.protocol import Step

_NUMBER = re.compile(r"(?<!\S)-?[0-9]{1,9}(?!\S)")
"""One that fits an `int`, since a failed read would spoil the next seat's answer too."""
_LEAST_WAIT, _WAIT_FACTOR = 1.0, 10
"""A program that is silent for this long, plus so many times its usual time, waits for a line."""


def in_form_of(text: str, options: Iterable[str]) -> str | None:
    """The text with single spaces, if only its whole numbers differ from those of an option."""
    tidy = _tidy(text)
    form = _NUMBER.sub("0", tidy)
    return tidy if any(form == _NUMBER.sub("0", _tidy(option)) for option in options) else None


def splits_lines(
    processes: Processes, start: str, seats: Mapping[str, int], usual: Sequence[str], end: str
) -> bool:
    """Whether the program takes the first answers of a match even if they are all on one line.

    That is so if it reads word by word, or into a buffer that an answer can fill. `usual` and `end`
    are `options` and `answer_end` of its game.toml.
    """
    lines: list[str] = []
    steps: list[Step] = []
    try:
        with _started(processes, start, seats) as (process, step):
            began = time.monotonic()
            while step.asked and len(lines) < 2:
                own = _first_options(step, usual, end)
                step = protocol.read_step(process.exchange("\n".join([*own, ""])), seats)
                lines, steps = lines + own, [*steps, step]
            wait = _LEAST_WAIT + _WAIT_FACTOR * (time.monotonic() - began)
        if len(lines) < 2:  # The match has only one answer, so there is none to take over.
            return False
        with _started(processes, start, seats) as (process, _):
            said = process.exchange((" " * MAX_ACTION_BYTES).join(lines) + "\n", wait)
            again = [protocol.read_step(said, seats) for _ in steps]
    except ProgramFailed:
        return False
    # A program that reads the line whole may end the match at once, for a bad answer.
    return again == steps or bool(again[-1].asked)


@contextmanager
def _started(
    processes: Processes, start: str, seats: Mapping[str, int]
) -> Iterator[tuple[Process, Step]]:
    process = processes.take(new=True)
    try:
        yield process, protocol.read_step(process.exchange(start), seats)
    finally:
        processes.discard(process)


def _first_options(step: Step, usual: Sequence[str], end: str) -> list[str]:
    answers = {seat: step.options_of(seat, usual or ["0"], end)[0] for seat in step.asked}
    return protocol.answer_lines(step.asked, answers).removesuffix("\n").split("\n")


def _tidy(text: str) -> str:
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))

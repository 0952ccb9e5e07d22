"""Finds the move in a model's reply."""

import re
from collections import Counter

from bots import Turn

_THINKING = re.compile(r"(?s)\A.*</think>|<think>.*")
"""A reply may lack either tag: the first if the prompt had it, and the second if it was cut off."""
_ANSWER_LINE = re.compile(r"(?im)^[ \t*_#>`]*ANSWER[ *_`]*:(.*)$")
_NUMBERS = re.compile(r"[0-9]{1,9}([\s,]+[0-9]{1,9})*")


class InvalidAnswer(Exception):
    """Its message is written for the model, which is asked again."""


def parse(reply: str, turn: Turn) -> tuple[str, list[int]]:
    """Returns the reason and the choices. Only the last ANSWER line counts."""
    reply = _THINKING.sub("", reply)
    *_, last = None, *_ANSWER_LINE.finditer(reply)
    if last is None:
        raise InvalidAnswer('Your reply has no line that begins with "ANSWER:".')
    numbers = last[1].strip(" \t\r*_`[]").rstrip(".*_`]")
    if not _NUMBERS.fullmatch(numbers):
        raise InvalidAnswer('Write nothing but numbers after "ANSWER:".')
    choices = [int(number) for number in re.findall("[0-9]+", numbers)]
    if len(choices) != turn.picks:
        raise InvalidAnswer(f"Choose exactly {turn.picks} of the options, not {len(choices)}.")
    if not Counter(choices) <= Counter(dict(enumerate(turn.limits))):
        raise InvalidAnswer("You chose a number that is not listed, or chose one too often.")
    return reply[: last.start()].strip(), choices

"""The values that a search may give to each parameter."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np

from engine.errors import BadInput

MAX_RANGES = 20
MAX_CHOICES = 20
_STEPS = 200
_LARGEST = 1e15
_WIDE = 1000
"""If HIGH is this many times LOW, the steps are equal ratios."""
_NUMBER = r"\s*([+-]?(?:\d+|\d*\.\d+)(?:[eE][+-]?\d{1,2})?)\s*"
_FORMS = "Write it as depth=1..8, as weight=0.0..2.5 or as style=bold,safe."

Value = int | float | str
Point = tuple[int, ...]
"""A candidate: for each range, the index of one of its values."""


class Kind(StrEnum):
    WHOLE = "whole numbers"
    FRACTION = "fractions"
    CHOICE = "choices"


@dataclass(frozen=True)
class Range:
    key: str
    kind: Kind
    values: tuple[Value, ...]

    def __str__(self) -> str:
        if self.kind is Kind.CHOICE:
            return ",".join(map(as_text, self.values))
        return f"{as_text(self.values[0])}..{as_text(self.values[-1])}"


def as_text(value: Value) -> str:
    """A fraction gets no exponent, so that any bot can read it."""
    return np.format_float_positional(value, trim="0") if isinstance(value, float) else str(value)


def values_at(ranges: Sequence[Range], point: Point) -> dict[str, Value]:
    return {each.key: each.values[index] for each, index in zip(ranges, point, strict=True)}


def parse_ranges(texts: Sequence[str]) -> list[Range]:
    if not 1 <= len(texts) <= MAX_RANGES:
        raise BadInput(f"Name 1 to {MAX_RANGES} parameters, each with --range. {_FORMS}")
    ranges: dict[str, Range] = {}
    for text in texts:
        try:
            parsed = _parse(text)
        except ValueError as error:
            raise BadInput(f'--range "{text[:80]}": {error} {_FORMS}') from None
        if ranges.setdefault(parsed.key.lower(), parsed) is not parsed:
            raise BadInput(f'There are two ranges for "{parsed.key}". Remove one.')
    return list(ranges.values())


def _parse(text: str) -> Range:
    key, _, values = (part.strip() for part in text.partition("="))
    if not key or not values:
        raise ValueError("It needs a name and values.")
    if ends := re.fullmatch(rf"{_NUMBER}\.\.(?!\.){_NUMBER}", values, re.ASCII):
        return _numbers(key, *ends.groups())
    choices = tuple(dict.fromkeys(choice.strip() for choice in values.split(",")))
    if any(".." in choice and "/" not in choice for choice in choices):
        raise ValueError("LOW and HIGH must be numbers, with two dots between them.")
    if "" in choices or not 2 <= len(choices) <= MAX_CHOICES:
        raise ValueError(f"It needs LOW..HIGH, or 2 to {MAX_CHOICES} choices that are not empty.")
    return Range(key, Kind.CHOICE, choices)


def _numbers(key: str, first: str, last: str) -> Range:
    low, high = float(first), float(last)
    if not -_LARGEST <= low < high <= _LARGEST:
        raise ValueError(f"LOW must be less than HIGH, and both within ±{_LARGEST:.0e}.")
    spaced = np.geomspace if 0 < low * _WIDE <= high else np.linspace
    steps: list[float] = spaced(low, high, _STEPS + 1).tolist()
    if (first + last).replace("-", "").replace("+", "").isdigit():
        return Range(key, Kind.WHOLE, tuple(sorted(set(map(round, steps)))))
    # Each value has only the digits that tell it from the one before.
    inner = (
        round(value, -math.floor(math.log10(value - before) + 1e-9)) + 0.0
        for before, value in pairwise(steps[:-1])
        if value > before
    )
    return Range(key, Kind.FRACTION, tuple(sorted({low, *inner, high})))

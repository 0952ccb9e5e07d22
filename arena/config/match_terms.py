"""Clocks, adjudication, openings and maps, as people write them."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator

from arena.config.units import DAY, parse_duration
from arena.starts.load import check_openings
from engine.referee.clock import ClockControl, TimeControl
from engine.scoresheet import Adjudication

_MAX_NUMBER = 1_000_000


def parse_clock(value: object) -> tuple[float, float]:
    """Returns the seconds of the bank and of the increment in "10+0.1", "5m+3s" or "60"."""
    bank, plus, increment = str(value).partition("+")
    try:
        seconds = parse_duration(bank), parse_duration(increment) if plus else 0.0
    except ValueError:
        raise ValueError(
            f'"{value}" is not a valid clock. Write the seconds for a match and those added for '
            'each move, like "10+0.1"'
        ) from None
    if not 0.01 <= seconds[0] <= DAY or seconds[1] > DAY:
        raise ValueError("A clock starts with 0.01 s to a day, and adds at most a day for a move")
    return seconds


def clock_control(text: str, start_time: float = TimeControl.start_time) -> ClockControl:
    bank, increment = parse_clock(text)
    return ClockControl(time_bank=bank, start_time=start_time, increment=increment)


def parse_adjudication(value: object) -> Adjudication:
    """Reads text such as "win=600,draw=10"."""
    numbers = {}
    for setting in str(value).lower().split(","):
        key, _, number = map(str.strip, setting.partition("="))
        is_number = number.isdecimal() and len(number) < 9 and int(number) <= _MAX_NUMBER
        if key not in vars(Adjudication()) or key in numbers or not is_number:
            raise ValueError(
                f'"{setting}" is not valid. Give win, draw, moves or after a whole number, like '
                '"win=600,draw=10"'
            )
        numbers[key] = int(number)
    if not numbers.keys() & {"win", "draw"}:
        raise ValueError('Give a score for a win or for a draw, like "win=600,draw=10"')
    if 0 in (numbers.get("win"), numbers.get("moves")) or numbers.get("moves", 1) > 100:
        raise ValueError("win must be at least 1, and moves from 1 to 100")
    return Adjudication(**numbers)


def _clock_text(value: object) -> str:
    return "+".join(f"{seconds:.3f}".rstrip("0").rstrip(".") for seconds in parse_clock(value))


def path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_patterns(value: Any) -> Any:
    patterns = [value] if isinstance(value, str | os.PathLike) else value
    return [*map(path_as_text, patterns)] if isinstance(patterns, list | tuple) else patterns


# Each is kept in one spelling, so that a folder can compare it with the one that it stores.
ClockText = Annotated[str, BeforeValidator(_clock_text)]
AdjudicationText = Annotated[str, BeforeValidator(lambda text: str(parse_adjudication(text)))]
Openings = Annotated[str, BeforeValidator(lambda text: check_openings(str(text)))]
MapPatterns = Annotated[tuple[str, ...], BeforeValidator(_as_patterns)]

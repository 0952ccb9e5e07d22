"""Sizes, durations and times, as people write them."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

DAY = 86400
_BYTES = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_MAX_SIZE = 100_000 << 40
"""Sizes are stored in KiB, and `_NUMBER` must be able to read them back."""
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": DAY}
_NUMBER = r"(\d{1,15}(?:\.\d*)?|\.\d+)"


def parse_size(value: object) -> int:
    """Returns the bytes in "512M", "2 GB" or "2GiB". Every unit is a power of 1024."""
    found = re.fullmatch(rf"{_NUMBER} *([kmgt])(?:i?b)?", str(value).strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f'"{value}" is not a valid size. Write it with a unit, like "512M"')
    size = int(float(found[1]) * _BYTES[found[2]])
    if not 1 <= size <= _MAX_SIZE:
        raise ValueError(f'"{value}" is out of range. A size is from 1 byte to 100000T')
    return size


def parse_duration(value: object) -> float:
    """Returns the seconds in a plain number, or in "500ms", "90s" or "1h30m"."""
    text = str(value).replace(" ", "").lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    part = rf"{_NUMBER}(ms|s|m|h|d)"
    if not re.fullmatch(f"(?:{part})+", text):
        raise ValueError(f'"{value}" is not a valid duration. Write it like "30s" or "1h30m"')
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text))


def format_size(size: float) -> str:
    for unit, scale in reversed(_BYTES.items()):
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit.upper()}iB"
    return f"{size:.0f} bytes"


def format_moment(moment: datetime | float, zone: tzinfo | None = None) -> str:
    """Writes a time with its offset. Seconds since 1970 are shown in `zone`, or in local time."""
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC).astimezone(zone)
    return moment.isoformat(" ", "seconds")


def format_duration(seconds: float) -> str:
    units = ("years", 365.25 * DAY), ("days", DAY), ("h", 3600), ("min", 60), ("s", 0.5)
    for unit, scale in units:
        if seconds >= 2 * scale:
            return f"{seconds / max(scale, 1):,.1f} {unit}"
    return f"{seconds * 1000:.3g} ms"


_IN_JSON = PlainSerializer(lambda size: f"{size / 1024:.10f}K", when_used="json")

Size = Annotated[int, BeforeValidator(parse_size), _IN_JSON]
Duration = Annotated[float, BeforeValidator(parse_duration)]

"""Deadlines in a time zone, and the calendar days and hours that are given past them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from arena.config.units import DAY, format_duration, parse_duration

_MAX_DAYS = 366


@dataclass(frozen=True)
class ExtraTime:
    """Time past a deadline. A day ends at the same time on the clock, and hours are exact."""

    seconds: float = 0.0
    days: int = 0

    @classmethod
    def parse(cls, value: object) -> Self:
        if isinstance(value, cls):
            return value
        text = str(value).replace(" ", "").lower()
        seconds = parse_duration(value)
        if seconds and not text[-1].isalpha():
            raise ValueError(f'"{value}" has no unit. Write it like "90m", "36h" or "2d"')
        if seconds > _MAX_DAYS * DAY:
            raise ValueError(f"It can be at most {_MAX_DAYS} days. For more, move the deadline")
        days = int(sum(map(float, re.findall(r"([\d.]+)d", text))))
        return cls(seconds - days * DAY, days)

    @property
    def usual_seconds(self) -> float:
        """Its length if the clocks do not change meanwhile."""
        return self.days * DAY + self.seconds

    def __bool__(self) -> bool:
        return self.usual_seconds > 0

    def __str__(self) -> str:
        return format_duration(self.usual_seconds)


def zone_name(text: str) -> str:
    """Returns the name of a time zone as the tz database spells it."""
    known = {name.casefold(): name for name in available_timezones() - {"localtime"}}
    if (name := known.get(text.strip().casefold())) is None:
        raise ValueError(f'There is no time zone "{text}". Name one like "Europe/Berlin"')
    return name


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """A local time that a change of the clocks skips or repeats gets its later meaning."""
    if moment.tzinfo is None:
        meanings = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
        moment = max(meanings, key=datetime.timestamp)
    return moment.astimezone(UTC).astimezone(zone)


def after(deadline: datetime, *times: ExtraTime) -> datetime:
    """Adds the times in turn.

    An offset does not say where the class is. So a deadline that has only an offset gets the latest
    result of all the places that have it, and no change of the clocks costs anyone an hour.
    """
    return _after(deadline, deadline.tzinfo, times)


@lru_cache(4096)
def _after(deadline: datetime, zone: tzinfo, times: tuple[ExtraTime, ...]) -> datetime:
    zones = [zone]
    if not isinstance(zone, ZoneInfo) and any(time.days for time in times):
        offset = deadline.utcoffset()
        zones += [each for each in _places() if deadline.astimezone(each).utcoffset() == offset]
    return max(_add(deadline, each, times) for each in zones).astimezone(zone)


def _add(moment: datetime, zone: tzinfo, times: tuple[ExtraTime, ...]) -> datetime:
    for time in times:
        if time.days:
            on_the_clock = moment.astimezone(zone).replace(tzinfo=None)
            moment = in_zone(on_the_clock + timedelta(days=time.days), zone)
        moment = moment.astimezone(UTC) + timedelta(seconds=time.seconds)
    return moment


@cache
def _places() -> list[ZoneInfo]:
    """Research stations move their clocks by several hours, and hold no classes."""
    return [ZoneInfo(name) for name in available_timezones() if not name.startswith("Antarctica")]

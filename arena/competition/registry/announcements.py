"""What the organiser has announced to all the teams."""

import time
from typing import NamedTuple

from arena.competition.registry.registry import Registry


class Announcement(NamedTuple):
    number: int
    at: float
    text: str


def add(registry: Registry, text: str) -> int:
    """Returns the number of the new announcement."""
    with registry.transaction() as sql:
        query = "INSERT INTO announcements (at, text) VALUES (?, ?)"
        return sql.execute(query, [time.time(), text]).lastrowid or 0


def remove(registry: Registry, number: int) -> None:
    with registry.transaction() as sql:
        sql.execute("DELETE FROM announcements WHERE number = ?", [number])


def newest_first(registry: Registry) -> list[Announcement]:
    rows = registry.select("SELECT number, at, text FROM announcements ORDER BY number DESC")
    return list(map(Announcement._make, rows))

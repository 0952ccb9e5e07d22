"""The log of what the organiser did, and when. Only the organiser sees it."""

import time
from dataclasses import dataclass

import psutil

from arena.competition.registry import Registry


@dataclass(frozen=True)
class LogEntry:
    at: float
    user: str
    """The account of the operating system that ran the command."""
    action: str


def record(registry: Registry, action: str) -> None:
    """Adds a sentence to the log. Inside a `Registry.transaction` it is stored with the change."""
    # A path in the sentence may hold bytes that are not text, which SQLite refuses.
    row = time.time(), psutil.Process().username(), action.encode(errors="replace").decode()
    with registry.transaction() as sql:
        sql.execute("INSERT INTO log (at, user, action) VALUES (?, ?, ?)", row)


def entries(registry: Registry) -> list[LogEntry]:
    """Returns the whole log, oldest first."""
    rows = registry.select("SELECT at, user, action FROM log ORDER BY rowid")
    return [LogEntry(*row) for row in rows]


def length(registry: Registry) -> int:
    return int(registry.select("SELECT coalesce(max(rowid), 0) FROM log")[0][0])

"""The log of what the organiser did, and when. Only the organiser sees it."""

import time
from dataclasses import dataclass

import psutil

from arena.competition.registry.registry import Registry


@dataclass(frozen=True)
class LogEntry:
    at: float
    user: str
    """The account of the operating system that ran the command, or a member of the staff."""
    action: str


def record(registry: Registry, action: str, user: str | None = None) -> None:
    """Adds a sentence to the log. Inside a `Registry.transaction` it is stored with the change."""
    user = user or psutil.Process().username()
    # A path in the sentence may hold bytes that are not text, which SQLite refuses.
    row = time.time(), user, action.encode(errors="replace").decode()
    with registry.transaction() as sql:
        sql.execute("INSERT INTO log (at, user, action) VALUES (?, ?, ?)", row)


def entries(registry: Registry) -> list[LogEntry]:
    """Returns the whole log, oldest first."""
    rows = registry.select("SELECT at, user, action FROM log ORDER BY rowid")
    return [LogEntry(*row) for row in rows]


def length(registry: Registry) -> int:
    return int(registry.select("SELECT coalesce(max(rowid), 0) FROM log")[0][0])

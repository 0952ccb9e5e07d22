"""The rounds that the service has seen: their names, their terms, and which have begun."""

from collections.abc import Sequence

from arena.competition.registry.records import RecordedRound
from arena.competition.registry.registry import Registry


def recorded_rounds(registry: Registry) -> dict[int, RecordedRound]:
    rows = registry.select("SELECT number, name, terms, has_begun FROM rounds ORDER BY number")
    return {number: RecordedRound(*rest) for number, *rest in rows}


def record_terms(registry: Registry, number: int, name: str, terms: str) -> None:
    with registry.transaction() as sql:
        sql.execute(
            "INSERT INTO rounds (number, name, terms) VALUES (?, ?, ?)"
            " ON CONFLICT (number) DO UPDATE SET terms = excluded.terms",
            [number, name, terms],
        )


def record_progress(registry: Registry, names: Sequence[str], current: int) -> None:
    """Records the names of all the rounds, and that those up to the current one have begun."""
    with registry.transaction() as sql:
        sql.execute("DELETE FROM rounds WHERE number > ?", [len(names)])
        sql.executemany(
            "UPDATE rounds SET name = ?, has_begun = max(has_begun, ?) WHERE number = ?",
            [(name, number <= current, number) for number, name in enumerate(names, 1)],
        )

"""The students of each team, the members of closed rounds, and the adjustments to grades."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict

from arena.competition.registry.records import Adjustment, Student
from arena.competition.registry.registry import Registry


def roster(registry: Registry) -> list[Student]:
    """Returns the students in the roster's order, and then those who have left it."""
    query = "SELECT team, details, id, has_left FROM students ORDER BY has_left, rowid"
    return [
        Student(team, json.loads(details), id, bool(has_left))
        for team, details, id, has_left in registry.select(query)
    ]


def replace_roster(registry: Registry, students: Iterable[Student], closed: Iterable[int]) -> None:
    """The closed rounds and the adjustments so far keep the students that they have now."""
    with registry.transaction() as sql:
        for round in set(closed) - members(registry).keys():
            query = "INSERT INTO members SELECT ?, id, team FROM students WHERE NOT has_left"
            sql.execute(query, [round])
        before = roster(registry)
        for row, adjustment in _adjustments(registry).items():
            if ids := [student.id for student in before if adjustment.applies_to(student)]:
                query = "UPDATE adjustments SET students = ? WHERE rowid = ?"
                sql.execute(query, [json.dumps(ids), row])
        sql.execute("DELETE FROM students")
        rows = [(each.team, json.dumps(each.details), each.id, each.has_left) for each in students]
        query = "INSERT INTO students (team, details, id, has_left) VALUES (?, ?, ?, ?)"
        sql.executemany(query, rows)


def members(registry: Registry) -> dict[int, dict[int, str]]:
    """Returns each student's team, for the rounds that closed under an earlier roster."""
    found = defaultdict[int, dict[int, str]](dict)
    for round, student, team in registry.select("SELECT round, student, team FROM members"):
        found[round][student] = team
    return dict(found)


def adjust(registry: Registry, adjustment: Adjustment) -> None:
    with registry.transaction() as sql:
        sql.execute(
            "INSERT INTO adjustments (team, student, points, reason, team_sees_reason)"
            " VALUES (:team, :student, :points, :reason, :team_sees_reason)",
            asdict(adjustment),
        )


def adjustments(registry: Registry) -> list[Adjustment]:
    return list(_adjustments(registry).values())


def _adjustments(registry: Registry) -> dict[int, Adjustment]:
    rows = registry.select(
        "SELECT rowid, team, student, points, reason, students, team_sees_reason"
        " FROM adjustments ORDER BY rowid"
    )
    return {
        row: Adjustment(
            team, student, points, reason, frozenset(json.loads(ids)) if ids else None, bool(sees)
        )
        for row, team, student, points, reason, ids, sees in rows
    }

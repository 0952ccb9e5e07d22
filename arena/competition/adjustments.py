"""Points that the organiser adds to a grade or takes from it. They change no standings."""

import math
from dataclasses import astuple, dataclass

from arena.competition.registry import Registry
from arena.competition.roster import Student, students
from engine.errors import BadInput

_MAX_POINTS = 1_000_000


@dataclass(frozen=True)
class Adjustment:
    team: str
    student: str | None
    """A cell of one student's row in the roster, or None for the whole team."""
    points: float
    reason: str

    def applies_to(self, student: Student) -> bool:
        """A student's own adjustment follows the student to another team."""
        return student.is_called(self.student) if self.student else student.team == self.team


def adjust(registry: Registry, adjustment: Adjustment) -> None:
    if not math.isfinite(adjustment.points) or abs(adjustment.points) > _MAX_POINTS:
        raise BadInput(f"Give --points from -{_MAX_POINTS:,} to {_MAX_POINTS:,}.")
    with registry.transaction() as sql:
        team = registry.team(adjustment.team).name
        if (text := adjustment.student) is not None:
            found = [student for student in students(registry) if text and student.is_called(text)]
            if len(found) != 1:
                raise BadInput(
                    f'{len(found) or "No"} rows of the roster have the cell "{text}". '
                    "Give one that only this student has, such as an id or an e-mail address."
                )
            if found[0].team != team:
                raise BadInput(f'"{text}" is in the team {found[0].team}, not {team}.')
        query = "INSERT INTO adjustments (team, student, points, reason) VALUES (?, ?, ?, ?)"
        sql.execute(query, astuple(adjustment))


def adjustments(registry: Registry) -> list[Adjustment]:
    rows = registry.select("SELECT team, student, points, reason FROM adjustments ORDER BY rowid")
    return [Adjustment(*row) for row in rows]

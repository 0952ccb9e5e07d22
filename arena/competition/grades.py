"""Works out each student's grade: the points of the finals, less late penalties, plus adjustments.

Penalties and adjustments are private, so they change no standings.
"""

import csv
import io
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from arena.competition.adjustments import Adjustment, adjustments
from arena.competition.auth import format_moment
from arena.competition.entries import entries
from arena.competition.lateness import Lateness, lateness
from arena.competition.registry import Registry, Team
from arena.competition.roster import Student, detail_headings, distinct, students
from arena.competition.rounds import Round
from arena.competition.scoreboard import Scoreboard
from arena.competition.standings import Standing, Standings
from leaderboards.escape import csv_cell

Cell = str | float | None

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoundGrade:
    standing: Standing | None
    """It is None until the round's final has been played, and so are the points."""
    points: float | None
    """As in the overall standings, before any penalty."""
    lateness: Lateness | None
    """It is None for a team that has no entry."""

    @property
    def grade(self) -> float | None:
        penalty = self.lateness.penalty if self.lateness else 0
        return self.points and self.points * (1 - penalty / 100)


class Gradebook:
    def __init__(self, registry: Registry, scoreboard: Scoreboard) -> None:
        self._registry = registry
        self._teams = {team.name: team for team in registry.teams()}
        self._finals = [(round, scoreboard.final(round)) for round in scoreboard.rounds]
        self._grades = {
            round.number: dict(self._round_grades(round, final)) for round, final in self._finals
        }
        overall = scoreboard.overall()
        self._has_final = overall is not None
        self.doubt = overall.doubt if overall else "No final has been played."
        """Why the grades may still change, or None if they are final."""

        roster = students(registry)
        listed = {student.team for student in roster}
        self._students = [
            *roster,
            *(Student(team, {}) for team in self._teams if team not in listed),
        ]
        self._adjustments = adjustments(registry)
        _warn_of_lost_students(self._adjustments, self._students)

    def as_csv(self) -> str:
        """The roster's columns come first. One that has the heading of ours gets a number."""
        theirs = detail_headings(self._students)
        rows = [list(self._cells(student)) for student in self._students]
        ours = distinct(heading for heading, _ in rows[0]) if rows else ["team", "total"]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_format, [*distinct([*ours, *theirs])[len(ours) :], *ours]))
        for student, row in zip(self._students, rows, strict=True):
            details = map(student.details.get, theirs)
            writer.writerow(map(_format, [*details, *(cell for _, cell in row)]))
        return text.getvalue()

    def _round_grades(
        self, round: Round, final: Standings | None
    ) -> Iterator[tuple[str, RoundGrade]]:
        rows = {row.team: row for row in final.rows} if final else {}
        entered = entries(self._registry, round)
        for name, team in self._teams.items():
            row, points = rows.get(name), None
            if final and row:
                points = final.out_of_100(row.points) if round.name else row.points
            entry = (row.submission if row else None) or entered.get(name)
            late = lateness(self._registry, round, team, entry) if entry else None
            yield name, RoundGrade(row, points, late)

    def _cells(self, student: Student) -> Iterator[tuple[str, Cell]]:
        team, total = self._teams[student.team], 0.0
        yield "team", team.name
        for round, final in self._finals:
            grade = self._grades[round.number][team.name]
            total += round.weight * (grade.grade or 0)
            for heading, cell in _round_cells(round, final, grade):
                yield f"{round.name} {heading}".lstrip(), cell
        own = [each for each in self._adjustments if each.applies_to(student)]
        adjusted = math.fsum(each.points for each in own)
        yield "adjustment", adjusted
        yield "adjustment reason", "; ".join(f"{each.reason} ({each.points:+g})" for each in own)
        yield "total", total + adjusted if self._has_final else None
        yield "note", "; ".join(self._notes(team))
        yield "provisional", str(self.doubt is not None).lower()

    def _notes(self, team: Team) -> Iterator[str]:
        if team.disqualified is not None:
            yield f"disqualified: {team.disqualified}"
            return
        for round, _ in self._finals:
            if (row := self._grades[round.number][team.name].standing) and row.note:
                yield f"{round.name}: {row.note}" if round.name else row.note


def _round_cells(
    round: Round, final: Standings | None, grade: RoundGrade
) -> Iterator[tuple[str, Cell]]:
    yield "points", grade.points
    results = grade.standing.baselines if grade.standing else {}
    for baseline in final.baselines if final else ():
        yield f"beats {baseline}", results.get(baseline)
    late, zone = grade.lateness, round.deadline.tzinfo if round.deadline else UTC
    yield "submitted", format_moment(datetime.fromtimestamp(late.received, zone)) if late else None
    yield "late", late.state if late else None
    yield "penalty %", late.penalty if late else None
    yield "grade", grade.grade


def _format(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:z.2f}".rstrip("0").removesuffix(".")
    return csv_cell(cell or "")


def _warn_of_lost_students(made: Sequence[Adjustment], roster: Sequence[Student]) -> None:
    """A new roster may have dropped or changed the cell by which a student was named."""
    for adjustment in made:
        if adjustment.student and (rows := sum(map(adjustment.applies_to, roster))) != 1:
            logger.warning(
                'The adjustment of %+g for "%s" applies to %d rows of the roster, not to one.',
                *(adjustment.points, adjustment.student, rows),
            )

"""Gathers every student's grades, for the organiser's tables and for a team's own page."""

import csv
import io
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC
from typing import NamedTuple

from arena.competition.finals.scoreboard import Scoreboard
from arena.competition.registry import students
from arena.competition.registry.records import Adjustment, Student
from arena.competition.rules import grades
from arena.competition.rules.grades import GradedRound, RoundGrade
from arena.competition.rules.lateness import lateness
from arena.competition.rules.platforms import Cell, Platform
from arena.competition.rules.roster import detail_headings, distinct
from arena.competition.rules.rounds import Round
from arena.config.units import format_moment
from engine.errors import BadInput
from leaderboards.files.table import listed
from leaderboards.output.escape import csv_cell

logger = logging.getLogger(__name__)


class Gradebook:
    def __init__(self, scoreboard: Scoreboard, only: Round | None = None) -> None:
        """With `only`, it has one of several rounds, and so no adjustments and no total."""
        self._scoreboard, self._ledger = scoreboard, scoreboard.ledger
        self._only = only if self._ledger.has_named_rounds else None
        registry, teams = self._ledger.registry, self._ledger.teams
        members = students.members(registry)
        self._rounds = [
            _graded(scoreboard, round, teams, members.get(round.number))
            for round in ([only] if only else self._ledger.rounds)
        ]
        self._adjustments = [] if self._only else students.adjustments(registry)
        self._has_final = any(scoreboard.final(each.round) for each in self._rounds)
        self.doubt = self._find_doubt()
        """Why the grades may still change, or None if they are final."""
        roster = list(filter(self._is_graded, students.roster(registry)))
        named = {each.team_of(student) for each in self._rounds for student in roster}
        named |= {student.team for student in roster if not student.has_left}
        self._students = [*roster, *(Student(t, {}) for t in self._ledger.teams if t not in named)]

    def table(self) -> list[list[Cell]]:
        """The roster's columns come first. One that has the heading of ours gets a number."""
        theirs = detail_headings(self._students)
        rows = [list(self._cells(student)) for student in self._students]
        ours = distinct(heading for heading, _ in rows[0]) if rows else ["team", "total"]
        return [
            [*distinct([*ours, *theirs])[len(ours) :], *ours],
            *(
                [*map(student.details.get, theirs), *(cell for _, cell in row)]
                for student, row in zip(self._students, rows, strict=True)
            ),
        ]

    def table_for(self, platform: Platform) -> list[list[Cell]]:
        """It logs who is left out, since the platform would not find them."""
        known = list(filter(platform.knows, self._students))
        if not known:
            raise BadInput(
                f'{platform.name} could not find any student. Give the roster a column "id" or '
                '"email", and read it again with: arena team add --csv FILE --update'
            )
        if others := [
            str(each) or each.team for each in self._students if not platform.knows(each)
        ]:
            logger.info("Left out, as they have no id on the roster now: %s.", listed(others))
        title, final = self._ledger.rounds[0].config.title, self._scoreboard.final
        if self._only:
            item, out_of = f"{title}: {self._only}", grades.out_of(self._only, final(self._only))
            found = [(each, self._rounds[0].grade_of(each).grade) for each in known]
        else:
            item, out_of = title, _total_out_of(self._scoreboard)
            found = [(each, self._total(each)) for each in known]
        return platform.table(item, out_of, found)

    def _find_doubt(self) -> str | None:
        for round in (each.round for each in self._rounds):
            final = self._scoreboard.final(round)
            if final and (unplayed := grades.unplayed_baselines(round, final)):
                return (
                    f"{listed(unplayed)} did not play in the final of {round}, so no team has "
                    "beaten it. Take it out of [grade] there, or run: arena final --fresh"
                )
        if not self._has_final:
            return "No final has been played."
        return (
            self._scoreboard.doubt(self._only) if self._only else self._scoreboard.overall_doubt()
        )

    def _total(self, student: Student) -> float | None:
        return grades.total(student, self._rounds, self._adjustments) if self._has_final else None

    def _is_graded(self, student: Student) -> bool:
        """A student who has left the roster keeps the grades that were earned before."""
        has_points = any(each.grade_of(student).points is not None for each in self._rounds)
        is_adjusted = any(each.applies_to(student) for each in self._adjustments)
        return not student.has_left or has_points or is_adjusted

    def _cells(self, student: Student) -> Iterator[tuple[str, Cell]]:
        yield "team", student.team
        for graded in self._rounds:
            for heading, cell in _round_cells(graded, graded.grade_of(student)):
                yield f"{graded.round.name} {heading}".lstrip(), cell
        if not self._only:
            own = [each for each in self._adjustments if each.applies_to(student)]
            yield "adjustment", grades.adjustment(student, own)
            yield "adjustment reason", "; ".join(f"{e.reason} ({e.points:+g})" for e in own)
            yield "total", self._total(student)
        yield "note", "; ".join(dict.fromkeys(self._notes(student)))
        yield "provisional", str(self.doubt is not None).lower()

    def _notes(self, student: Student) -> Iterator[str]:
        if student.has_left:
            yield "not on the roster now"
        for graded in self._rounds:
            team, placing = graded.team_of(student), graded.grade_of(student).placing
            prefix = f"{graded.round.name}: " if graded.round.name else ""
            if team != student.team and graded.members is not None:
                yield f"{prefix}in {team or 'no team'}"
            if team and (reason := self._ledger.teams[team].disqualified) is not None:
                yield f"disqualified: {reason}"
            elif placing and placing.note:
                yield f"{prefix}{placing.note}"


class TeamGrade(NamedTuple):
    """What a team may know of its grade. It has nothing that is about only one of its students."""

    rounds: Sequence[tuple[Round, RoundGrade, float]]
    """Each round that has had its final, with the team's grade and the highest possible one."""
    adjustments: Sequence[Adjustment]
    total: float
    out_of: float


def team_grade(scoreboard: Scoreboard, team: str) -> TeamGrade | None:
    """Returns None until there is a grade, and where it would only repeat the standings."""
    ledger, whole_team = scoreboard.ledger, Student(team, {})
    made = students.adjustments(ledger.registry)
    own = [each for each in made if each.team == team and each.student is None]
    rules = [round.config for round in ledger.rounds]
    is_graded = any(each.grade.is_given or each.late.penalty for each in rules)
    played = [round for round, _ in scoreboard.finals()]
    if team not in ledger.teams or not (own or (is_graded and played)):
        return None
    graded = [_graded(scoreboard, round, [team]) for round in played]
    rounds = [
        (each.round, each.teams[team], grades.out_of(each.round, scoreboard.final(each.round)))
        for each in graded
    ]
    total = grades.total(whole_team, graded, ()) + sum(each.points for each in own)
    return TeamGrade(rounds, own, total, _total_out_of(scoreboard))


def as_csv(table: Iterable[Iterable[Cell]], *, for_excel: bool = False) -> str:
    """Excel takes a file for UTF-8 only if it begins with a byte order mark."""
    text = io.StringIO()
    text.write("\ufeff" if for_excel else "")
    writer = csv.writer(text, lineterminator="\r\n" if for_excel else "\n")
    writer.writerows(map(_format, row) for row in table)
    return text.getvalue()


def _total_out_of(scoreboard: Scoreboard) -> float:
    rounds = scoreboard.ledger.rounds
    return sum(round.weight * grades.out_of(round, scoreboard.final(round)) for round in rounds)


def _graded(
    scoreboard: Scoreboard,
    round: Round,
    teams: Iterable[str],
    members: Mapping[int, str] | None = None,
) -> GradedRound:
    ledger, final, found = scoreboard.ledger, scoreboard.final(round), {}
    placings = {each.team: each for each in final.placings} if final else {}
    counting, receipts = ledger.counting(round), ledger.receipts(round)
    for team in teams:
        entry = counting[team].entries[team] if team in counting else receipts.get(team)
        late = (
            lateness(round, ledger.teams[team], ledger.sent(team), entry.number) if entry else None
        )
        found[team] = (
            grades.round_grade(round, final, placings[team], late)
            if final
            else RoundGrade(lateness=late)
        )
    return GradedRound(round, found, members, final.baselines if final else ())


def _round_cells(graded: GradedRound, grade: RoundGrade) -> Iterator[tuple[str, Cell]]:
    yield "points", grade.points
    for baseline in graded.baselines:
        yield f"beats {baseline}", grade.placing.baselines.get(baseline) if grade.placing else None
    if graded.round.config.grade.is_given:
        yield "earned", grade.earned
    late, deadline = grade.lateness, graded.round.deadline
    zone = deadline.tzinfo if deadline else UTC
    yield "submitted", format_moment(late.received, zone) if late else None
    yield "late", late.state if late else None
    yield "penalty %", late.penalty if late else None
    yield "grade", grade.grade


def _format(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:z.2f}".rstrip("0").removesuffix(".")
    return csv_cell(cell or "")

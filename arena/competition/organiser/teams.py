"""The organiser's operations on teams, their students and their grades."""

import math
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.competition.finals import play
from arena.competition.intake.export import export_submissions
from arena.competition.intake.same_code import find_same_code, warn_of_same_code
from arena.competition.ledger import Ledger
from arena.competition.organiser.base import BaseOrganiser, last_closed
from arena.competition.registry import renaming, students, submissions
from arena.competition.registry.names import tidy
from arena.competition.registry.records import (
    Adjustment,
    FinalKind,
    FinalState,
    Student,
    SubmissionState,
    bots_of,
)
from arena.competition.rules import entries, grades
from arena.competition.rules.lateness import describe_entry
from arena.competition.rules.roster import next_roster, roster_changes, teams_left
from arena.competition.rules.rounds import Round, find_round
from arena.config.calendar import ExtraTime
from arena.store.reader import read_if_any
from engine.errors import BadInput
from leaderboards.output.escape import strip_control

_MAX_REASON, _MAX_POINTS = 200, 1_000_000

Deliver = Callable[[Mapping[str, str]], object]
"""Gets new tokens, by their holders' names, as soon as they are stored and never again."""


class TeamOperations(BaseOrganiser):
    def add_team(self, name: str, deliver: Deliver) -> None:
        with self._logged(then=lambda: deliver(tokens)) as actions:
            tokens = self.registry.add_teams([name])
            actions += [f"Added the team {team}." for team in tokens]

    def enrol(
        self, roster: Sequence[Student], source: Path, deliver: Deliver, *, replace: bool
    ) -> list[str]:
        """Adds a roster's teams and students. Returns who has joined, left or changed teams.

        With `replace`, its teams may exist already, and its students replace all earlier ones.
        """
        with self._logged(then=lambda: deliver(tokens)) as actions:
            ledger, old = self.ledger(), students.roster(self.registry)
            former = self.registry.former_names()
            roster = [_with_stored_name(student, ledger.teams, former) for student in roster]
            names = dict.fromkeys(student.team for student in roster)
            if (existing := ledger.teams.keys() & names) and not replace:
                raise BadInput(
                    f'There is a team "{min(existing)}" already, so no team was added. '
                    "To replace the roster, and keep the tokens of existing teams, add --update."
                )
            tokens = self.registry.add_teams([name for name in names if name not in existing])
            kept = [] if replace else [student for student in old if not student.has_left]
            new = next_roster(old, [*kept, *(student for student in roster if student.details)])
            closed = [round.number for round in ledger.closed]
            students.replace_roster(self.registry, new, closed)
            changes = list(roster_changes(old, new)) if replace else []
            rows = "1 row" if len(roster) == 1 else f"{len(roster):,} rows"
            verb = "Replaced the roster with" if replace else "Read the roster"
            actions.append(f'{verb} "{source}", of {rows}.')
            actions += [*(f"Added the team {team}." for team in tokens), *changes]
        return changes + [
            f"Whoever left {team} knows its token. Run: arena team renew {shlex.quote(team)}"
            for team in teams_left(old, new)
        ]

    def rename(self, old: str, new: str) -> str:
        """The results folders follow when it publishes, and a running ladder follows by itself."""
        with self._only_one_final(), self._logged() as actions:
            _refuse_while_checking(self.ledger(), self.registry.team(old).name)
            (new,) = self.registry.free_names([new], own=old)
            if new == old:
                raise BadInput(f"{old} has that name already.")
            renaming.rename(self.registry, old, new)
            actions.append(f"Renamed the team {old} to {new}.")
        return actions[0]

    def remove(self, team: str) -> list[str]:
        """Deletes a team that has nothing that counts. Returns what it has deleted."""
        with self._only_one_final(), self._logged() as actions:
            ledger = self.ledger()
            _refuse_while_checking(ledger, self.registry.team(team).name)
            if loss := _what_counts(ledger, team):
                raise BadInput(f"{team} was not removed. {loss}")
            own = [each for each in students.roster(self.registry) if each.team == team]
            renaming.remove(self.registry, team, has_results=_has_results(ledger, team))
            actions.append(f"Removed the team {team}.")
            actions += [f"{each} leaves the roster." for each in own if not each.has_left]
        return actions

    def revoke(self, team: str) -> None:
        with self._logged(f"Revoked the token of {team}."):
            self.registry.revoke(team)

    def renew(self, team: str, deliver: Deliver) -> None:
        with self._logged(f"Gave {team} a new token.", then=lambda: deliver({team: token})):
            token = self.registry.renew(team)

    def extend(self, name: str, time: ExtraTime, round_name: str | None = None) -> list[str]:
        """Sets a team's extra time in a round. Returns its new deadline and what now counts."""
        with self._logged() as actions:
            before = self.ledger()
            round = find_round(before.rounds, round_name) if round_name else _unfinished(before)
            self.registry.extend(name, time, round.number)
            team = self.registry.team(name)
            sent = entries.with_extra_time(round, team, before.sent(name))
            submissions.save_receipts(self.registry, name, sent)
            actions.append(f"Gave {name} {time or 'no time'} past the deadline of {round}.")
        deleted = [e.number for e in submissions.of_team(self.registry, name) if e.is_deleted]
        return [*actions, *describe_entry(round, team, sent, deleted)]

    def disqualify(self, team: str, reason: str, *, public: bool = False) -> None:
        reason, kind = _checked(reason), "public" if public else "private"
        with self._logged(f'Disqualified {team}, for the {kind} reason "{reason}".'):
            self.registry.disqualify(team, reason, public=public)

    def reinstate(self, team: str) -> None:
        with self._logged(f"Reinstated {team}."):
            self.registry.disqualify(team, None)

    def adjust(self, team: str, points: float, reason: str, student: str | None = None) -> str:
        """Adjusts the grade of a team's students, or of the one who has the cell `student`."""
        if not math.isfinite(points) or abs(points) > _MAX_POINTS:
            raise BadInput(f"Give --points from -{_MAX_POINTS:,} to {_MAX_POINTS:,}.")
        adjustment = Adjustment(self.registry.team(team).name, student, points, _checked(reason))
        whose = f"{student} in {team}" if student else team
        action = (
            f'Adjusted the grade of {whose} by {points:+g}, for the reason "{adjustment.reason}".'
        )
        with self._logged(action):
            if student is not None:
                _check_student(students.roster(self.registry), student, team)
            students.adjust(self.registry, adjustment)
        return action

    def export(self, target: Path, round_name: str | None, *, history: bool) -> tuple[Round, int]:
        """Writes the teams' code, of the last closed round if there is one and none is named."""
        ledger = self.ledger()
        round = find_round(ledger.rounds, round_name) if round_name else last_closed(ledger)
        copies = find_same_code(self.registry, ledger.rounds)
        teams = export_submissions(ledger, round, target, copies, history=history)
        warn_of_same_code(copies)
        return round, teams


def _with_stored_name(
    student: Student, teams: Collection[str], former: Mapping[str, str | None]
) -> Student:
    """A team may have been renamed, and one that an earlier release added may not be tidy."""
    is_stored = student.team in teams or student.team in former
    name = student.team if is_stored else tidy(student.team)
    return replace(student, team=former.get(name) or name)


def _refuse_while_checking(ledger: Ledger, team: str) -> None:
    if any(each.state is SubmissionState.PENDING for each in ledger.sent(team)):
        raise BadInput(
            f"{team} has a submission to be checked. Wait until `arena serve` has done so."
        )


def _what_counts(ledger: Ledger, team: str) -> str | None:
    """Says what would be lost with the team, and what to do instead."""
    disqualify = f"arena team disqualify {shlex.quote(team)}"
    for round in ledger.rounds:
        published = (each for each in ledger.attempts(round) if each.state is FinalState.OVER)
        if any(team in each.entries for each in published if each.kind is not FinalKind.REHEARSAL):
            return f"It has played in the final of {round}. To take it out, use: {disqualify}"
        if team in ledger.receipts(round) and team not in ledger.disqualified:
            return (
                f"It has an entry in {round}. Let it withdraw its bot, or first use: {disqualify}"
            )
    made, members = students.adjustments(ledger.registry), students.members(ledger.registry)
    own, roster = [each for each in made if each.team == team], students.roster(ledger.registry)
    if points := _to_hundredths(math.fsum(each.points for each in own)):
        return f"Its adjustments add up to {points:+g}. Undo them first, with: arena team adjust"
    for student in roster:
        if points := _to_hundredths(grades.adjustment(student, own)):
            return (
                f"{student} has an adjustment of {points:+g} from it. "
                f"To take it out, use: {disqualify}"
            )
    for student in (each for each in roster if each.team == team):
        earlier = {teams.get(student.id or 0, team) for teams in members.values()}
        earlier |= {each.team for each in made if each.applies_to(student)}
        if others := earlier - {team}:
            return (
                f"{student} has grades from the team {min(others)}. First give that student "
                "another team, with: arena team add --csv FILE --update"
            )
    return None


def _to_hundredths(points: float) -> float:
    """As the gradebook writes them. In floats, 0.1 + 0.2 - 0.3 is not quite zero."""
    return round(points, 2)


def _has_results(ledger: Ledger, team: str) -> bool:
    """A team that has sent nothing may still have played on a ladder, with a remote bot."""
    for round in ledger.rounds:
        for folder in (round.folder, *round.old_ladders):
            with read_if_any(folder) as store:
                if store and store.versions(bots_of(team)):
                    return True
    return bool(ledger.sent(team))


def _unfinished(ledger: Ledger) -> Round:
    """The first round that is open or is waiting for its final, or else the last."""
    for round in ledger.rounds:
        if not round.is_over(ledger.now) or ledger.open_reason(round) or play.is_due(ledger, round):
            return round
    return ledger.rounds[-1]


def _checked(reason: str) -> str:
    if not 0 < len(reason.strip()) <= _MAX_REASON:
        raise BadInput(f"Give a --reason of 1 to {_MAX_REASON} characters.")
    return strip_control(reason.strip())


def _check_student(roster: Sequence[Student], cell: str, team: str) -> None:
    found = [each for each in roster if cell and each.is_called(cell) and not each.has_left]
    if len(found) != 1:
        raise BadInput(
            f'{len(found) or "No"} rows of the roster have the cell "{cell}". '
            "Give one that only this student has, such as an id or an e-mail address."
        )
    if found[0].team != team:
        raise BadInput(f'"{cell}" is in the team {found[0].team}, not {team}.')

"""Decides whether a submission was late for a round, and what that costs."""

import math
from dataclasses import dataclass
from enum import StrEnum

from arena.competition.auth import format_moment
from arena.competition.registry import Registry, Submission, SubmissionState, Team
from arena.competition.rounds import Round

_DAY = 86400


class Late(StrEnum):
    NO = "no"
    YES = "yes"
    EXCUSED = "excused"
    """It came after the round's deadline, but within the team's extra time."""


@dataclass(frozen=True)
class Lateness:
    received: float
    state: Late
    penalty: float = 0.0
    """The percentage of the round's grade that is lost."""


def lateness(registry: Registry, round: Round, team: Team, submission: Submission) -> Lateness:
    """Files that were sent again count from the first time that they qualified."""
    where = "team = ? AND files = ? AND state = ?"
    same = registry.submissions_where(
        where, team.name, submission.package.files, SubmissionState.QUALIFIED
    )
    received = min(each.received for each in [submission, *same])
    due = round.due_for(team)
    if due is None or round.deadline is None or received <= round.deadline.timestamp():
        return Lateness(received, Late.NO)
    if received <= due.timestamp():
        return Lateness(received, Late.EXCUSED)
    days = math.ceil((received - due.timestamp()) / _DAY)
    return Lateness(received, Late.YES, min(days * round.config.late.penalty, 100))


def late_notice(registry: Registry, round: Round, team: Team, submission: Submission) -> str | None:
    """What a team is told when its submission arrives late."""
    late, closes = lateness(registry, round, team, submission), round.closes_for(team)
    if late.state is not Late.YES or closes is None:
        return None
    notice = f"This submission is late for {round}"
    if not late.penalty:
        return notice
    return (
        f"{notice}. If it qualifies, you lose {late.penalty:g}% of that grade. To undo this, "
        f"submit a bot that was on time again, by {format_moment(closes)}"
    )

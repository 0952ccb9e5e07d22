"""Decides whether a submission was late for a round, and what that costs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from arena.competition.registry.records import Receipt, SubmissionState, Team
from arena.competition.rules.entries import entry
from arena.competition.rules.rounds import Round
from arena.config.calendar import ExtraTime, after
from arena.config.units import DAY, format_moment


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


def lateness(round: Round, team: Team, sent: Sequence[Receipt], number: int) -> Lateness:
    """The files of a submission count from the first time that they qualified."""
    own = next(each for each in sent if each.number == number)
    same = (e for e in sent if e.files == own.files and e.state is SubmissionState.QUALIFIED)
    received = min(each.received for each in [own, *same])
    due = round.due_for(team)
    if due is None or round.deadline is None or received <= round.deadline.timestamp():
        return Lateness(received, Late.NO)
    if received <= due.timestamp():
        return Lateness(received, Late.EXCUSED)
    # A calendar day may be an hour longer or shorter, so this is at most one day too few.
    days = max(int((received - due.timestamp()) // DAY), 1)
    extra = team.extra_time(round.number)
    while received > after(round.deadline, extra, ExtraTime(days=days)).timestamp():
        days += 1
    return Lateness(received, Late.YES, min(days * round.config.late.penalty, 100))


def notice(rounds: Sequence[Round], team: Team, sent: Sequence[Receipt], number: int) -> str | None:
    """What a team is told if its new submission is late, or could have been sent as a late one."""
    own = next(each for each in sent if each.number == number)
    round = rounds[own.round - 1]
    late, closes = lateness(round, team, sent, number), round.closes_for(team)
    if late.state is Late.YES and closes and late.penalty:
        return (
            f"This submission is late for {round}. If it qualifies, you lose {late.penalty:g}% of "
            "that grade. To undo this, submit a bot that was on time for the same round again, "
            f"by {format_moment(closes)}"
        )
    if late.state is Late.YES:
        return f"This submission is late for {round}"
    for earlier in rounds[: own.round - 1]:
        if earlier.is_open_for(team, own.received) and not own.round_is_chosen:
            return (
                f"This submission is for {round}, and your entry in {earlier} stays as it is. "
                f'To replace that one late, choose the round, as with --round "{earlier}"'
            )
    return None


def describe_entry(
    round: Round, team: Team, sent: Sequence[Receipt], deleted: Collection[int] = ()
) -> Iterator[str]:
    """Tells the organiser a team's own deadline in the round, and which submission counts.

    `deleted` has the numbers of those that qualified, and whose files are no longer kept.
    """
    due, closes = round.due_for(team), round.closes_for(team)
    if due and closes:
        late_period = f", and its late period ends at {format_moment(closes)}"
        yield f"Its deadline is {format_moment(due)}{late_period if closes > due else ''}."
    if_kept = [
        each._replace(state=SubmissionState.QUALIFIED) if each.number in deleted else each
        for each in sent
    ]
    if (lost := entry(round, team, if_kept)) and lost.number in deleted:
        yield (
            f"Submission {lost.number} would count, but its files were deleted for the team's "
            "quota. It counts as soon as the team sends the same files again, for any round."
        )
    if (found := entry(round, team, sent)) is None:
        yield f"It has no entry in {round}."
        return
    penalty = lateness(round, team, sent, found.number).penalty
    cost = f"a penalty of {penalty:g}%" if penalty else "no penalty"
    yield f"Submission {found.number} counts for {round}, with {cost}."
    if round.number in found.moved_to:
        yield "It was sent for a later round, and the extra time has moved it here too."


def describe_late_period(round: Round, team: Team, sent: Sequence[Receipt]) -> str:
    """Tells a team what counts in an earlier round, to which it may still submit late."""
    found, closes = entry(round, team, sent), round.closes_for(team)
    assert closes is not None
    state = f"Submission {found.number} counts for" if found else "You have no entry yet in"
    return f"{state} {round}, which takes late work until {format_moment(closes)}."

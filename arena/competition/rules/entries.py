"""Decides which round a submission is for, and which submission is a team's entry in a round.

`sent` is always one team's receipts, oldest first.
"""

from collections.abc import Sequence

from arena.competition.registry.records import Receipt, SubmissionState, Team
from arena.competition.rules.rounds import Round


def round_for(
    rounds: Sequence[Round], team: Team, sent: Sequence[Receipt], now: float
) -> Round | None:
    """The round to which a submission goes if the team names none, or None if all are closed.

    It is late only where the team has no entry, or if no round is left for which it is on time.
    """
    still_open = [round for round in rounds if round.is_open_for(team, now)]
    for round in still_open:
        if round.is_on_time(team, now) or not _may_have_entry(round, team, sent):
            return round
    return still_open[-1] if still_open else None


def entry(round: Round, team: Team, sent: Sequence[Receipt]) -> Receipt | None:
    """The team's last qualified submission for the round, unless the team has withdrawn it.

    If it qualified under other terms, its check for this round may be pending or have failed.
    """
    last = _last_qualified(round, team, sent)
    return None if last is None or _is_withdrawn(round, last) else last


def has_withdrawn(round: Round, team: Team, sent: Sequence[Receipt]) -> bool:
    last = _last_qualified(round, team, sent)
    return last is not None and _is_withdrawn(round, last)


def awaits_check(round: Round, team: Team, sent: Sequence[Receipt]) -> bool:
    """Whether a verdict that is still to come may change the team's entry."""
    if all(each.state_under(round.terms) is not SubmissionState.PENDING for each in sent):
        return False
    found = entry(round, team, sent)
    if found and found.state_under(round.terms) is SubmissionState.PENDING:
        return True
    return any(
        not found or _precedence(round, team, each) > _precedence(round, team, found)
        for each in sent
        if each.state is SubmissionState.PENDING and _is_for(round, team, each)
    )


def with_extra_time(round: Round, team: Team, sent: Sequence[Receipt]) -> list[Receipt]:
    """Moves to the round the later rounds' submissions that its extra time would have sent there.

    What extra time in other rounds has moved stays as it is.
    """
    moved: list[Receipt] = []
    for each in sent:
        rounds = set(each.moved_to) - {round.number}
        if (
            team.extra_time(round.number)
            and round.number < each.round
            and not each.round_is_chosen
            and round.is_open_for(team, each.received)
            and (round.is_on_time(team, each.received) or not _may_have_entry(round, team, moved))
        ):
            rounds.add(round.number)
        moved.append(each._replace(moved_to=tuple(sorted(rounds))))
    return moved


def _may_have_entry(round: Round, team: Team, sent: Sequence[Receipt]) -> bool:
    found = entry(round, team, sent)
    has_entry = found is not None and found.state_under(round.terms) is not SubmissionState.FAILED
    return has_entry or awaits_check(round, team, sent)


def _last_qualified(round: Round, team: Team, sent: Sequence[Receipt]) -> Receipt | None:
    qualified = [each for each in sent if each.state is SubmissionState.QUALIFIED]
    # A bot that was sent for this round comes before all that are carried over from earlier ones.
    for each in reversed(qualified):
        if each.round >= round.number and _is_for(round, team, each):
            return each
    carried_over = (each for each in qualified if _is_for(round, team, each))
    return max(carried_over, key=lambda each: _precedence(round, team, each), default=None)


def _is_for(round: Round, team: Team, receipt: Receipt) -> bool:
    if round.number in receipt.moved_to:
        # Extra time must not replace a working entry by a bot that can't play this round.
        return receipt.state_under(round.terms) is not SubmissionState.FAILED
    if receipt.round < round.number:
        return round.is_open_for(team, receipt.received)
    return receipt.round == round.number


def _precedence(round: Round, team: Team, receipt: Receipt) -> tuple[bool, int, int]:
    """A bot that is carried over from an earlier round never makes a team with another one late."""
    is_meant = receipt.round >= round.number or round.is_on_time(team, receipt.received)
    return is_meant, min(receipt.round, round.number), receipt.number


def _is_withdrawn(round: Round, receipt: Receipt) -> bool:
    return receipt.withdrawn_from is not None and receipt.withdrawn_from <= round.number

"""Tells the organiser and the staff how the teams and the finals are getting on. It only reads."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from filelock import FileLock, Timeout

from arena.competition.finals import play
from arena.competition.finals.folders import attempt_folder
from arena.competition.ledger import Ledger
from arena.competition.organiser.base import BaseOrganiser
from arena.competition.registry import submissions
from arena.competition.registry.records import Attempt, FinalKind, FinalState
from arena.competition.rules.rounds import Round
from arena.competition.rules.trouble import TeamProgress
from arena.config.layout import FINALS_LOCK
from arena.config.units import format_duration
from arena.store.reader import read, read_if_any


@dataclass(frozen=True)
class FinalProgress:
    round: Round
    sentence: str
    share: float | None = None
    """How much of it is done, if it has begun and is not over."""
    closes: datetime | None = None
    """Until when a team may still submit."""
    last_team: str | None = None
    """That team, if it has extra time."""


class ProgressOperations(BaseOrganiser):
    def team_progress(self, round: Round) -> list[TeamProgress]:
        ledger, faults = self.ledger(), Counter[str]()
        entries = ledger.submissions(round)
        numbers = {team: sent[-1].number for team in ledger.teams if (sent := ledger.sent(team))}
        last = submissions.numbered(self.registry, numbers)
        keys = {team: entry.package.key for team, entry in entries.items()}
        with read(round.folder) as ladder:
            matches = ladder.count_matches_of(keys.values())
            suspended = {each.bot for each in ladder.exclusions()}
            for key, _, count in ladder.count_faults():
                faults[key] += count
        found = []
        for name, team in ledger.teams.items():
            key, work = keys.get(name, ""), (ledger.sent(name), last.get(name), entries.get(name))
            found.append(TeamProgress(team, *work, matches[key], faults[key], key in suspended))
        return found

    def final_progress(self) -> list[FinalProgress]:
        """For each round that has begun."""
        ledger, is_running = self.ledger(), self._is_a_final_running()
        begun = ledger.rounds[: ledger.current.number]
        return [_of_round(ledger, round, is_running) for round in begun]

    def _is_a_final_running(self) -> bool:
        try:
            with FileLock(self.registry.folder / FINALS_LOCK, blocking=False):
                return False
        except Timeout:
            return True


def _of_round(ledger: Ledger, round: Round, is_running: bool) -> FinalProgress:
    for attempt in ledger.attempts(round):
        is_given_up = attempt.kind is FinalKind.REHEARSAL and not is_running
        if attempt.state is FinalState.PLAYING and not is_given_up:
            state = "is being played" if is_running else "was interrupted"
            what, (done, share) = play.describe(attempt, round), _done(ledger, round, attempt)
            return FinalProgress(round, f"{what[0].upper()}{what[1:]} {state}. {done}", share)
    state = "Its final is published." if ledger.final(round) else "Its final is still to come."
    if team := ledger.last_to_close(round):
        last_team = team.name if team.extra_time(round.number) else None
        return FinalProgress(round, state, None, round.closes_for(team), last_team)
    return FinalProgress(round, f"{state} {_next_step(ledger, round)}".strip())


def _next_step(ledger: Ledger, round: Round) -> str:
    if play.is_due(ledger, round):
        return "The service is about to play what is missing."
    if round.deadline is None and not ledger.final(round):
        return "There is no deadline, so the organiser starts it."
    too_few = "" if ledger.has_opponents(round) else "Too few bots are entered."
    return ledger.open_reason(round) or too_few


def _done(ledger: Ledger, round: Round, attempt: Attempt) -> tuple[str, float]:
    """A final ends when it has all its matches or has used its time, whichever comes first."""
    plan, _ = play.plan_attempt(ledger, round, attempt)
    with read_if_any(attempt_folder(round, attempt)) as store:
        played = store.count_all() if store else 0
        seconds = store.seconds_played() if store and plan.whole_time else 0.0
    planned = max(sum(board.matches for board in plan.boards), played, 1)
    done = f"It has {played:,} of about {planned:,} matches"
    if not plan.whole_time:
        return f"{done}.", played / planned
    used = f"{format_duration(seconds)} of its {format_duration(plan.whole_time)}"
    return f"{done}, and has used {used}.", min(max(played / planned, seconds / plan.whole_time), 1)

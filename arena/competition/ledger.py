"""The one place that says which bot and which final count: the rules, applied to the registry."""

import time
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Self

from arena.competition.registry import finals, submissions
from arena.competition.registry.records import (
    Attempt,
    Entry,
    Flaw,
    Receipt,
    Submission,
    SubmissionState,
    Team,
    bots_of,
)
from arena.competition.registry.registry import Registry
from arena.competition.registry.rounds import recorded_rounds
from arena.competition.rules import entries
from arena.competition.rules.finals import PublishedFinal, published_final
from arena.competition.rules.rounds import Round, current_round, rounds_as_recorded
from arena.config.competition import Competition
from arena.config.units import format_moment
from arena.packages.version import BotVersion


class Ledger:
    """It reads each thing once, so make a new one for each look. With `only`, it has one team."""

    def __init__(
        self, registry: Registry, rounds: Sequence[Round], only: Team | None = None
    ) -> None:
        self.registry, self.rounds, self.now = registry, rounds, time.time()
        self.teams = {team.name: team for team in ([only] if only else registry.teams())}
        # In Python 3.11 a cached_property has one lock for all objects. With it, a team's page
        # would wait while another thread reads the receipts of every team.
        self._receipts = cache(partial(submissions.receipts, registry, only.name if only else None))
        self._attempts = cache(partial(finals.attempts, registry))
        self._former_names = cache(registry.former_names)
        self._entries: dict[int, dict[str, Receipt]] = {}
        self._counting: dict[int, dict[str, Attempt]] = {}

    @classmethod
    def of(cls, registry: Registry, config: Competition) -> Self:
        return cls(registry, rounds_as_recorded(config, recorded_rounds(registry), time.time()))

    @property
    def current(self) -> Round:
        return current_round(self.rounds, self.now)

    @property
    def closed(self) -> list[Round]:
        """The rounds that are past their deadline, or whose final is published."""
        return [round for round in self.rounds if round.is_over(self.now) or self.final(round)]

    @property
    def has_named_rounds(self) -> bool:
        """Whether there are overall standings beside those of each round."""
        return bool(self.rounds[0].name)

    @cached_property
    def disqualified(self) -> set[str]:
        return {name for name, team in self.teams.items() if team.disqualified is not None}

    @cached_property
    def unrated_bots(self) -> set[str]:
        """The names of the bots of disqualified and removed teams. Their matches don't count."""
        removed = (name for name, now in self._former_names().items() if now is None)
        return {name for team in (*self.disqualified, *removed) for name in bots_of(team)}

    @cached_property
    def renamed_bots(self) -> dict[str, str]:
        """The present name of each bot that results may still have under an earlier one."""
        renamed = ((bots_of(old), bots_of(now)) for old, now in self._former_names().items() if now)
        return {old: now for names in renamed for old, now in zip(*names, strict=True)}

    def sent(self, team: str) -> Sequence[Receipt]:
        return self._receipts().get(team, ())

    def round_for(self, team: str, moment: float) -> Round | None:
        return entries.round_for(self.rounds, self.teams[team], self.sent(team), moment)

    def has_withdrawn(self, team: str, round: Round) -> bool:
        return entries.has_withdrawn(round, self.teams[team], self.sent(team))

    def receipts(self, round: Round) -> dict[str, Receipt]:
        """The receipt of each team's entry, whatever its check for this round says."""
        if round.number not in self._entries:
            self._entries[round.number] = {
                name: found
                for name, team in self.teams.items()
                if (found := entries.entry(round, team, self.sent(name)))
            }
        return self._entries[round.number]

    def submissions(self, round: Round) -> dict[str, Submission]:
        """Each team's entry, with the state and the report of its check for this round."""
        numbers = {team: receipt.number for team, receipt in self.receipts(round).items()}
        return submissions.numbered(self.registry, numbers, round.terms)

    def entries(self, round: Round) -> dict[str, Entry]:
        """The entries that may play in the round."""
        found = self._with_state(round, SubmissionState.QUALIFIED)
        return {team: Entry(receipt.number, receipt.files) for team, receipt in found}

    def entrants(self, round: Round) -> dict[str, BotVersion]:
        numbers = {team: entry.number for team, entry in self.entries(round).items()}
        found = submissions.numbered(self.registry, numbers)
        return {team: submission.package for team, submission in found.items()}

    def last_to_close(self, round: Round) -> Team | None:
        """The team that may submit to the round for longest, or None if its time has ended too."""
        teams = [team for team in self.teams.values() if team.disqualified is None]
        one_of_each = {team.extra_time(round.number): team for team in reversed(teams)}.values()
        closing = {team: at.timestamp() for team in one_of_each if (at := round.closes_for(team))}
        last = max(closing, key=closing.__getitem__, default=None)
        return last if last and self.now <= closing[last] else None

    def awaiting_recheck(self, round: Round) -> list[Submission]:
        found = self._with_state(round, SubmissionState.PENDING)
        numbers = {team: receipt.number for team, receipt in found}
        return list(submissions.numbered(self.registry, numbers).values()) if numbers else []

    def open_reason(self, round: Round) -> str | None:
        """Says why the round's entries may still change, or returns None if they can't."""
        if (last := self.last_to_close(round)) and (closes := round.closes_for(last)):
            who = last.name if last.extra_time(round.number) else "Teams"
            return f"{who} may submit until {format_moment(closes)}."
        teams = (team for team in self.teams.values() if team.disqualified is None)
        waiting = [t.name for t in teams if entries.awaits_check(round, t, self.sent(t.name))]
        if waiting:
            return (
                f"Submissions from {', '.join(waiting)} are still to be checked by `arena serve`."
            )
        return None

    def closing_state(self) -> object:
        """All that the standings depend on which can change with no command of the organiser."""
        rounds = [(self.open_reason(round), self.entries(round)) for round in self.closed]
        return list(self.teams), rounds

    def attempts(self, round: Round) -> list[Attempt]:
        return [attempt for attempt in self._attempts() if attempt.round == round.number]

    def final(self, round: Round) -> PublishedFinal | None:
        return published_final(self.attempts(round))

    def counting(self, round: Round) -> dict[str, Attempt]:
        """The attempt that gives each team its points in the round."""
        if round.number not in self._counting:
            self._counting[round.number] = self._find_counting(round)
        return self._counting[round.number]

    def _find_counting(self, round: Round) -> dict[str, Attempt]:
        if (final := self.final(round)) is None:
            return {}
        return {
            team: attempt
            for team in self.receipts(round)
            if team not in self.disqualified
            if (entry := self._settled_entry(round, final, team))
            if (attempt := final.attempt_of(team, Entry(entry.number, entry.files)))
        }

    def _settled_entry(self, round: Round, final: PublishedFinal, team: str) -> Receipt | None:
        """A bot that is being checked again neither gains nor loses points before its verdict."""

        def is_settled(each: Receipt) -> bool:
            is_checked = each.state_under(round.terms) is not SubmissionState.PENDING
            return is_checked or not final.unplayed({team: Entry(each.number, each.files)})

        if is_settled(entry := self.receipts(round)[team]):
            return entry
        return entries.entry(round, self.teams[team], list(filter(is_settled, self.sent(team))))

    def flaw(self, final: PublishedFinal, attempt: Attempt) -> Flaw | None:
        return finals.flaw(self.registry, attempt, final.excluded(attempt, self.disqualified))

    def has_opponents(self, round: Round) -> bool:
        """Whether the round has a team's bot, and another bot for it to play in the final."""
        teams = len(self.entries(round))
        return teams > 0 and teams + len(round.config.final.baselines) > 1

    def _with_state(self, round: Round, state: SubmissionState) -> Iterator[tuple[str, Receipt]]:
        for team, receipt in self.receipts(round).items():
            if team not in self.disqualified and receipt.state_under(round.terms) is state:
                yield team, receipt

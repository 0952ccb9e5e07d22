"""The one source of a competition's standings, for the commands, the service and the site.

A final's points are stored when it is published. The scoreboard only adds what may still change:
which teams there are, the rounds' weights, and whether anything is still to come.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from arena.competition.finals.folders import attempt_folder
from arena.competition.finals.scoring import score_attempt, score_ladder
from arena.competition.ledger import Ledger
from arena.competition.registry import finals, log
from arena.competition.registry.records import Attempt, Points, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.registry.served_file import served_competition
from arena.competition.rules.finals import PublishedFinal
from arena.competition.rules.points import combine, ranked
from arena.competition.rules.rounds import Round
from engine.words import listed
from leaderboards.rating.standings import Placing, Standings

_WHY_NOT_RANKED = {
    SubmissionState.PENDING: "its bot is still to be checked for this round",
    SubmissionState.FAILED: "its bot failed the check for this round",
    SubmissionState.QUALIFIED: "its bot has not played",
}


class _Doubt(NamedTuple):
    """Why a round's points may still change."""

    awaited: str
    """What the round waits for. It is public, so it says nothing of any one team."""
    reason: str


class Scoreboard:
    """It remembers its answers, so make a new one for each look at the standings."""

    def __init__(self, ledger: Ledger, *, stores_points: bool = False) -> None:
        """Points are rated anew after a disqualification. With `stores_points`, only once."""
        self.ledger = ledger
        self._stores_points = stores_points
        self._points: dict[int, Points] = {}
        self._standings: dict[int | None, Standings | None] = {}

    def final(self, round: Round) -> Standings | None:
        """Returns the standings of the round's final, or None if none is published."""
        if round.number not in self._standings:
            table = None
            if points := self._round_points(round):
                table = self._with_doubts(self.complete(round, points), [round])
            self._standings[round.number] = table
        return self._standings[round.number]

    def standings(self, round: Round) -> Standings:
        """Returns the standings of the round's final, or until that is published, of its ladder."""
        return self.final(round) or self.complete(round, score_ladder(self.ledger, round))

    def overall(self) -> Standings | None:
        """Combines the finals that are published. Returns None until there is one."""
        if not self.ledger.has_named_rounds:
            return self.final(self.ledger.rounds[0])
        if None not in self._standings:
            self._standings[None] = self._combined()
        return self._standings[None]

    def finals(self) -> list[tuple[Round, Standings]]:
        """The rounds whose finals are published, each with its standings."""
        return [(round, table) for round in self.ledger.rounds if (table := self.final(round))]

    def folder(self, round: Round) -> Path:
        """The results folder of the round's published final."""
        final = self.ledger.final(round)
        return attempt_folder(round, final.real) if final else round.final_folder

    def doubt(self, round: Round) -> str | None:
        """Says why the round's standings may still change. It is for the organiser alone."""
        if self.ledger.final(round) is None:
            return "They are from the ladder, and the final decides."
        return doubt.reason if (doubt := self._doubt(round)) else None

    def overall_doubt(self) -> str | None:
        if not self.ledger.has_named_rounds:
            return self.doubt(self.ledger.rounds[0])
        for round in self._scoring_rounds():
            if not self.ledger.final(round):
                return f"The final of {round} is still to come."
            if doubt := self.doubt(round):
                return f"{round}: {doubt}"
        return None

    def complete(self, round: Round, points: Points) -> Standings:
        """Adds the teams that have no rank, each with the reason. The result is provisional."""
        placed = points.standings.placings
        if not any(each.points for each in placed):  # Otherwise they would all be first.
            placed = [replace(each, rank=None, best_rank=None, worst_rank=None) for each in placed]
        others = self.ledger.teams.keys() - {each.team for each in placed}
        unranked = [Placing(team, note=self._why_not(round, team)) for team in sorted(others)]
        title = ": ".join(filter(None, [round.config.title, round.name]))
        placings = [*placed, *unranked]
        return replace(
            points.standings, title=title, round=round.name, placings=placings, provisional=True
        )

    def _with_doubts(self, standings: Standings, rounds: Iterable[Round]) -> Standings:
        awaited: dict[str, list[str]] = {}
        for round in rounds:
            if doubt := self._doubt(round):
                awaited.setdefault(doubt.awaited, []).append(round.name or "The competition")
        why = " ".join(
            f"{listed(names)} {'is' if len(names) == 1 else 'are'} waiting for {what}."
            for what, names in awaited.items()
        )
        return replace(standings, provisional=bool(why), why_provisional=why)

    def _doubt(self, round: Round) -> _Doubt | None:
        ledger = self.ledger
        if reason := ledger.open_reason(round):
            if not ledger.last_to_close(round):
                return _Doubt("the check of a submission", reason)
            is_over = round.is_over(ledger.now)
            return _Doubt("the time for late work to end" if is_over else "the deadline", reason)
        if (final := ledger.final(round)) is None:
            return _Doubt("the final", "Its final is still to come.")
        if late := final.unplayed(ledger.entries(round)):
            reason = f"The entries of {', '.join(late)} are still to play. Run: arena final"
            return _Doubt("a late entry to play", reason)
        flaws = (self._of(round, final, each).flaw for each in ledger.counting(round).values())
        flaw = next(filter(None, flaws), None)
        return _Doubt("the final to be played again", flaw) if flaw else None

    def _scoring_rounds(self) -> list[Round]:
        """The rounds that give overall points, or that still may."""
        return [
            round
            for round in self.ledger.rounds
            if round.weight and (self.ledger.final(round) or not self._has_too_few_bots(round))
        ]

    def _of(self, round: Round, final: PublishedFinal, attempt: Attempt) -> Points:
        if attempt.id not in self._points:
            registry = self.ledger.registry
            excluded = final.excluded(attempt, self.ledger.disqualified)
            if (points := finals.points(registry, attempt, excluded)) is None:
                points = score_attempt(self.ledger, round, final, attempt)
                if self._stores_points:
                    finals.save_points(registry, attempt, excluded, points)
            self._points[attempt.id] = points
        return self._points[attempt.id]

    def _round_points(self, round: Round) -> Points | None:
        """Each team has the points of its own attempt, so a late entry changes no other's."""
        if (final := self.ledger.final(round)) is None:
            return None
        counting, real = self.ledger.counting(round), self._of(round, final, final.real)
        if {team: attempt.id for team, attempt in counting.items()} == {
            each.team: final.real.id for each in real.standings.placings
        }:
            return real
        placings, luck = [], {}
        for attempt in {attempt.id: attempt for attempt in counting.values()}.values():
            points = self._of(round, final, attempt)
            for placing, column in zip(points.standings.placings, points.luck.T, strict=True):
                if counting.get(placing.team) is attempt:
                    placings.append(placing)
                    luck[placing.team] = column
        return ranked(real.standings, placings, luck)

    def _combined(self) -> Standings | None:
        rounds = self.ledger.rounds
        played = [(round, points) for round in rounds if (points := self._round_points(round))]
        if not played:
            return None
        notes = [
            f"{round} gives no points, since too few bots were entered."
            for round in rounds
            if round.weight and not self.ledger.final(round) and self._has_too_few_bots(round)
        ]
        if not any(round.weight for round, _ in played):
            notes.append("No team has a rank yet, because the rounds so far have the weight 0.")
        last = played[-1][0]
        standings = self.complete(last, Points(combine(played)))
        standings = replace(standings, title=last.config.title, round="", notes=notes)
        return self._with_doubts(standings, self._scoring_rounds())

    def _has_too_few_bots(self, round: Round) -> bool:
        return not (self.ledger.open_reason(round) or self.ledger.has_opponents(round))

    def _why_not(self, round: Round, team: str) -> str:
        if team in self.ledger.disqualified:
            return self.ledger.teams[team].public_note
        if entry := self.ledger.receipts(round).get(team):
            return _WHY_NOT_RANKED[entry.state_under(round.terms)]
        return "withdrew its bot" if self.ledger.has_withdrawn(team, round) else "no working bot"


class LiveScoreboard:
    """The scoreboard that all the requests of a service share. Any thread may ask for it."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lock = Lock()
        self._kept: tuple[object, Scoreboard] | None = None

    def get(self) -> Scoreboard:
        """Each of the organiser's commands is logged, so the next request sees what it did."""
        registry = self._registry
        with self._lock:
            key = log.length(registry), registry.count_teams()
            if not (kept := self._kept) or kept[0] != key:
                kept = key, Scoreboard(Ledger.of(registry, served_competition(registry)))
                kept[1].overall()
                self._kept = kept
            return kept[1]

    def expire_unless_it_matches(self, closing_state: object) -> None:
        """Standings also change with no command, as when extra time ends."""
        with self._lock:
            kept = self._kept
        # The comparison is slow in a large competition, so no request may wait for it.
        if kept and kept[1].ledger.closing_state() != closing_state:
            with self._lock:
                self._kept = None

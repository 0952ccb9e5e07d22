"""Decides which attempts at a final count, and what is still to be played."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arena.competition.registry.records import Attempt, Entry, FinalKind, FinalState, FinalTerms
from arena.competition.rules.rounds import Round
from arena.config.rounds import RoundHosting


@dataclass(frozen=True)
class PublishedFinal:
    """A round's real final, and the late entries that have joined it since."""

    real: Attempt
    late: Sequence[Attempt]

    def attempt_of(self, team: str, entry: Entry | None) -> Attempt | None:
        """The attempt that gives a team its points: the last of its entry, or else its last."""
        own = [attempt for attempt in (self.real, *self.late) if attempt.has_played(team)]
        same = [each for each in own if entry and each.entries[team].files == entry.files]
        return next(reversed(same or own), None)

    def unplayed(self, entries: Mapping[str, Entry]) -> list[str]:
        """The teams whose entries have not played in it."""
        return [
            team
            for team, entry in entries.items()
            if not (attempt := self.attempt_of(team, entry))
            or attempt.entries[team].files != entry.files
        ]

    def excluded(self, attempt: Attempt, disqualified: Collection[str]) -> set[str]:
        """The disqualified teams whose matches would otherwise count in the attempt's ratings."""
        return {*self.real.played, *attempt.played}.intersection(disqualified)


def published_final(attempts: Sequence[Attempt]) -> PublishedFinal | None:
    """`attempts` are those of one round, oldest first."""
    over = [attempt for attempt in attempts if attempt.state is FinalState.OVER]
    real = next((attempt for attempt in reversed(over) if attempt.kind is FinalKind.REAL), None)
    return PublishedFinal(real, [each for each in over if each.joins == real.id]) if real else None


def final_terms(round: Round) -> FinalTerms:
    config = round.config
    return FinalTerms(
        weights={board: config.weights.get(board, 1.0) for board in config.games},
        points=config.points,
        baselines=tuple(dict.fromkeys(config.final.baselines)),
        matches=config.final.matches,
        limits=config.time_keys | ({"adjudicate": config.adjudicate} if config.adjudicate else {}),
        hosting={name: getattr(config.hosting, name) for name in RoundHosting.model_fields},
        max_time=config.final.max_time,
    )


def late_entry(final: PublishedFinal, team: str, entry: Entry) -> Attempt:
    real = final.real
    return Attempt(
        round=real.round,
        kind=FinalKind.LATE_ENTRY,
        terms=real.terms,
        entries={team: entry},
        total=real.total,
        joins=real.id,
    )


def resumes(unfinished: Attempt, wanted: Attempt, disqualified: Collection[str]) -> bool:
    """Whether an attempt that was interrupted is the one that is wanted now."""
    entries = {team: each for team, each in unfinished.entries.items() if team not in disqualified}
    return (
        (unfinished.kind, unfinished.joins, unfinished.terms, entries)
        == (wanted.kind, wanted.joins, wanted.terms, wanted.entries)
    ) and wanted.total in (None, unfinished.total)


def baseline_key(baseline: str, board: str, boards: Collection[str]) -> str:
    """The key under which a placing says whether its team beats the baseline on this board."""
    return baseline if len(boards) == 1 else f"{baseline} at {board}"

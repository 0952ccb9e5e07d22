"""The batch that a worker is asked to play, and what it reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from arena.lineups import Deals, MatchId
from arena.packages.version import BotVersion
from arena.store.records import (
    CounterRow,
    MatchRow,
    NoteRow,
    SheetRow,
    StoredFault,
    StoredGameFault,
)
from engine.counters import Counts

BotVersions = Mapping[str, BotVersion]
"""Versions of bots, by their keys."""


@dataclass(frozen=True)
class Batch:
    """Some groups on one board, which one worker plays one rotation after another."""

    board: str
    deals: Sequence[Deals]
    """Their line-ups all have the same number of rotations."""
    only_rotations: Sequence[int] = ()
    """The rotations that are missing, if the others are already stored."""

    @cached_property
    def groups(self) -> int:
        return sum(len(counters) for _, counters in self.deals)

    @property
    def rotations(self) -> Sequence[int]:
        return self.only_rotations or range(self.deals[0].lineup.rotations)

    @property
    def matches(self) -> int:
        return self.groups * len(self.rotations)

    @cached_property
    def bots(self) -> set[str]:
        return bots_in(self.deals)

    def groups_to_fill(self, concurrency: Callable[[str], int]) -> int:
        """How many of the first groups give every bot that waits all that it can play at once."""
        lacking = {bot: count for bot in self.bots if (count := concurrency(bot)) > 1}
        needed = before = 0
        for lineup, counters in self.deals if lacking else ():
            for bot in lacking.keys() & lineup.members:
                if lacking[bot] > 0:
                    needed = max(needed, before + min(lacking[bot], len(counters)))
                    lacking[bot] -= len(counters)
            before += len(counters)
        return needed

    def split(self, groups: int) -> tuple["Batch", "Batch"]:
        """Returns a batch of the first `groups` groups, and a batch of the rest."""
        first, rest = [], []
        for lineup, counters in self.deals:
            if taken := counters[:groups]:
                first.append(Deals(lineup, taken))
            if left := counters[groups:]:
                rest.append(Deals(lineup, left))
            groups -= len(taken)
        return replace(self, deals=first), replace(self, deals=rest)


@dataclass(frozen=True)
class Postponed:
    """A match in which a bot was unavailable. Nothing of its group is stored."""

    match: MatchId
    bot: str
    reason: str


@dataclass(frozen=True)
class BatchResult:
    groups: int
    """How many groups the worker had time to play, from the start of the batch."""
    rows: Sequence[MatchRow]
    faults: Sequence[StoredFault]
    decisions: int
    seconds: float
    start_seconds: float
    """The part of `seconds` that was spent starting processes."""
    game_faults: Sequence[StoredGameFault] = ()
    """One for each of the `groups` in which the game failed. Those groups have no rows."""
    notes: Sequence[NoteRow] = ()
    sheets: Sequence[SheetRow] = ()
    counters: Sequence[CounterRow] = ()
    postponed: Sequence[Postponed] = ()
    """One for each of the `groups` in which a bot was unavailable. Those have no rows either."""
    counted: Mapping[str, Counts] = field(default_factory=dict)
    """All that each bot has counted, in the matches that are not stored too."""
    wasted: Mapping[str, Counts] = field(default_factory=dict)
    """The part of `counted` that is in none of the rows."""

    @property
    def unrated(self) -> list[StoredGameFault | Postponed]:
        return [*self.game_faults, *self.postponed]


@dataclass(frozen=True)
class QualificationFailure:
    """Why a bot cannot play a board."""

    reason: str
    log: str
    bad_input: bool = False
    """Whether the bot refused one of its parameters. `reason` is then a whole sentence."""


def bots_in(deals: Iterable[Deals]) -> set[str]:
    return {bot for lineup, _ in deals for bot in lineup.members}

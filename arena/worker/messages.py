"""What a worker is told to do, and what it reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.lineups import Deals
from arena.packages.version import BotVersion
from arena.store.records import MatchRow, StoredFault


@dataclass(frozen=True)
class Batch:
    """One rotation of many deals on one board."""

    board: str
    rotation: int
    deals: Sequence[Deals]

    @property
    def size(self) -> int:
        return sum(len(each.counters) for each in self.deals)

    @property
    def bots(self) -> set[str]:
        return {key for each in self.deals for key in each.lineup.members}

    def split(self, size: int) -> tuple["Batch", "Batch"]:
        """Its first `size` matches, and the rest."""
        first, rest = [], []
        for lineup, counters in self.deals:
            if taken := counters[:size]:
                first.append(Deals(lineup, taken))
            if left := counters[size:]:
                rest.append(Deals(lineup, left))
            size -= len(taken)
        return Batch(self.board, self.rotation, first), Batch(self.board, self.rotation, rest)


@dataclass(frozen=True)
class BatchResult:
    """The first matches of a batch: as many as the worker had time to begin."""

    rows: Sequence[MatchRow]
    faults: Sequence[StoredFault]
    decisions: int
    seconds: float
    start_seconds: float
    """The part of `seconds` that went on starting processes."""
    memory: int
    """The most that the worker's bot processes took together."""


@dataclass(frozen=True)
class QualificationFailure:
    """Why a bot can't play a board."""

    reason: str
    log: str


BotVersions = Mapping[str, BotVersion]
"""By key."""

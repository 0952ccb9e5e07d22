"""What a leaderboard holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leaderboards.records import Record
from leaderboards.results import Floats, Ints
from leaderboards.scale import Bound


@dataclass(frozen=True, kw_only=True)
class Row:
    """One bot. If it is unrated, everything about its rating is None."""

    rank: int | None = None
    """From 1, within the pool."""
    bot: str
    """Its name, or NAME@VERSION where several versions are shown."""
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    matches: int
    wins: int
    draws: int
    losses: int
    faults: int
    version: str
    remote: bool
    bound: Bound | None = None
    stronger_than_next: float | None = None
    """The chance that it is stronger than the next row, if that is of the same pool."""
    tier: int | None = None
    """From 1, within the pool. The results can't tell a bot from the next of its tier."""
    pool: int | None = None
    """From 1. Pools never met, and their ratings don't compare."""
    roles: Mapping[str, Record]
    """Its results in each role that it was dealt."""


@dataclass(frozen=True)
class Advantage:
    """What a side gains by having one role in all its seats rather than another, in Elo."""

    role: str
    over: str
    elo: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Leaderboard:
    """Rows run from best to worst, pool by pool, with the unrated last."""

    board: str
    matches: int
    notes: Sequence[str]
    rows: Sequence[Row]
    advantages: Sequence[Advantage]
    anchor: str | None
    """The bot whose rating is fixed, if one is."""
    meetings: Ints
    """Rows by rows by wins, draws and losses. See `head_to_head`."""
    covariance: Floats
    """Rated rows by rated rows, in Elo squared, of the ratings about their pool's mean."""
    gap_sd: Floats
    """Rated rows by rated rows: the standard deviation of their difference, within a pool."""

    def head_to_head(self, row: int, other: int) -> Record:
        """How often the bot of one row finished ahead of, level with and behind another's."""
        return Record(*self.meetings[row, other].tolist())

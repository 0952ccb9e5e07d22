"""The input to rating: one board's results, as a table with a row for each seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboards.rating.repeats import Repeats

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class RatedBot:
    """One version of a bot."""

    name: str
    version: str = ""
    shown: bool = True
    """False for a superseded or withdrawn version: it counts in the fit, but gets no row."""
    remote: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name


@dataclass(frozen=True, eq=False)
class BoardResults:
    """Columns of equal length. Rows may come in any order; sorted by match is the fastest."""

    board: str
    players: Sequence[RatedBot]
    roles: Sequence[str]
    match: Ints
    """Any ids."""
    group: Ints
    """Any ids. The matches of a group share their luck."""
    player: Ints
    """Indexes into `players`."""
    role: Ints
    """Indexes into `roles`: the role as dealt, even if the seat changed sides in play."""
    side: Ints
    """The seat's side, by any ids that are distinct within the match."""
    rank: Ints
    """The side's rank. Lower is better, and equal is a tie."""
    fault: Flags
    decisions: int | None = None
    """How many decisions were made on the board, or None if that is unknown."""
    notes: Sequence[str] = ()
    """Warnings about the table itself. They come first among the leaderboard's notes."""
    score: Floats | None = None
    """Each seat's score, where more is better. It is None if the game keeps no score."""
    by_score: bool = False
    """Whether the board is ranked by its scores. Otherwise it is ranked by Elo."""
    weight: Floats | None = None
    """How much the seat's match counts as evidence: below 1 for a repeat. None means 1 for all."""
    repeats: Sequence[tuple[Sequence[int], Repeats]] = ()
    """The line-ups whose weight is below 1, each with its players."""
    identical: Sequence[Sequence[int]] = ()
    """Sets of players that are known to play identically."""

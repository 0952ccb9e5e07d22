"""Finds the damaged parts of a results database, and reads the matches around them."""

import sqlite3
import struct
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from arena.lineups import ALL_DEALS, Lineup, MatchId
from arena.store.records import DamagedMatch, StoredMatch

SYMPTOMS = (sqlite3.DatabaseError, struct.error, ValueError, LookupError, TypeError, AttributeError)
"""What code may raise when a damaged file gives it nonsense in place of a stored value."""

ReadGroups = Callable[[range], Iterator[list[StoredMatch]]]


@dataclass(frozen=True)
class Damage:
    """Matches of one line-up that can't be read."""

    matches: str
    """Names them, as in "match ID" or "group ID"."""


def salvage(lineup: Lineup, read: ReadGroups) -> Iterator[list[StoredMatch] | Damage]:
    """Yields each of the line-up's groups that can be read, and a Damage for each gap.

    A query fails as a whole if it meets a damaged page. After a failure we therefore ask for one
    deal, and then for twice as many each time, until the single deal that fails is found.
    """
    start, size = 0, len(ALL_DEALS)
    while start in ALL_DEALS:
        deals = ALL_DEALS[start : start + size]
        try:
            for group in read(deals):
                yield group
                start = group[0].id.counter + 1
            start, size = deals.stop, 2 * size
        except SYMPTOMS as error:
            if size == 1 and isinstance(error, DamagedMatch):
                yield Damage(f"match {error.match}")
                start += 1
            elif size == 1:
                gap = range(start, _next_readable(read, start))
                yield Damage(_describe(lineup, gap))
                start = gap.stop
            size = 1


def _next_readable(read: ReadGroups, damaged: int) -> int:
    """Takes steps that grow slowly, so that it seldom jumps over a readable page."""

    def is_readable(counter: int) -> bool:
        try:
            list(read(range(counter, counter + 1)))
        except SYMPTOMS:
            return False
        return True

    low, high = damaged, damaged + 1
    while high in ALL_DEALS and not is_readable(high):
        low, high = high, high + (high - damaged) // 16 + 1
    return bisect_left(ALL_DEALS, True, low + 1, min(high, ALL_DEALS.stop), key=is_readable)


def _describe(lineup: Lineup, gap: range) -> str:
    first, last = (MatchId(lineup.id, counter, 0).group for counter in (gap[0], gap[-1]))
    if gap.stop == ALL_DEALS.stop:
        return f"the groups from {first} on"
    return f"group {first}" if first == last else f"the groups from {first} to {last}"

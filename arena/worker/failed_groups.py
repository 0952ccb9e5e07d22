"""Keeps track of the groups of a batch in which the game failed or a bot was unavailable."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from arena.lineups import Deals, MatchId
from arena.store.records import StoredGameFault
from arena.worker.messages import Batch, Postponed
from arena.worker.recorder import MatchKey
from engine.referee.match_loop import MatchLoop

_Failure = TypeVar("_Failure", StoredGameFault, Postponed)
_Group = tuple[int, int]
"""The id of a line-up, and the counter of a deal."""


class FailedGroups:
    def __init__(self) -> None:
        self._faults: dict[_Group, StoredGameFault | Postponed] = {}

    def others(self, batch: Batch) -> Sequence[Deals]:
        """The batch's deals that have not failed. Only they are played further, and stored."""
        if not self._faults:
            return batch.deals
        left = (
            Deals(lineup, [n for n in counters if (lineup.id, n) not in self._faults])
            for lineup, counters in batch.deals
        )
        return [deals for deals in left if deals.counters]

    def record(self, batch: Batch, loop: MatchLoop[MatchKey]) -> Batch:
        """Takes the faults of a rotation. Returns the start of the batch that it got through."""
        groups = loop.settled
        if self._faults:  # The loop has not counted the groups that failed before it.
            tried = [n for n, group in enumerate(_groups(batch)) if group not in self._faults]
            groups = [*tried, batch.groups][loop.settled]
        for (lineup, counter, rotation, seating), (seat, reason) in loop.outages.items():
            match, bot = MatchId(lineup.id, counter, rotation), lineup.members[seating[seat]]
            self._faults[lineup.id, counter] = Postponed(match, bot, reason)
        for (lineup, counter, rotation, _), fault in loop.game_faults.items():
            match = MatchId(lineup.id, counter, rotation)
            self._faults[lineup.id, counter] = StoredGameFault(match, fault)
        return batch.split(groups)[0]

    def of_kind(self, kind: type[_Failure], batch: Batch) -> list[_Failure]:
        found = map(self._faults.get, _groups(batch)) if self._faults else ()
        return [failure for failure in found if isinstance(failure, kind)]


def _groups(batch: Batch) -> Iterator[_Group]:
    return ((lineup.id, counter) for lineup, counters in batch.deals for counter in counters)

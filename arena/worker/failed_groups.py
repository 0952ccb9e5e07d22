"""Keeps track of the groups of a batch in which the game's rules have failed."""

from collections.abc import Iterator, Sequence

from arena.lineups import Deals, MatchId
from arena.store.records import StoredGameFault
from arena.worker.messages import Batch
from arena.worker.recorder import MatchKey
from engine.referee.match_loop import MatchLoop

_Group = tuple[int, int]
"""The id of a line-up, and the counter of a deal."""


class FailedGroups:
    def __init__(self) -> None:
        self._faults: dict[_Group, StoredGameFault] = {}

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
        for (lineup, counter, rotation, _), fault in loop.game_faults.items():
            match = MatchId(lineup.id, counter, rotation)
            self._faults[lineup.id, counter] = StoredGameFault(match, fault)
        return batch.split(groups)[0]

    def faults(self, batch: Batch) -> list[StoredGameFault]:
        return [self._faults[group] for group in _groups(batch) if group in self._faults]


def _groups(batch: Batch) -> Iterator[_Group]:
    return ((lineup.id, counter) for lineup, counters in batch.deals for counter in counters)

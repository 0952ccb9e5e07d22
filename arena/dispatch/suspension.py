"""Notices a bot that faults in many matches in a row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from arena.lineups import MatchId
from arena.store.records import Exclusion, StoredFault, StoredGameFault
from arena.worker.messages import Batch, Postponed

MAX_CONSECUTIVE_FAULTS = 30


class ConsecutiveFaults:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def record(
        self,
        played: Batch,
        faults: Sequence[StoredFault],
        unrated: Sequence[StoredGameFault | Postponed] = (),
    ) -> Iterator[Exclusion]:
        """Counts matches in the order that they began, because those with a fault end early."""
        faulted = {(stored.match, stored.bot): stored.fault for stored in faults}
        failed = {stored.match[:2] for stored in unrated}
        suspects = {stored.bot for stored in faults}
        for bot in played.bots - suspects:
            self._counts.pop((played.board, bot), None)
        for rotation, (lineup, counters) in product(played.rotations, played.deals):
            for bot, counter in product(suspects.intersection(lineup.members), counters):
                if (lineup.id, counter) in failed:
                    continue
                key = played.board, bot
                fault = faulted.get((MatchId(lineup.id, counter, rotation), bot))
                self._counts[key] = self._counts[key] + 1 if fault else 0
                if fault and self._counts[key] == MAX_CONSECUTIVE_FAULTS:
                    reason = (
                        f"faulted in {MAX_CONSECUTIVE_FAULTS} matches in a row. "
                        f"In the last one it {fault.detail}"
                    )
                    yield Exclusion(played.board, bot, True, reason, fault.log)

"""Notices a bot that faults in a long unbroken run of matches."""

from collections import Counter
from collections.abc import Iterator, Sequence

from arena.store.records import Exclusion, StoredFault
from arena.worker.messages import Batch

MAX_CONSECUTIVE_FAULTS = 30


class ConsecutiveFaults:
    def __init__(self) -> None:
        self._runs: Counter[tuple[str, str]] = Counter()

    def note(self, played: Batch, faults: Sequence[StoredFault]) -> Iterator[Exclusion]:
        """Counts in the order that matches began, since those with a fault end early."""
        faulted = {(each.match.lineup, each.match.counter, each.bot): each.fault for each in faults}
        suspects = {each.bot for each in faults}
        for lineup, counters in played.deals:
            for bot in lineup.members:
                run = played.board, bot
                if bot not in suspects:
                    self._runs.pop(run, None)
                    continue
                for counter in counters:
                    fault = faulted.get((lineup.id, counter, bot))
                    self._runs[run] = self._runs[run] + 1 if fault else 0
                    if fault and self._runs[run] == MAX_CONSECUTIVE_FAULTS:
                        reason = (
                            f"faulted in {MAX_CONSECUTIVE_FAULTS} matches running. "
                            f"Last, it {fault.detail}"
                        )
                        yield Exclusion(played.board, bot, True, reason, fault.log)

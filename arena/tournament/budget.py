"""Keeps a run within its budgets, which are limits on the totals of counters such as `cost`."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult
from engine.counters import Counts, add_counts
from engine.errors import BadInput
from leaderboards.output.words import amount

_SHARE_OF_THE_REST = 0.5
"""Batches in progress may be expected to use this share of what is left, since costs vary."""
_WASTED = "wasted_counts"
"""The setting that holds, by board and bot, what was counted in matches that are not stored."""


class Budget:
    """It ends a run between groups, because a group that is cut short would be paid for in vain."""

    def __init__(self, store: ResultsWriter, limits: Counts) -> None:
        self._store, self._limits = store, limits
        self._wasted: dict[str, dict[str, dict[str, float]]] = store.settings().get(_WASTED, {})
        self._spent: dict[str, float] = {}
        self._counted = defaultdict[tuple[str, str], dict[str, float]](dict)
        self._groups = Counter[tuple[str, str]]()
        """For each board and bot, the groups in which it has counted `_counted`."""
        self._untried: set[str] = set()
        self._reserved: list[tuple[Batch, float]] = []
        """Each batch in progress, with its expected cost. The whole budget costs 1."""

    def add_stored(self, board: str, field: Collection[str]) -> None:
        """Counts the field's earlier matches, so that a resumed run doesn't spend it all again."""
        if not self._limits:
            return
        store = self._store
        self._untried |= set(field) - store.excluded(board)
        for bot in field:
            add_counts(self._spent, self._wasted.get(board, {}).get(bot, {}))
        for lineup in store.lineups(board):
            if set(lineup.members) <= set(field):
                for _, _, totals in store.counters(lineup):
                    add_counts(self._spent, totals)

    @property
    def has_limits(self) -> bool:
        return bool(self._limits)

    @property
    def is_spent(self) -> bool:
        return self._share(self._spent) >= 1

    @property
    def has_room(self) -> bool:
        """Whether another batch may begin now."""
        return not self.is_spent and (not self._reserved or self._room() > 0)

    def reserve(self, workers: int, batch: Batch) -> Batch:
        """Returns the start of the batch that the budget allows, which has at least one group."""
        if not self._limits:
            return batch
        room, groups, total = self._room() / workers, 0, 0.0
        for cost in self._expected(batch):
            if groups and total + cost > room:
                break
            groups, total = groups + 1, total + cost
        allowed, _ = batch.split(groups)
        self._reserved.append((allowed, total))
        return allowed

    def record(self, batch: Batch, result: BatchResult) -> None:
        if not self._limits:
            return
        self._reserved = [(other, cost) for other, cost in self._reserved if other is not batch]
        played, _ = batch.split(result.groups)
        for bot, counts in result.counted.items():
            add_counts(self._spent, counts)
            add_counts(self._counted[played.board, bot], counts)
        for bot, counts in result.wasted.items():
            add_counts(self._wasted.setdefault(played.board, {}).setdefault(bot, {}), counts)
        if result.wasted:
            self._store.set_settings({_WASTED: self._wasted})
        # A group that was cut short says too little about the cost of a whole one.
        unrated = {one.match[:2] for one in result.unrated}
        for lineup, counters in played.deals:
            whole = sum((lineup.id, counter) not in unrated for counter in counters)
            self._groups.update({(played.board, bot): whole for bot in lineup.members})
            self._untried.difference_update(lineup.members if whole else ())
        if not self._untried and (unused := sorted(self._limits.keys() - self._spent)):
            raise BadInput(
                f'Every bot has played, and none has counted "{unused[0]}", so the budget would '
                f"limit nothing. They count: {', '.join(sorted(self._spent)) or 'nothing'}. "
                "Name one of those, or make a bot count it, even if the amount is 0."
            )

    def warnings(self) -> Iterator[str]:
        for name, limit in self._limits.items():
            if (spent := self._spent.get(name, 0)) >= limit:
                yield (
                    f'The budget is spent: the bots have counted {amount(spent)} of "{name}", '
                    f"and the limit is {amount(limit)}. Raise --budget to play more."
                )

    def _expected(self, batch: Batch) -> Iterator[float]:
        """The cost of each group. One with a bot that has not played yet is tried by itself."""
        for lineup, counters in batch.deals:
            keys = [(batch.board, bot) for bot in set(lineup.members)]
            cost = math.inf
            if all(self._groups[key] for key in keys):
                cost = sum(self._share(self._counted[key]) / self._groups[key] for key in keys)
            yield from (cost for _ in counters)

    def _room(self) -> float:
        reserved = sum(cost for _, cost in self._reserved)
        return _SHARE_OF_THE_REST * (1 - self._share(self._spent)) - reserved

    def _share(self, counts: Mapping[str, float]) -> float:
        shares = (counts.get(name, 0) / limit for name, limit in self._limits.items())
        return max([0, *shares])

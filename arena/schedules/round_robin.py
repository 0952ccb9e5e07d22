"""The schedules that are known in advance: the round robin and the gauntlet.

Their plan depends only on the field and the secret, and what is stored is left out of it. So an
interrupted tournament ends with the same matches as an unbroken one.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, zip_longest

from arena.lineups import Deals, Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups, not_begun
from arena.schedules.sampling import sampled_blocks
from arena.store.reader import ResultsReader
from engine.game import Board

MAX_LISTED = 50_000
"""With more line-ups than this, or more than there are groups to play, they are sampled."""
_NEGLIGIBLE = 0.05
"""Stored groups are not credited to a sample if they are less than this share of it."""
_NEARLY_ITS_SHARE = 0.75


class RoundRobin:
    """Gives every line-up an even share of the matches.

    With challengers it is a gauntlet, in which every line-up has exactly one of them.
    """

    def __init__(
        self, board: Board, field: Sequence[str], matches: int, challengers: Iterable[str] = ()
    ) -> None:
        self._board = board.name
        self._field = frozenset(field)
        self._pool = sorted(self._field.difference(challengers))
        fixed: list[tuple[str, ...]] = [(challenger,) for challenger in sorted(challengers)] or [()]
        self._size = min(len(board.slots) - len(fixed[0]), len(self._pool))
        """How many bots of the pool are in a line-up."""
        self._rotations = self._size + len(fixed[0])
        self._groups = math.ceil(matches / self._rotations)
        self._shares = dict(zip(fixed, _shares(self._groups, len(fixed)), strict=True))
        self._is_planned = False

    def next_groups(self, results: ResultsReader) -> Groups | None:
        if self._is_planned:
            return None
        self._is_planned = True
        if math.comb(len(self._pool), self._size) <= min(*self._shares.values(), MAX_LISTED):
            return missing_groups(results, self._board, dict(self._listed()))
        return self._sampled(results)

    def _listed(self) -> Iterator[tuple[Lineup, range]]:
        for fixed, groups in self._shares.items():
            others = combinations(self._pool, self._size)
            lineups = [Lineup.of(self._board, (*fixed, *bots)) for bots in others]
            lineups.sort(key=lambda lineup: lineup.id)  # So that the odd groups favour no bot.
            yield from zip(lineups, map(range, _shares(groups, len(lineups))), strict=True)

    def _sampled(self, results: ResultsReader) -> Groups:
        samples = (
            sampled_blocks(self._board, fixed, self._pool, self._size, groups, results.secret())
            for fixed, groups in self._shares.items()
        )
        blocks: Iterable[list[Deals]] = filter(None, chain.from_iterable(zip_longest(*samples)))
        stored = {
            lineup: math.ceil(results.count(lineup) / lineup.rotations)
            for lineup in results.lineups(self._board)
            if self._belongs(lineup)
        }
        missing = self._groups - sum(stored.values())
        if missing > (1 - _NEGLIGIBLE) * self._groups:
            batches = not_begun(results, self._board, blocks, stored)
            return Groups(self._board, batches, missing * self._rotations)
        blocks = self._without_credit(list(blocks), stored)
        left = list(not_begun(results, self._board, blocks, stored))
        return Groups(self._board, left, sum(batch.groups for batch in left) * self._rotations)

    def _belongs(self, lineup: Lineup) -> bool:
        members = set(lineup.members)
        return members <= self._field and tuple(members.difference(self._pool)) in self._shares

    def _without_credit(
        self, blocks: list[list[Deals]], stored: Mapping[Lineup, int]
    ) -> list[list[Deals]]:
        """Drops the groups whose bots have all had their share in another sample.

        That is the sample of another field, or of an earlier release. Groups that this sample
        names give no credit, so playing it doesn't change it.
        """
        planned: Counter[Lineup] = Counter()
        for lineup, counters in chain.from_iterable(blocks):
            planned[lineup] += len(counters)
        others = Counter(stored) - planned
        credit, has, needs = _by_bot(others), _by_bot(stored), _by_bot(planned)
        # Two samples never give every bot quite the same share, and the difference is not played.
        if sum(stored.values()) >= self._groups and all(
            credit[bot] and has[bot] >= int(_NEARLY_ITS_SHARE * needs[bot]) for bot in needs
        ):
            return []
        for block in blocks:
            for index, (lineup, counters) in enumerate(block):
                dropped = min(len(counters), *(credit[bot] for bot in lineup.members))
                credit.subtract(dict.fromkeys(lineup.members, dropped))
                block[index] = Deals(lineup, counters[: len(counters) - dropped])
        return [[deals for deals in block if deals.counters] for block in blocks]


def _shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


def _by_bot(groups: Mapping[Lineup, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for lineup, count in groups.items():
        totals.update(dict.fromkeys(lineup.members, count))
    return totals

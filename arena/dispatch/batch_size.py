"""Chooses the part of a block that a worker can play in a given time.

A batch costs some time for each match, and some for each bot: however few matches a bot has, it
gets as many messages as the longest of them has decisions. So a batch that must be short is cut
down in bots as well as in matches.
"""

import math
from collections import deque
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from arena.worker.messages import Batch, BatchResult

_FIRST_BATCH_MATCHES, _FIRST_BATCH_BOTS = 600, 10
"""A board's first batch is small, so that its first results come soon."""
_RECENT_BATCHES = 4


class _Timing(NamedTuple):
    bots: int
    matches: int
    seconds: float


class BatchTimes:
    """The times of one board's recent batches.

    A batch with at most n times the bots and n times the matches of an earlier one takes at most
    n times as long. That holds whichever of the two costs is the larger.
    """

    def __init__(self) -> None:
        self._recent: deque[_Timing] = deque(maxlen=_RECENT_BATCHES)

    def record(self, played: Batch, result: BatchResult) -> None:
        if result.rows:
            seconds = max(result.seconds - result.start_seconds, 1e-3)
            self._recent.append(_Timing(len(played.bots), len(result.rows), seconds))

    def longest(self, batch: Batch) -> float:
        """The most seconds that the batch should take."""
        bots, matches = len(batch.bots), batch.matches
        bounds = (
            past.seconds * max(bots / past.bots, matches / past.matches) for past in self._recent
        )
        return min(bounds, default=math.inf)

    def fitting(self, block: Batch, seconds: float) -> tuple[Batch, int]:
        """Moves the groups that fit in this time to the front of the block, and counts them."""
        sizes = {
            (past.bots * seconds / past.seconds, past.matches * seconds / past.seconds)
            for past in self._recent
        } or {(_FIRST_BATCH_BOTS, _FIRST_BATCH_MATCHES)}
        rotations = len(block.rotations)
        choices = (
            _few_bots_first(block, int(bots), math.ceil(matches / rotations))
            for bots, matches in sorted(sizes)
        )
        return max(choices, key=lambda choice: choice[1])


def _few_bots_first(block: Batch, bots: int, groups: int) -> tuple[Batch, int]:
    """Moves the groups among the block's first bots to the front, and counts up to `groups`."""
    in_order = dict.fromkeys(bot for deals in block.deals for bot in deals.lineup.members)
    few = {*islice(in_order, bots), *block.deals[0].lineup.members}
    among_few = [deals for deals in block.deals if few.issuperset(deals.lineup.members)]
    others = [deals for deals in block.deals if not few.issuperset(deals.lineup.members)]
    count = min(replace(block, deals=among_few).groups, groups)
    return replace(block, deals=among_few + others), count

"""Chooses the part of a block that a worker can play in a given time.

A batch costs some time for each match, and some for each bot: however few matches a bot has, it
gets as many messages as the longest of them has decisions. So a batch that must be short is cut
down in bots as well as in matches.
"""

import math
from collections import Counter, defaultdict, deque
from dataclasses import replace
from typing import NamedTuple

from arena.worker.messages import Batch, BatchResult

_FIRST_BATCH_MATCHES, _FIRST_BATCH_BOTS = 600, 6
"""A board's first batch is small, so that its first results come soon."""
_RECENT_BATCHES = 4
_MATCHES_FOR_A_PROCESS = 10
"""A batch is spread over more bots only while each has this many, so that messages are not tiny."""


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

    @property
    def seconds_for_a_match(self) -> float:
        """It is 0 until a batch has been played."""
        return min((past.seconds / past.matches for past in self._recent), default=0.0)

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
    """Moves up to `groups` groups among at most `bots` bots to the front, and counts them."""
    few, front, others, count = _bots_that_meet_often(block, bots, groups), [], [], 0
    for deals in block.deals:
        if count < groups and few.issuperset(deals.lineup.members):
            front.append(deals)
            count += len(deals.counters)
        else:
            others.append(deals)
    return replace(block, deals=front + others), min(count, groups)


def _bots_that_meet_often(block: Batch, most: int, groups: int) -> set[str]:
    """Starts from the first line-up, and keeps adding the bot that brings the most groups."""
    few, everyone = set(block.deals[0].lineup.members), block.bots
    enough = groups * len(few) / _MATCHES_FOR_A_PROCESS
    if len(everyone) <= most and (block.groups <= groups or len(everyone) <= enough):
        return everyone
    groups_of = Counter[tuple[str, ...]]()
    for lineup, counters in block.deals:
        groups_of[lineup.members] += len(counters)
    while len(few) < min(most, len(everyone)):
        among_few, gains = 0, defaultdict[str, float](float)
        for members, count in groups_of.items():
            missing = [bot for bot in members if bot not in few]
            among_few += 0 if missing else count
            for bot in missing:  # A line-up that would still lack bots is worth far less.
                gains[bot] += count / len(everyone) ** len(missing)
        if among_few >= groups and len(few) >= enough:
            break
        few.add(max(gains, key=gains.__getitem__))
    return few

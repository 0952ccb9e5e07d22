"""What a run does about the groups in which a bot has said that it is unavailable."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator

from arena.worker.messages import Batch, BatchResult, Postponed
from leaderboards.output.words import counted

_MAX_IN_A_ROW = 8
"""A bot that is unavailable in so many groups, with none played between, rests until a resume."""

logger = logging.getLogger(__name__)


class Outages:
    """Nothing is stored of an outage, so the next run finds its group missing and plays it."""

    def __init__(self) -> None:
        self.resting: set[str] = set()
        self.groups: dict[tuple[int, int], Postponed] = {}
        """The groups that are still missing, by their line-up's id and their deal."""
        self._in_a_row = Counter[str]()

    def record(self, played: Batch, result: BatchResult) -> None:
        if not (result.postponed or self.groups):
            return
        for lineup_id, _, counter, *_ in result.rows:  # A bracket asks for a missing group again.
            self.groups.pop((lineup_id, counter), None)
        for outage in result.postponed:
            self.groups[outage.match.lineup, outage.match.counter] = outage
            self._in_a_row[outage.bot] += 1
        rated = {row[0] for row in result.rows}
        for lineup, _ in played.deals:
            for bot in lineup.members if lineup.id in rated else ():
                del self._in_a_row[bot]
        for bot, groups in self._in_a_row.items():
            if groups >= _MAX_IN_A_ROW and bot not in self.resting:
                self.resting.add(bot)
                logger.warning("%s stays unavailable, so it plays no more in this run.", _name(bot))

    def warnings(self) -> Iterator[str]:
        by_bot = defaultdict[str, list[Postponed]](list)
        for outage in self.groups.values():
            by_bot[outage.bot].append(outage)
        for bot, outages in sorted(by_bot.items()):
            groups, reason = counted(len(outages), "group"), outages[-1].reason
            yield f"{_name(bot)} was unavailable in {groups}. The last reason was: {reason}"
        if by_bot:
            yield "Such a group is not rated. Run the same command again to play what is missing."


def _name(key: str) -> str:
    return key.rpartition("@")[0]

"""The schedule of one board of a ladder: who needs matches there, and whom they should meet."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from random import Random

from arena.config.service import LadderSettings
from arena.lineups import Deals, Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import block_bots
from arena.schedules.ladder_deals import LadderDeals
from arena.store.reader import ResultsReader
from arena.worker.messages import Batch
from engine.game import Board
from leaderboards.rating.leaderboard import Leaderboard
from leaderboards.rating.notes import only_repeats
from leaderboards.rating.pairing import next_round, only_repeating, widest_margin

_NEW_FOR = 60
"""For this many matches, a version goes before all that have had them."""
_GROUPS_FOR_A_LINEUP = 8
_GROUPS_FOR_A_BOT = 64
_MAX_LINEUPS = 128
_NEAR = 200.0
"""An opponent this many Elo away is half as likely as an equal one."""
_FOR_PRECISION = 1 / 3
"""The share of blocks that go to the widest margins, so that a board with a sure order idles."""
_LEAD_WHILE_RUNNING = 200
"""A bot stays in a block until it is this many matches ahead of those that would need a start."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demand:
    """Narrows down which groups are wanted now."""

    groups: int = _GROUPS_FOR_A_LINEUP
    """About how many."""
    subjects: Collection[str] | None = None
    """Every line-up has at least one of these bots. None means any."""
    pool: Collection[str] | None = None
    """The bots that may play. None means all."""
    running: Collection[str] = ()
    """The bots that cost nothing to start."""
    at_once: bool = False
    """Whether the one subject plays all the groups at once, so that fewer would save no time."""


_ANY = Demand()


class Matchmaker:
    """Versions are given by their keys. The draws are not secret, and decide no deal."""

    def __init__(
        self, board: Board, settings: LadderSettings, reserve_deals: Callable[[int], range]
    ) -> None:
        self.board = board
        self.field: list[str] = []
        """The versions that the ladder can start on this board."""
        self.played: Counter[str] = Counter()
        """Includes the planned matches. A match with a remote bot counts only for that bot."""
        self._settings = settings
        self._deals = LadderDeals(board.name, reserve_deals)
        self._random = Random()
        self._ratings: Leaderboard | None = None
        self._strengths: dict[str, float] = {}
        self._converged: frozenset[str] = frozenset()
        self._repeating: set[str] = set()
        """The versions that only repeat their games against the field as it was last rated."""
        self._rated_field: frozenset[str] = frozenset()

    def update_ratings(self, ratings: Leaderboard) -> None:
        keys = {row.bot: f"{row.bot}@{row.version}" for row in ratings.rows}
        rows = [replace(row, bot=keys[row.bot]) for row in ratings.rows]
        repeats = [
            replace(lineup, bots=[keys.get(bot, bot) for bot in lineup.bots])
            for lineup in ratings.repeats
        ]
        self._ratings = replace(ratings, rows=rows, repeats=repeats)
        self._strengths = self._ratings.strengths()
        # A bot that the ladder can't start, such as a remote one, must not keep the board busy.
        ours = frozenset(self._strengths).intersection(self.field)
        is_sure = widest_margin(self._ratings, ours) <= self._settings.precision
        self._converged = ours if is_sure else frozenset()
        size = min(len(self.board.slots), len(self.field))
        repeating = only_repeating(self._ratings, self.field, size)
        if repeating == set(self.field) != self._repeating and repeating:
            logger.warning("%s", only_repeats(self.board.name))
        self._repeating, self._rated_field = repeating, frozenset(self.field)

    def matches_left(self, bot: str) -> int:
        """How many more matches the version may ask for."""
        return max(self._settings.cap - self.played[bot], 0)

    def needing_matches(self) -> list[str]:
        if len(self.field) < 2:
            return []
        is_sure = self._converged.issuperset(self.field)
        spent = self._repeating if self._rated_field.issuperset(self.field) else ()
        able = (bot for bot in self.field if self.matches_left(bot) and bot not in spent)
        return [bot for bot in able if not is_sure or self.is_new(bot)]

    def is_new(self, bot: str) -> bool:
        return self.played[bot] < _NEW_FOR

    def take_back(self, deals: Sequence[Deals]) -> None:
        """Forgets groups that were planned and not played."""
        self._deals.take_back(deals)
        for lineup, counters in deals:
            self._count(lineup, -len(counters))

    def next_groups(self, results: ResultsReader, demand: Demand = _ANY) -> Groups | None:
        """Plans one block, on deals that are never used again."""
        out = results.excluded(self.board.name)
        pool = [
            bot for bot in (self.field if demand.pool is None else demand.pool) if bot not in out
        ]
        wanted = set(pool).intersection(pool if demand.subjects is None else demand.subjects)
        subjects = [bot for bot in self.needing_matches() if bot in wanted]
        size = min(len(self.board.slots), len(pool))
        if not subjects or size < 2:
            return None
        shares: Counter[Lineup] = Counter()
        for members, groups in self._lineups(subjects, pool, size, demand):
            room = max(self.matches_left(bot) for bot in members if bot in subjects)
            if groups := min(groups, math.ceil(room / size)):
                lineup = Lineup.of(self.board.name, members)
                shares[lineup] += groups
                self._count(lineup, groups)
        deals = self._deals.plan(results, shares)
        return Groups(self.board.name, [Batch(self.board.name, deals)], shares.total() * size)

    def opponents(self, bot: str, pool: Collection[str], count: int) -> list[str]:
        """Draws up to `count` others. Rated bots are likelier, above all those near this one."""

        def draw(other: str) -> float:
            if other not in self._strengths:
                return self._random.expovariate(0.1)
            gap = self._strengths[other] - self._strengths.get(bot, self._strengths[other])
            return self._random.expovariate(1 / (1 + (gap / _NEAR) ** 2))

        return sorted((other for other in pool if other != bot), key=draw)[:count]

    def _count(self, lineup: Lineup, groups: int) -> None:
        self.played.update(dict.fromkeys(lineup.members, groups * lineup.rotations))

    def _lineups(
        self, subjects: list[str], pool: list[str], size: int, demand: Demand
    ) -> list[tuple[Sequence[str], int]]:
        """Line-ups from one block of bots, each with its number of groups."""

        def need(bot: str) -> tuple[bool, float]:
            lead = _LEAD_WHILE_RUNNING * (bot in demand.running)
            return not self.is_new(bot), self.played[bot] - lead + self._random.random()

        lineups = min(math.ceil(demand.groups / _GROUPS_FOR_A_LINEUP), _MAX_LINEUPS)
        groups = math.ceil(demand.groups / lineups)
        # The more of its matches a bot has in the block, the more decisions share a message.
        width = min(max(demand.groups * size // _GROUPS_FOR_A_BOT, 2 * size), block_bots(size))
        block = sorted(subjects, key=need)[:width]
        new = list(filter(self.is_new, block))
        if not new and len(block) >= size:
            seed = self._random.getrandbits(64)
            aim = self._settings.precision if self._random.random() < _FOR_PRECISION else None
            shares = next_round(
                self._ratings, block, size, demand.groups, seed, groups_each=groups, precision=aim
            )
            return list(shares.items())
        # Each of these bots gets opponents of its own, from the bots that run if they are enough.
        first = (new or block)[: width // 2]
        turns = math.ceil(_NEW_FOR / size / groups) if new and not demand.at_once else lineups
        running = [bot for bot in pool if bot in demand.running or bot in first]
        others = running if len(running) >= min(len(pool), width // 2) else pool
        others = [
            *first,
            *self.opponents(first[0], set(others) - set(first), width // 2),
        ]
        chosen = (first * turns)[:lineups]
        return [([bot, *self.opponents(bot, others, size - 1)], groups) for bot in chosen]

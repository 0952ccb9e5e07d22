"""The schedule of one board of a ladder: who needs matches there, and whom they should meet."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from random import Random

from arena.config.competition import LadderSettings
from arena.lineups import Deals, Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import block_bots
from arena.store.reader import ResultsReader
from arena.worker.messages import Batch
from engine.game import Board
from leaderboards.pairing import next_round, widest_margin
from leaderboards.standings import Leaderboard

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
        self._reserve_deals = reserve_deals
        self._random = Random()
        self._ratings: Leaderboard | None = None
        self._strengths: dict[str, float] = {}
        self._converged: frozenset[str] = frozenset()

    def update_ratings(self, ratings: Leaderboard) -> None:
        rows = [replace(row, bot=f"{row.bot}@{row.version}") for row in ratings.rows]
        self._ratings = replace(ratings, rows=rows)
        self._strengths = self._ratings.strengths()
        # A bot that the ladder can't start, such as a remote one, must not keep the board busy.
        ours = frozenset(self._strengths).intersection(self.field)
        is_sure = widest_margin(self._ratings, ours) <= self._settings.precision
        self._converged = ours if is_sure else frozenset()

    def matches_left(self, bot: str) -> int:
        """How many more matches the version may ask for."""
        return max(self._settings.cap - self.played[bot], 0)

    def needing_matches(self) -> list[str]:
        if len(self.field) < 2:
            return []
        is_sure = self._converged.issuperset(self.field)
        under_cap = filter(self.matches_left, self.field)
        return [bot for bot in under_cap if not is_sure or self.is_new(bot)]

    def is_new(self, bot: str) -> bool:
        return self.played[bot] < _NEW_FOR

    def count(self, deals: Sequence[Deals], sign: int = 1) -> None:
        """Adds these groups to `played`. A sign of -1 takes back groups that were not played."""
        for lineup, counters in deals:
            matches = sign * len(counters) * lineup.rotations
            self.played.update(dict.fromkeys(lineup.members, matches))

    def next_groups(self, results: ResultsReader, demand: Demand = _ANY) -> Groups | None:
        """Plans one block, on deals that are never used again."""
        out = {out.bot for out in results.exclusions() if out.board == self.board.name}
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
                self.count([Deals(lineup, range(groups))])
        counters, deals = self._reserve_deals(shares.total()), []
        for lineup, groups in shares.items():
            deals.append(Deals(lineup, counters[:groups]))
            counters = counters[groups:]
        return Groups(self.board.name, [Batch(self.board.name, deals)], shares.total() * size)

    def opponents(self, bot: str, pool: Collection[str], count: int) -> list[str]:
        """Draws up to `count` others. Rated bots are likelier, above all those near this one."""

        def draw(other: str) -> float:
            if other not in self._strengths:
                return self._random.expovariate(0.1)
            gap = self._strengths[other] - self._strengths.get(bot, self._strengths[other])
            return self._random.expovariate(1 / (1 + (gap / _NEAR) ** 2))

        return sorted((other for other in pool if other != bot), key=draw)[:count]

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

"""One board of the ladder: who needs matches there, and whom they should meet."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from arena.config.competition import LadderSettings
from arena.lineups import Lineup
from engine.game import Board
from leaderboards.leaderboard import Leaderboard
from leaderboards.pairing import next_round, widest_margin
from leaderboards.scale import Z95

_NEW_FOR = 60
"""For so many matches a version goes before all that have had them."""
_FIRST_GROUPS, _MIN_GROUPS, _MAX_GROUPS = 8, 32, 512
_NEAR = 200.0
"""An opponent this many Elo away is half as likely as an equal."""
_FOR_PRECISION = 1 / 3
"""The share of bouts that go to the widest margins, so that a board with a sure order rests."""
_CHOICES = 4
"""Ratings lag the bouts in play, so taking the best line-up each time would repeat it."""


class Matchmaker:
    """Versions are given by their keys. The draws are no secret, and decide no deal."""

    def __init__(self, board: Board, rules: LadderSettings) -> None:
        self.board = board
        self.field: list[str] = []
        """The versions that the ladder can start here."""
        self.played: Counter[str] = Counter()
        """With the matches that are planned. Meeting a remote bot counts only for that bot."""
        self._rules = rules
        self._random = Random()
        self._ratings: Leaderboard | None = None
        self._elo: dict[str, float] = {}
        self._converged: frozenset[str] = frozenset()

    def note(self, ratings: Leaderboard) -> None:
        rows = [replace(row, bot=f"{row.bot}@{row.version}") for row in ratings.rows]
        self._ratings = replace(ratings, rows=rows)
        self._elo = {row.bot: row.elo for row in rows if row.elo is not None}
        # A bot that the ladder can't start, such as a remote one, must not keep it from resting.
        kept = [n for n, row in enumerate(rows) if row.bot in self.field and row.elo is not None]
        # Margins about the mean, since those from a weak anchor are mostly the anchor's own.
        margins = Z95 * np.sqrt(np.maximum(ratings.covariance.diagonal(), 0))
        about_mean = [replace(rows[n], elo=0.0, high=float(margins[n])) for n in kept]
        ours = replace(ratings, rows=about_mean, gap_sd=ratings.gap_sd[kept][:, kept])
        is_sure = widest_margin(ours) <= self._rules.precision
        self._converged = frozenset(row.bot for row in ours.rows if is_sure)

    def matches_left(self, bot: str) -> int:
        """How many more matches the version may ask for."""
        return max(self._rules.cap - self.played[bot], 0)

    def needing_matches(self) -> list[str]:
        if len(self.field) < 2:
            return []
        is_sure = self._converged.issuperset(self.field)
        under_cap = filter(self.matches_left, self.field)
        return [bot for bot in under_cap if not is_sure or self.is_new(bot)]

    def is_new(self, bot: str) -> bool:
        return self.played[bot] < _NEW_FOR

    def choose(self, subjects: Sequence[str], pool: Collection[str]) -> tuple[Lineup, int] | None:
        """A line-up from the pool for one or more of the subjects, and its number of groups."""
        size = min(len(self.board.slots), len(pool))
        if not subjects or size < 2:
            return None
        neediest = min(subjects, key=self.played.__getitem__)
        if self.is_new(neediest) or len(subjects) < size:
            members = [neediest, *self.opponents(neediest, pool, size - 1)]
        else:
            seed = self._random.getrandbits(64)
            aim = self._rules.precision if self._random.random() < _FOR_PRECISION else None
            shares = next_round(self._ratings, subjects, size, 4 * _CHOICES, seed, precision=aim)
            members = list(self._random.choices(list(shares), list(shares.values()))[0])
        least = min((bot for bot in members if bot in subjects), key=self.played.__getitem__)
        # Longer bouts start fewer processes, and short ones give a newcomer more opponents.
        fewest = _FIRST_GROUPS if self.is_new(least) else _MIN_GROUPS
        groups = min(max(self.played[least] // (2 * size), fewest), _MAX_GROUPS)
        room = math.ceil(self.matches_left(least) / size)
        return Lineup.of(self.board.name, members), min(groups, room)

    def opponents(self, bot: str, pool: Collection[str], count: int) -> list[str]:
        """Up to so many others, likelier if their rating is near the bot's, or they have one."""

        def draw(other: str) -> float:
            if other not in self._elo:
                return self._random.expovariate(0.1)
            gap = self._elo[other] - self._elo.get(bot, self._elo[other])
            return self._random.expovariate(1 / (1 + (gap / _NEAR) ** 2))

        return sorted((other for other in pool if other != bot), key=draw)[:count]

"""Limits how much of the service one team can use."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from arena.competition.errors import LimitExceeded
from arena.competition.registry import RateLimitKind, Registry, Team
from arena.config.competition import TeamLimits


class RateLimits:
    def __init__(self, limits: TeamLimits, registry: Registry) -> None:
        self._limits = limits
        self._registry = registry
        self._streams: Counter[str] = Counter()

    async def count(self, team: Team, kind: RateLimitKind) -> None:
        """Counts one request against the team's hourly limit, or refuses it."""
        is_trial = kind is RateLimitKind.TRIAL
        limit = self._limits.trials_an_hour if is_trial else self._limits.submissions_an_hour
        if wait := await asyncio.to_thread(self._registry.attempt, team.name, kind, limit):
            raise LimitExceeded(
                f"{team.name} has reached the limit on {kind}, which is {limit} an hour. "
                f"Try again in {math.ceil(wait / 60)} min."
            )

    @contextmanager
    def stream(self, team: Team) -> Iterator[None]:
        """Counts a long request while it lasts: an upload, an unrated match or a remote bot."""
        limit = self._limits.streams
        if self._streams[team.name] >= limit:
            raise LimitExceeded(
                f"{team.name} has reached the limit on open streams, which is {limit}. "
                "Stop a remote bot, or wait for the verdict on an upload."
            )
        self._streams[team.name] += 1
        try:
            yield
        finally:
            self._streams[team.name] -= 1


class PerTeamSemaphore:
    """Gives slots to teams in the order in which they ask. A team holds one slot at a time."""

    def __init__(self, slots: int) -> None:
        self._slots = asyncio.Semaphore(slots)
        self._teams: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def must_wait(self, team: str) -> bool:
        return self._slots.locked() or self._teams[team].locked()

    @asynccontextmanager
    async def take(self, team: str) -> AsyncIterator[None]:
        async with self._teams[team], self._slots:
            yield

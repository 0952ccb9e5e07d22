"""Limits how much of the service one team can use."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from arena.competition.errors import LimitExceeded
from arena.competition.registry.records import Team
from arena.competition.registry.registry import Allowance, RateLimitKind, Registry
from arena.config.service import TeamLimits

_REFUSED_AN_HOUR = 60
"""A file that is refused is no submission, but reading it is work too."""


class RateLimits:
    def __init__(self, limits: TeamLimits, registry: Registry) -> None:
        self._limits = limits
        self._hourly = {
            RateLimitKind.SUBMISSION: limits.submissions_an_hour,
            RateLimitKind.UPLOAD: limits.submissions_an_hour + _REFUSED_AN_HOUR,
            RateLimitKind.TRIAL: limits.trials_an_hour,
        }
        self._registry = registry
        self._streams: Counter[str] = Counter()

    def allowance(self, team: Team, kind: RateLimitKind) -> Allowance:
        return self._registry.allowance(team.name, kind, self._hourly[kind])

    def check(self, team: Team, kind: RateLimitKind) -> None:
        """Refuses a request if the team has none left for this hour, and counts nothing."""
        self._require(team, kind, self.allowance(team, kind))

    async def count(self, team: Team, kind: RateLimitKind) -> None:
        """Counts one request against the team's hourly limit, or refuses it."""
        before = await asyncio.to_thread(
            self._registry.attempt, team.name, kind, self._hourly[kind]
        )
        self._require(team, kind, before)

    def _require(self, team: Team, kind: RateLimitKind, allowance: Allowance) -> None:
        if not allowance.left and allowance.grows_at:
            minutes = math.ceil((allowance.grows_at - time.time()) / 60)
            raise LimitExceeded(
                f"{team.name} has reached the limit on {kind}, which is {self._hourly[kind]} an "
                f"hour. Try again in {minutes} min."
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

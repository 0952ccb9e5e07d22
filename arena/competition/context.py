"""What the parts of a running service share."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from arena.competition.auth import AccessControl
from arena.competition.ladder import Ladder
from arena.competition.registry import Registry
from arena.config.competition import Competition
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore


class PerTeamSemaphore:
    """Shares some places among teams in the order that they ask. A team holds one at a time."""

    def __init__(self, places: int) -> None:
        self._places = asyncio.Semaphore(places)
        self._teams: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def must_wait(self, team: str) -> bool:
        return self._places.locked() or self._teams[team].locked()

    @asynccontextmanager
    async def take(self, team: str) -> AsyncIterator[None]:
        async with self._teams[team], self._places:
            yield


@dataclass(frozen=True)
class ServiceContext:
    config: Competition
    worker_settings: WorkerSettings
    registry: Registry
    access: AccessControl
    ladder: Ladder
    archives: ArchiveStore
    """Holds every version that has qualified."""
    check_slots: PerTeamSemaphore
    """For checks and unrated matches, which run beside the service and not on the fleet."""
    log: Callable[[str], None]

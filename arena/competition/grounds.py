"""What the parts of a running service share."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from arena.competition.config import Competition
from arena.competition.gate import Gate
from arena.competition.ladder import Ladder
from arena.competition.registry import Registry
from arena.packages.archive import Shelf
from arena.play.orders import Conditions


class Turns:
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
class Grounds:
    config: Competition
    conditions: Conditions
    registry: Registry
    gate: Gate
    ladder: Ladder
    shelf: Shelf
    """Holds every version that has qualified."""
    trials: Turns
    """For checks and unrated matches, which run beside the service and not on the fleet."""
    log: Callable[[str], None]

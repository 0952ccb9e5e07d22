"""Shares a few slots fairly, so that no team or visitor can make the others wait for long."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from arena.competition.errors import LimitExceeded
from arena.hosting.files.threads import in_thread

T = TypeVar("T")


class Place(NamedTuple):
    """Where a request stands among its team's own: by line, then by number, then by age."""

    line: tuple[float, ...] = (math.inf,)
    number: int = 0
    room: float = math.inf
    """The most requests in its line, including one that holds a slot."""


LAST = Place()


class CrowdedOut(LimitExceeded):
    """The request's line was full, and the request was the last in it."""


@dataclass(order=True)
class _Request:
    place: Place
    turn: asyncio.Future[bool] = field(compare=False)
    """True when it has its slot, and False if it is crowded out."""


class Turns:
    """Gives slots to teams in the order in which they ask. A team holds one slot at a time."""

    def __init__(self, slots: float, extra: Callable[[], int] = lambda: 0) -> None:
        """`extra` says how many more slots there are at the moment."""
        self._slots, self._extra = slots, extra
        self._holding: dict[str, _Request] = {}
        self._waiting: dict[str, list[_Request]] = {}

    def must_wait(self, team: str) -> bool:
        return len(self._holding) >= self._slots + self._extra() or team in self._holding

    @asynccontextmanager
    async def take(self, team: str, place: Place = LAST) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        request = _Request(place, loop.create_future())
        self._waiting.setdefault(team, []).append(request)
        self._limit(team, place)
        loop.call_soon(self._hand_out)  # Requests that arrive together are ordered together.
        try:
            if not await request.turn:
                raise CrowdedOut("You have too many requests in progress. Try again soon.")
            yield
        finally:
            if self._holding.get(team) is request:
                del self._holding[team]
                # Those who asked during its turn go before its next one.
                self._waiting[team] = self._waiting.pop(team, [])
            self._hand_out()

    async def run(self, team: str, function: Callable[..., T], *arguments: object) -> T:
        """Works in a thread. That can't be stopped, so a caller who leaves keeps the slot."""
        async with self.take(team):
            return await in_thread(function, *arguments)

    def _limit(self, team: str, place: Place) -> None:
        line = place.line
        waiting = sorted(each for each in self._still_waiting(team) if each.place.line == line)
        holds = team in self._holding and self._holding[team].place.line == line
        if len(waiting) + holds > place.room:
            waiting[-1].turn.set_result(False)

    def _hand_out(self) -> None:
        for team in list(self._waiting):
            if not (waiting := self._still_waiting(team)):
                del self._waiting[team]
            elif not self.must_wait(team):
                self._holding[team] = min(waiting)
                self._holding[team].turn.set_result(True)

    def _still_waiting(self, team: str) -> list[_Request]:
        self._waiting[team] = [each for each in self._waiting[team] if not each.turn.done()]
        return self._waiting[team]

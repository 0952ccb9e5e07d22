"""Follows the checks and plays the unrated matches that a browser has started.

Both can outlast a request, so their pages ask again until there is a result. All of this is kept
only in memory. A check's verdict is stored with its submission.
"""

import asyncio
import secrets
from collections import defaultdict, deque
from collections.abc import Awaitable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from starlette.exceptions import HTTPException

from arena.competition.errors import Unavailable
from arena.competition.ladder.unrated import UnratedMatch
from arena.competition.registry.records import Team
from arena.competition.tasks import Tasks
from arena.competition.team import Updates
from arena.report.queries.matches import label_versions
from arena.report.site.replay_page import page_of_match
from arena.store.records import BoardInfo
from leaderboards.site.content import ReplayPage

_MATCHES_KEPT = 5
_PROGRESS_KEPT = 200
_REFUSAL_SECONDS = 0.5
"""A match that is refused within this time is refused on the page that asked for it."""


@dataclass(frozen=True)
class WatchableMatch:
    page: ReplayPage
    own_faults: Sequence[str]


@dataclass(frozen=True)
class RequestedMatch:
    id: str
    board: str
    opponent: str
    task: asyncio.Task[WatchableMatch]

    def result(self) -> WatchableMatch | None:
        """Returns None while it is being played, and raises the error if it failed."""
        return self.task.result() if self.task.done() else None


class BackgroundWork:
    def __init__(self) -> None:
        self._tasks = Tasks()
        self._progress: dict[tuple[str, int], deque[str]] = {}
        self._matches: defaultdict[str, deque[RequestedMatch]] = defaultdict(
            lambda: deque(maxlen=_MATCHES_KEPT)
        )

    async def close(self) -> None:
        await self._tasks.cancel()

    def follow_check(self, team: Team, number: int, updates: Updates) -> None:
        async def follow() -> None:
            reports = self._progress[team.name, number] = deque(maxlen=_PROGRESS_KEPT)
            try:
                with suppress(Unavailable):  # The service is stopping, and will check it later.
                    async with aclosing(updates):
                        async for update in updates:
                            reports.extend(filter(None, [update.progress]))
            finally:
                del self._progress[team.name, number]

        self._tasks.start(follow())

    def progress_of(self, team: Team, number: int) -> list[str]:
        return list(self._progress.get((team.name, number), ()))

    async def start_match(
        self, team: Team, board: str, opponent: str, playing: Awaitable[UnratedMatch]
    ) -> RequestedMatch:
        async def play() -> WatchableMatch:
            return await asyncio.to_thread(_watchable, await playing)

        match = RequestedMatch(secrets.token_hex(8), board, opponent, self._tasks.start(play()))
        await asyncio.wait([match.task], timeout=_REFUSAL_SECONDS)
        match.result()
        self._matches[team.name].appendleft(match)
        return match

    def matches_of(self, team: Team) -> list[RequestedMatch]:
        """Returns the team's latest unrated matches, newest first."""
        return list(self._matches[team.name])

    def match(self, team: Team, id: str) -> RequestedMatch:
        for match in self._matches[team.name]:
            if match.id == id:
                return match
        raise HTTPException(
            404,
            f"Your team has no such match. Only its last {_MATCHES_KEPT} unrated matches are "
            "kept, and only until the service is restarted.",
        )


def _watchable(played: UnratedMatch) -> WatchableMatch:
    labels = label_versions(played.match.lineup.members)
    facts = BoardInfo.of(played.replay.board)
    page = page_of_match(played.match, played.replay, played.faults, facts, labels)
    return WatchableMatch(page, played.own_faults)

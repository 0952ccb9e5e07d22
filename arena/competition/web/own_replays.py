"""Adds a team's own notes to the replay of a ladder match, when that team is signed in."""

import asyncio
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena.competition.context import ServiceContext
from arena.competition.queries import own_seats
from arena.competition.rate_limits import PerTeamSemaphore
from arena.competition.registry import Team
from arena.competition.web import forms
from arena.competition.web.overview import of_round
from arena.competition.web.rendering import PRIVATE, navigation
from arena.competition.web.sessions import Sessions
from arena.lineups import MatchId
from arena.report.replay_page import replay_page
from arena.store.reader import read
from engine.errors import ArenaError, BadInput
from leaderboards.site import pages, paths


class OwnReplays:
    def __init__(
        self,
        service: ServiceContext,
        sessions: Sessions,
        public_page: Callable[[Request], Awaitable[Response]],
    ) -> None:
        self._service, self._sessions, self._public_page = service, sessions, public_page
        self._turns = PerTeamSemaphore(1)

    def routes(self) -> list[Route]:
        """They have the addresses of the public replays, so every link to a match leads here."""
        return [Route(f"/{paths.match('{id}')}", self._respond)] * self._service.config.notes

    async def _respond(self, request: Request) -> Response:
        if team := self._sessions.team_of(forms.get_cookie(request)):
            async with self._turns.take(team.name):
                if body := await asyncio.to_thread(self._make, team, request.path_params["id"]):
                    return HTMLResponse(body, headers=PRIVATE)
        return await self._public_page(request)

    def _make(self, team: Team, id: str) -> bytes | None:
        """Returns None unless it is a rated match that the team played."""
        round = self._service.round
        try:
            with read(round.folder) as store:
                match = store.match(MatchId.parse(id))
                if not (seats := own_seats(match, team.name)) or not store.is_rated(match):
                    return None
                page = replay_page(store, match, or_broken=True, notes_of=seats)
        except (BadInput, ArenaError):
            return None
        bar = navigation(f"{of_round('The ladder', round)}, with your bot's notes")
        return pages.replay(page, self._service.config.title, bar)

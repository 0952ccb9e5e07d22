"""Adds a team's own notes to the replay of a ladder match, when that team is signed in."""

from dataclasses import replace

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena.competition.ladder.context import ServiceContext
from arena.competition.ladder.unrated import own_seats
from arena.competition.registry.records import Team
from arena.competition.registry.sessions import Sessions
from arena.competition.service.web import forms
from arena.competition.service.web.overview import ResultsView
from arena.competition.service.web.rendering import PRIVATE
from arena.competition.service.web.results import ResultPages
from arena.competition.turns import Turns
from arena.lineups import MatchId
from arena.report.site.replay_page import replay_page
from arena.store.reader import read
from engine.errors import ArenaError, BadInput
from leaderboards.site import pages, paths


class OwnReplays:
    def __init__(self, service: ServiceContext, sessions: Sessions, public: ResultPages) -> None:
        self._service, self._sessions, self._public = service, sessions, public
        self._turns = Turns(1)

    def routes(self) -> list[Route]:
        """They have the addresses of the public replays, so every link to a match leads here."""
        route = Route("/{address:path}" + paths.match("{id}"), self._respond)
        return [route] if self._service.config.notes else []

    async def _respond(self, request: Request) -> Response:
        if team := self._sessions.team_of(forms.get_cookie(request)):
            address, id = request.path_params["address"], request.path_params["id"]
            view = (await self._public.overview()).views.get(address)
            if view and view.live:
                body = await self._turns.run(team.name, self._make, team, view, id)
                if body:
                    return HTMLResponse(body, headers=PRIVATE)
        return await self._public.respond(request)

    def _make(self, team: Team, view: ResultsView, id: str) -> bytes | None:
        """Returns None unless it is a rated match that the team played."""
        try:
            with read(view.folder) as store:
                match = store.match(MatchId.parse(id))
                if not (seats := own_seats(match, team.name)) or not store.is_rated(match):
                    return None
                page = replay_page(store, match, or_broken=True, notes_of=seats)
        except (BadInput, ArenaError):
            return None
        bar = replace(view.navigation, showing=f"{view.navigation.showing}, with your bot's notes")
        return pages.replay(page, self._service.config.title, bar)

"""The pages on which a signed-in team plays against a bot itself."""

import asyncio
from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.competition.errors import Unauthenticated
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.records import Team
from arena.competition.registry.sessions import Sessions
from arena.competition.service.web import addresses, forms
from arena.competition.service.web.problems import REFUSALS, status_of, to_sign_in
from arena.competition.service.web.rendering import navigation, redirect, root_of
from arena.competition.team import Operations
from arena.devtools.browser import page as table_page
from engine.game import Board
from engine.roles import fixed_roles


class TablePages:
    def __init__(self, service: ServiceContext, operations: Operations, sessions: Sessions) -> None:
        self._service, self._operations, self._sessions = service, operations, sessions

    def routes(self) -> list[Route]:
        methods = ["GET", "POST"]
        return [
            Route(f"/{addresses.NEW_TABLE}", self._new, methods=methods),
            Route(f"/{addresses.table('{id}')}{{part:path}}", self._table, methods=methods),
        ]

    async def _new(self, request: Request) -> Response:
        if (team := self._sessions.team_of(forms.get_cookie(request))) is None:
            return to_sign_in(request)
        if request.method != "POST":
            return await self._form(request, team)
        form = await forms.read_form(request)
        slot, _, board = forms.text_field(form, "seat").partition(" ")
        number = int(slot) if slot.isdecimal() and len(slot) < 4 else -1
        try:
            id = self._operations.begin_table(
                team, board, number, forms.text_field(form, "opponent")
            )
        except REFUSALS as refusal:
            return await self._form(request, team, refusal)
        return redirect(request, addresses.table(id))

    async def _form(
        self, request: Request, team: Team, refusal: Exception | None = None
    ) -> Response:
        boards, tables = self._service.round.config.boards, self._operations.tables
        values = {
            "team": team,
            "slots": {board: await asyncio.to_thread(_slots, board) for board in boards},
            "opponents": tables.opponents(team),
            "latest": tables.latest(team),
        }
        return forms.form_page(request, "new_table.html", values, refusal)

    async def _table(self, request: Request) -> Response:
        """The page's script asks for the other parts, and needs their refusals as JSON."""
        if not (part := request.path_params["part"]):
            return await self._respond(request, part)
        try:
            return await self._respond(request, part)
        except REFUSALS as refusal:
            return table_page.refusal(str(refusal), status_of(refusal))
        except HTTPException as refusal:
            return table_page.refusal(refusal.detail, refusal.status_code)

    async def _respond(self, request: Request, part: str) -> Response:
        cookie = forms.get_cookie(request)
        if (team := self._sessions.team_of(cookie)) is None:
            raise Unauthenticated("You are no longer signed in. Reload the page to sign in.")
        table = self._operations.table(team, request.path_params["id"])
        if (request.method, part) == ("POST", table_page.MOVE):
            return table_page.move(table, await forms.read_form(request))
        return await table_page.show(
            table,
            request,
            part,
            root=root_of(request),
            navigation=navigation(self._service.config.title),
            csrf=forms.csrf_token(cookie),
            links=[
                ("Rules", addresses.rules(table.board.game.id)),
                ("New match", addresses.NEW_TABLE),
            ],
        )


@cache
def _slots(board: Board) -> list[str]:
    """The words for each slot, such as "seats 0, 2 (robber)"."""
    roles = None if board.game.takes_maps else fixed_roles(board)  # Dealing may need a map.
    return [
        f"{'seats' if len(slot) > 1 else 'seat'} {', '.join(map(str, slot))}"
        + (f" ({roles[slot[0]]})" if roles and roles[slot[0]] != f"seat {slot[0]}" else "")
        for slot in board.slots
    ]

"""The pages of a team that is signed in. They call the same operations as the gRPC front."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena.competition.context import ServiceContext
from arena.competition.entries import has_withdrawn
from arena.competition.errors import NotFound, Unauthenticated
from arena.competition.listener import Listener
from arena.competition.operations import Operations, Updates
from arena.competition.registry import SubmissionState, Team
from arena.competition.web import addresses, forms
from arena.competition.web.background import BackgroundWork
from arena.competition.web.overview import Overview
from arena.competition.web.problems import REFUSALS, status_of
from arena.competition.web.rendering import PRIVATE, navigation, page, redirect
from arena.competition.web.sessions import Sessions
from arena.competition.web.uploading import as_archive
from copsarena.v1 import competition_pb2 as pb
from leaderboards.site import pages

TeamPage = Callable[[Request, Team], Awaitable[Response]]

_FAULTS_SHOWN = 20


class TeamPages:
    """No address names a team. The session alone decides whose page it is."""

    def __init__(
        self,
        service: ServiceContext,
        operations: Operations,
        sessions: Sessions,
        listener: Listener,
        overview: Callable[[], Awaitable[Overview]],
    ) -> None:
        self._service, self._operations = service, operations
        self._sessions, self._listener = sessions, listener
        self._overview = overview
        self._background = BackgroundWork()

    async def close(self) -> None:
        await self._background.close()

    def routes(self) -> list[Route]:
        shown: dict[str, TeamPage] = {
            "/team": self._home,
            "/team/submissions/{number}": self._submission,
            "/team/faults": self._faults,
            "/team/withdrawal": self._confirm_withdrawal,
            "/team/unrated/{id}": self._unrated,
            "/unrated/{id}": self._unrated_replay,
        }
        posted: dict[str, TeamPage] = {
            "/team/upload": self._upload,
            "/team/restore": self._restore,
            "/team/withdraw": self._withdraw,
            "/team/play": self._play,
        }
        # After a refusal, the browser shows the form's address, and may open it again.
        shown |= dict.fromkeys([*posted, "/team/"], _go_home)
        return [
            Route(path, partial(self._as_team, respond), methods=[method], name=path)
            for method, pages_by_path in (("GET", shown), ("POST", posted))
            for path, respond in pages_by_path.items()
        ]

    async def _as_team(self, respond: TeamPage, request: Request) -> Response:
        team = self._sessions.team_of(forms.get_cookie(request))
        if team is None:
            return redirect(request, "sign-in")
        try:
            return await respond(request, team)
        except Unauthenticated:
            return redirect(request, "sign-in")
        except REFUSALS as refusal:
            return await self._home(request, team, refusal)

    def _page(
        self, request: Request, team: Team, template: str, values: Mapping[str, object], **how: Any
    ) -> Response:
        csrf = forms.csrf_token(forms.get_cookie(request))
        shared = {"team": team, "csrf": csrf, "config": self._service.config}
        return page(request, template, {**shared, **values}, **how)

    async def _home(
        self, request: Request, team: Team, refusal: Exception | None = None
    ) -> Response:
        status, round = await self._operations.status(team), self._operations.round_for(team)
        is_withdrawn = partial(has_withdrawn, self._service.registry, team, round)
        values = {
            "problem": refusal and str(refusal),
            "status": status,
            "state_of": _state,
            "round": round,
            "now": time.time(),
            "has_withdrawn": not status.HasField("entry") and await asyncio.to_thread(is_withdrawn),
            "played": self._service.round,
            "opponents": sorted(self._service.ladder.entrants, key=str.casefold),
            "views": (await self._overview()).views,
            "matches": self._background.matches_of(team),
        }
        code = status_of(refusal) if refusal else 200
        return self._page(request, team, "team.html", values, status=code)

    async def _upload(self, request: Request, team: Team) -> Response:
        size = forms.body_size(request) - forms.SMALL_FORM
        async with self._operations.receiving(team, size):
            # Without this, the connection would count as idle until we answer.
            self._listener.assign_peer_to_team(request.state.peer, team.name)
            form = await forms.read_form(request, with_file=True)
        try:
            async with as_archive(form.get("bot")) as (size, chunks):
                updates = self._operations.submit(team, size, chunks)
                return await self._follow(request, team, updates)
        finally:
            await form.close()

    async def _restore(self, request: Request, team: Team) -> Response:
        number = forms.text_field(await forms.read_form(request), "number")
        return await self._follow(request, team, self._operations.restore(team, _number(number)))

    async def _follow(self, request: Request, team: Team, updates: Updates) -> Response:
        """Answers as soon as the submission is safe. Its page then shows the check."""
        number = (await anext(updates)).received.number
        self._background.follow_check(team, number, updates)
        return redirect(request, addresses.submission(number))

    async def _submission(self, request: Request, team: Team) -> Response:
        submission = self._operations.submission(team, _number(request.path_params["number"]))
        progress = self._background.progress_of(team, submission.number)
        values = {"submission": submission, "progress": progress}
        is_pending = submission.state is SubmissionState.PENDING
        return self._page(request, team, "submission.html", values, refresh=is_pending)

    async def _faults(self, request: Request, team: Team) -> Response:
        """`in` is the address of a public ladder or final. The default is the current ladder."""
        bot, address = (request.query_params.get(key, "") for key in ("bot", "in"))
        view = (await self._overview()).views.get(address)
        if view is None:
            raise NotFound("There is no such ladder or final.")
        found = await self._operations.faults(team, bot, _FAULTS_SHOWN, view.folder)
        values = {"bot": bot, "found": found, "view": view, "address": address}
        return self._page(request, team, "faults.html", values)

    async def _confirm_withdrawal(self, request: Request, team: Team) -> Response:
        return self._page(request, team, "withdrawal.html", {})

    async def _withdraw(self, request: Request, team: Team) -> Response:
        await forms.read_form(request)
        await self._operations.withdraw(team)
        return redirect(request, "team")

    async def _play(self, request: Request, team: Team) -> Response:
        form = await forms.read_form(request)
        board, opponent = forms.text_field(form, "board"), forms.text_field(form, "opponent")
        playing = self._operations.play_unrated(team, board, opponent)
        match = await self._background.start_match(team, board, opponent, playing)
        return redirect(request, addresses.unrated(match.id))

    async def _unrated(self, request: Request, team: Team) -> Response:
        match = self._background.match(team, request.path_params["id"])
        values = {"match": match, "result": match.result()}
        return self._page(request, team, "unrated.html", values, refresh=not values["result"])

    async def _unrated_replay(self, request: Request, team: Team) -> Response:
        match = self._background.match(team, request.path_params["id"])
        if (result := match.result()) is None:
            return redirect(request, addresses.unrated(match.id))
        frame = self._service.config.title, navigation("An unrated match")
        return HTMLResponse(pages.replay(result.page, *frame), headers=PRIVATE)


async def _go_home(request: Request, team: Team) -> Response:
    return redirect(request, "team")


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise NotFound("A submission is named by its number.")
    return int(text)


def _state(submission: pb.Submission) -> str:
    return pb.Submission.State.Name(submission.state).removeprefix("STATE_").lower()

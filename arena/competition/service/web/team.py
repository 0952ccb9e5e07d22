"""The pages of a team that is signed in. They call the same operations as the gRPC front."""

import asyncio
import time

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena.competition.errors import NotFound, Unauthenticated
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.records import StaffMember, SubmissionState, Team
from arena.competition.registry.sessions import Sessions
from arena.competition.service.listener import Listener
from arena.competition.service.web import addresses, forms
from arena.competition.service.web.background import BackgroundWork
from arena.competition.service.web.problems import REFUSALS, to_sign_in
from arena.competition.service.web.rendering import PRIVATE, navigation, redirect
from arena.competition.service.web.results import ResultPages
from arena.competition.service.web.signed_in import Page, guarded_routes
from arena.competition.service.web.uploading import as_archive, name_of
from arena.competition.team import Operations, Updates
from leaderboards.site import pages

_FAULTS_SHOWN = 20


class TeamPages:
    """No address names a team. The session alone decides whose page it is."""

    def __init__(
        self,
        service: ServiceContext,
        operations: Operations,
        sessions: Sessions,
        listener: Listener,
        results: ResultPages,
    ) -> None:
        self._service, self._operations = service, operations
        self._sessions, self._listener = sessions, listener
        self._results = results
        self._background = BackgroundWork()

    async def close(self) -> None:
        await self._background.close()

    def routes(self) -> list[Route]:
        shown: dict[str, Page[Team]] = {
            "/team": self._home,
            "/team/submissions/{number}": self._submission,
            "/team/faults": self._faults,
            "/team/counters": self._counters,
            "/team/withdrawal": self._confirm_withdrawal,
            "/team/unrated/{id}": self._unrated,
            "/unrated/{id}": self._unrated_replay,
        }
        posted: dict[str, Page[Team]] = {
            "/team/upload": self._upload,
            "/team/restore": self._restore,
            "/team/withdraw": self._withdraw,
            "/team/play": self._play,
        }
        return guarded_routes(self._as_team, "team", shown, posted)

    async def _as_team(self, respond: Page[Team], request: Request) -> Response:
        team = self._sessions.holder_of(forms.get_cookie(request))
        if isinstance(team, StaffMember) and request.method != "POST":
            return redirect(request, addresses.STAFF)
        if not isinstance(team, Team):
            return to_sign_in(request)
        try:
            return await respond(request, team)
        except Unauthenticated:
            return to_sign_in(request)
        except REFUSALS as refusal:
            return await self._home(request, team, refusal)

    async def _home(
        self, request: Request, team: Team, refusal: Exception | None = None
    ) -> Response:
        getting = self._operations.status(team), self._results.overview()
        status, overview = await asyncio.gather(*getting)
        round, ledger = self._operations.round_for(team), self._operations.ledger(team)
        own = (await asyncio.to_thread(ledger.submissions, round)).get(team.name)
        values = {
            "team": team,
            "status": status,
            "own": own,
            "sent": self._operations.submissions(team),
            "ratings": await self._results.version_ratings(overview) if status.versions else {},
            "round": round,
            "rounds": self._operations.rounds_to_choose(team),
            "now": time.time(),
            "has_withdrawn": not own and ledger.has_withdrawn(team.name, round),
            "played": self._service.round,
            "opponents": sorted(self._service.ladder.entrants, key=str.casefold),
            "views": overview.views,
            "matches": self._background.matches_of(team),
        }
        return forms.form_page(request, "team.html", values, refusal, refresh=True)

    async def _upload(self, request: Request, team: Team) -> Response:
        size = forms.body_size(request) - forms.SMALL_FORM
        async with self._operations.receiving(
            team, size, may_repeat=forms.may_be_repeated(request)
        ):
            # Without this, the connection would count as idle until we answer.
            self._listener.assign_peer_to_team(request.state.peer, team.name)
            form = await forms.read_form(request, with_file=True)
        try:
            async with as_archive(form.get("bot")) as (size, chunks):
                round = forms.text_field(form, "round")
                label = forms.text_field(form, "label") or name_of(form.get("bot"))
                updates = self._operations.submit(team, size, chunks, round, label)
                return await self._follow(request, team, updates)
        finally:
            await form.close()

    async def _restore(self, request: Request, team: Team) -> Response:
        form = await forms.read_form(request)
        number = forms.number(forms.text_field(form, "number"))
        round = forms.text_field(form, "round")
        return await self._follow(request, team, self._operations.restore(team, number, round))

    async def _follow(self, request: Request, team: Team, updates: Updates) -> Response:
        """Answers as soon as the submission is safe. Its page then shows the check."""
        number = (await anext(updates)).received.number
        self._background.follow_check(team, number, updates)
        return redirect(request, addresses.submission(number))

    async def _submission(self, request: Request, team: Team) -> Response:
        submission = self._operations.submission(team, forms.number(request.path_params["number"]))
        progress = self._background.progress_of(team, submission.number)
        values = {"team": team, "submission": submission, "progress": progress}
        is_pending = submission.state is SubmissionState.PENDING
        return forms.form_page(request, "submission.html", values, refresh=is_pending)

    async def _faults(self, request: Request, team: Team) -> Response:
        values = await faults_of(request, team, self._operations, self._results)
        return forms.form_page(request, "faults.html", values)

    async def _counters(self, request: Request, team: Team) -> Response:
        found = await self._operations.counters(team)
        return forms.form_page(request, "team_counters.html", {"team": team, "found": found})

    async def _confirm_withdrawal(self, request: Request, team: Team) -> Response:
        return forms.form_page(request, "withdrawal.html", {"team": team})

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
        values = {"team": team, "match": match, "result": match.result()}
        return forms.form_page(request, "unrated.html", values, refresh=not values["result"])

    async def _unrated_replay(self, request: Request, team: Team) -> Response:
        match = self._background.match(team, request.path_params["id"])
        if (result := match.result()) is None:
            return redirect(request, addresses.unrated(match.id))
        frame = self._service.config.title, navigation("An unrated match")
        return HTMLResponse(pages.replay(result.page, *frame), headers=PRIVATE)


async def faults_of(
    request: Request, team: Team, operations: Operations, results: ResultPages
) -> dict[str, object]:
    """What faults.html shows. `in` is the address of a ladder or a final, or else the current."""
    bot, address = (request.query_params.get(key, "") for key in ("bot", "in"))
    if (view := (await results.overview()).views.get(address)) is None:
        raise NotFound("There is no such ladder or final.")
    found = await operations.faults(team, bot, _FAULTS_SHOWN, view.folder)
    return {"team": team, "bot": bot, "found": found, "view": view, "address": address}

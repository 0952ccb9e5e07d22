"""The staff's pages. They change things only through the organiser's operations."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.competition.errors import NotFound
from arena.competition.intake import reading
from arena.competition.ladder.context import ServiceContext
from arena.competition.organiser import Organiser
from arena.competition.organiser.announcements import MAX_LENGTH
from arena.competition.registry.announcements import newest_first
from arena.competition.registry.records import StaffMember, SubmissionState, Team
from arena.competition.registry.sessions import Sessions
from arena.competition.service.web import addresses, forms
from arena.competition.service.web.problems import REFUSALS, to_sign_in
from arena.competition.service.web.rendering import redirect
from arena.competition.service.web.results import ResultPages
from arena.competition.service.web.signed_in import Page, guarded_routes
from arena.competition.service.web.team import faults_of
from arena.competition.team import Operations
from arena.config.calendar import ExtraTime
from engine.errors import BadInput

T = TypeVar("T")

_ANNOUNCEMENT_FORM = forms.SMALL_FORM + 12 * MAX_LENGTH
"""A character has up to four bytes, and a browser sends three for each."""


class StaffPages:
    def __init__(
        self,
        service: ServiceContext,
        operations: Operations,
        sessions: Sessions,
        results: ResultPages,
    ) -> None:
        self._service, self._operations = service, operations
        self._sessions, self._results = sessions, results

    def routes(self) -> list[Route]:
        shown: dict[str, Page[StaffMember]] = {
            "/staff": self._home,
            "/staff/team": self._team,
            "/staff/submission": self._submission,
            "/staff/faults": self._faults,
        }
        posted: dict[str, Page[StaffMember]] = {
            "/staff/announce": self._announce,
            "/staff/retract": self._retract,
            "/staff/extend": self._extend,
            "/staff/renew": self._renew,
        }
        return guarded_routes(self._as_staff, addresses.STAFF, shown, posted)

    async def _as_staff(self, respond: Page[StaffMember], request: Request) -> Response:
        member = self._sessions.holder_of(forms.get_cookie(request))
        if not isinstance(member, StaffMember):
            return to_sign_in(request, to="staff")
        return await respond(request, member)

    async def _organise(self, member: StaffMember, operation: Callable[[Organiser], T]) -> T:
        """The log names the member."""
        user, service = f"{member.name} (staff)", self._service
        return await asyncio.to_thread(
            lambda: operation(Organiser(service.registry, service.config, user))
        )

    def _team_named(self, name: str) -> Team:
        try:
            return self._service.registry.team(name)
        except BadInput:
            raise NotFound("There is no such team. It may have been renamed or removed.") from None

    async def _home(
        self,
        request: Request,
        member: StaffMember,
        refusal: Exception | None = None,
        draft: str = "",
    ) -> Response:
        of_teams = partial(Organiser.team_progress, round=self._service.round)
        values = {
            "member": member,
            "teams": await self._organise(member, of_teams),
            "finals": await self._organise(member, Organiser.final_progress),
            "views": (await self._results.overview()).views,
            "announcements": newest_first(self._service.registry),
            "max_length": MAX_LENGTH,
            "round": self._service.round,
            "draft": draft,
        }
        return forms.form_page(request, "staff.html", values, refusal, refresh=True)

    async def _team(self, request: Request, member: StaffMember) -> Response:
        return await self._about(request, request.query_params.get("team", ""))

    async def _about(
        self, request: Request, name: str, done: str = "", refusal: Exception | None = None
    ) -> Response:
        team, service = self._team_named(name), self._service
        ledger, versions = self._operations.ledger(team), await self._operations.versions(team)
        overview = await self._results.overview()
        values = {
            "team": team,
            "own": (await asyncio.to_thread(ledger.submissions, service.round)).get(team.name),
            "sent": self._operations.submissions(team),
            "versions": versions,
            "ratings": await self._results.version_ratings(overview) if versions else {},
            "views": overview.views,
            "rounds": [round for round in service.rounds if round.deadline],
            "done": done,
            "round": self._service.round,
        }
        return forms.form_page(request, "staff_team.html", values, refusal)

    async def _submission(self, request: Request, member: StaffMember) -> Response:
        name, number, file = (request.query_params.get(k, "") for k in ("team", "number", "file"))
        team = self._team_named(name)
        submission = self._operations.submission(team, forms.number(number))
        code = await asyncio.to_thread(reading.read_file, self._service.registry, submission, file)
        limits = {"max_files": reading.MAX_FILES, "max_bytes": reading.MAX_BYTES}
        values = {"team": team, "submission": submission, "code": code, **limits}
        is_pending = submission.state is SubmissionState.PENDING
        return forms.form_page(request, "staff_submission.html", values, refresh=is_pending)

    async def _faults(self, request: Request, member: StaffMember) -> Response:
        team = self._team_named(request.query_params.get("team", ""))
        values = await faults_of(request, team, self._operations, self._results)
        return forms.form_page(request, "faults.html", {"for_staff": True, **values})

    async def _announce(self, request: Request, member: StaffMember) -> Response:
        form = await forms.read_form(request, max_size=_ANNOUNCEMENT_FORM)
        text = forms.text_field(form, "text")
        try:
            await self._organise(member, lambda organiser: organiser.announce(text))
        except REFUSALS as refusal:
            return await self._home(request, member, refusal, text)
        return redirect(request, f"{addresses.STAFF}#announcements")

    async def _retract(self, request: Request, member: StaffMember) -> Response:
        number = forms.number(forms.text_field(await forms.read_form(request), "number"))
        try:
            await self._organise(member, lambda organiser: organiser.retract(number))
        except REFUSALS as refusal:
            return await self._home(request, member, refusal)
        return redirect(request, f"{addresses.STAFF}#announcements")

    async def _extend(self, request: Request, member: StaffMember) -> Response:
        form = await forms.read_form(request)
        name, time, round = (forms.text_field(form, key) for key in ("team", "time", "round"))
        try:
            extend = partial(Organiser.extend, name=name, time=_extra(time), round_name=round)
            done = await self._organise(member, extend)
        except REFUSALS as refusal:
            return await self._about(request, name, refusal=refusal)
        return await self._about(request, name, " ".join(done))

    async def _renew(self, request: Request, member: StaffMember) -> Response:
        team = self._team_named(forms.text_field(await forms.read_form(request), "team"))
        tokens: dict[str, str] = {}
        await self._organise(member, lambda organiser: organiser.renew(team.name, tokens.update))
        values = {"team": team, "token": tokens[team.name]}
        return forms.form_page(request, "staff_token.html", values)


def _extra(text: str) -> ExtraTime:
    try:
        return ExtraTime.parse(text)
    except ValueError as error:
        raise BadInput(f"{error}.") from None

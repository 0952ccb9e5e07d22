"""The pages on which a visitor signs up, in and out."""

import asyncio
import logging
import math
import time

from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.competition.errors import LimitExceeded, NotAllowedNow, Unauthenticated
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.names import Names, checked, tidy
from arena.competition.registry.records import Team
from arena.competition.registry.registry import hash_token
from arena.competition.registry.sessions import Holder, Sessions, new_cookie
from arena.competition.service.listener import client_network
from arena.competition.service.web import addresses, forms
from arena.competition.service.web.problems import REFUSALS
from arena.competition.service.web.rendering import page, redirect
from arena.config.web import SignUpSettings
from engine.errors import BadInput

_WRONG_TRIES = RateLimitItemPerMinute(20)
"""For one address, with tokens and invitation codes counted apart."""
_SIGN_INS = RateLimitItemPerMinute(20)
"""For one token."""

logger = logging.getLogger(__name__)


class SignInPages:
    def __init__(self, service: ServiceContext, sessions: Sessions) -> None:
        self._service, self._sessions = service, sessions
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._signing_up = asyncio.Lock()

    def routes(self) -> list[Route]:
        return [
            Route("/sign-in", self._sign_in, methods=["GET", "POST"]),
            Route("/sign-out", self._sign_out, methods=["POST"]),
            Route("/sign-up", self._sign_up, methods=["GET", "POST"]),
        ]

    async def _sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return self._form(request, "sign_in.html")
        token = forms.text_field(await forms.read_form(request), "token")
        try:
            holder = self._holder_of(token, address_of(request))
        except REFUSALS as refusal:
            return self._form(request, "sign_in.html", refusal)
        home = "team" if isinstance(holder, Team) else addresses.STAFF
        return await self._with_session(request, holder, redirect(request, home))

    def _holder_of(self, token: str, address: str) -> Holder:
        """A right token always works. It can't be guessed, and a class may share one address."""
        holder = self._sessions.holder_with(hash_token(token))
        if holder is None:
            self._check(_WRONG_TRIES, f"token {address}", "wrong tokens from your address")
            self._limiter.hit(_WRONG_TRIES, f"token {address}")
            raise Unauthenticated(
                "This token is wrong, or it is no longer valid. Copy all of its 48 characters. "
                "If you have lost it, the organiser can give you a new one."
            )
        self._check(_SIGN_INS, f"holder {holder.token_hash}", "sign-ins with this token")
        self._limiter.hit(_SIGN_INS, f"holder {holder.token_hash}")
        return holder

    async def _sign_out(self, request: Request) -> Response:
        if not forms.get_cookie(request):  # The first of two clicks has deleted it.
            return redirect(request, "index.html")
        await forms.read_form(request)
        await self._end_session(request)
        return forms.set_cookie(request, redirect(request, "index.html"), "")

    async def _sign_up(self, request: Request) -> Response:
        settings = self._service.config.sign_up
        if settings is None:
            raise HTTPException(404, why_no_sign_up(self._service))
        if request.method != "POST":
            return self._sign_up_form(request)
        form = await forms.read_form(request)
        name, code = tidy(forms.text_field(form, "name")), forms.text_field(form, "code")
        try:
            async with self._signing_up:
                token = await self._add_team(settings, name, code, address_of(request))
        except REFUSALS as refusal:
            return self._sign_up_form(request, refusal, name, code)
        team = self._service.registry.team(name)
        welcome = page(request, "signed_up.html", {"team": team, "token": token})
        return await self._with_session(request, team, welcome)

    def _sign_up_form(
        self, request: Request, refusal: Exception | None = None, name: str = "", code: str = ""
    ) -> Response:
        closed = why_no_sign_up(self._service)
        return self._form(request, "sign_up.html", refusal, name=name, code=code, closed=closed)

    async def _add_team(self, settings: SignUpSettings, name: str, code: str, address: str) -> str:
        """Returns the new team's token."""
        registry = self._service.registry
        # People choose the code, so it can be guessed. Even the right one must wait.
        self._check(_WRONG_TRIES, f"code {address}", "wrong codes from your address")
        if settings.code and not forms.is_same(code, settings.code):
            self._limiter.hit(_WRONG_TRIES, f"code {address}")
            raise Unauthenticated("The invitation code is wrong. Ask the organiser for it.")
        if closed := why_no_sign_up(self._service):
            raise NotAllowedNow(closed)
        if taken := Names(team.name for team in registry.teams()).like(checked(name)):
            raise BadInput(
                f'There is a team "{taken}" already. Choose a name that looks different.'
            )
        everyone = RateLimitItemPerHour(settings.teams_an_hour), "new teams"
        here = RateLimitItemPerHour(settings.teams_an_hour_per_address), f"new teams {address}"
        self._check(*everyone, "new teams")
        self._check(*here, "new teams from your address")
        tokens = await asyncio.to_thread(registry.add_teams, [name])
        self._limiter.hit(*everyone)
        self._limiter.hit(*here)
        logger.info("The team %s signed up from %s.", name, address)
        return tokens[name]

    def _check(self, limit: RateLimitItem, key: str, what: str) -> None:
        if not self._limiter.test(limit, key):
            wait = self._limiter.get_window_stats(limit, key).reset_time - time.time()
            minutes = max(math.ceil(wait / 60), 1)
            raise LimitExceeded(f"There have been too many {what}. Try again in {minutes} min.")

    def _form(
        self, request: Request, template: str, refusal: Exception | None = None, **shown: object
    ) -> Response:
        known = forms.get_cookie(request)
        cookie = known or new_cookie()
        values = {
            "csrf": forms.csrf_token(cookie),
            "is_for_staff": request.query_params.get("to") == "staff",
            "unsent": request.query_params.get("unsent"),
            "may_sign_up": not why_no_sign_up(self._service),
            **shown,
        }
        response = forms.form_page(request, template, values, refusal)
        return response if known else forms.set_cookie(request, response, cookie)

    async def _with_session(self, request: Request, holder: Holder, response: Response) -> Response:
        """Replaces the cookie, so that whoever knew the old one is not signed in."""
        await self._end_session(request)
        cookie = await asyncio.to_thread(self._sessions.start, holder)
        return forms.set_cookie(request, response, cookie)

    async def _end_session(self, request: Request) -> None:
        if self._sessions.holder_of(cookie := forms.get_cookie(request)):
            await asyncio.to_thread(self._sessions.end, cookie)


def why_no_sign_up(service: ServiceContext) -> str | None:
    """Returns None if a new team may sign up now."""
    if (settings := service.config.sign_up) is None:
        return "This competition has no sign-up. Ask the organiser."
    if service.rounds[-1].is_over(time.time()):
        return "Sign-up has closed, because the last deadline has passed."
    if service.registry.count_teams() >= settings.max_teams:
        return "The competition is full. Ask the organiser for a place."
    return None


def address_of(request: Request) -> str:
    return client_network(request.client.host if request.client else "")

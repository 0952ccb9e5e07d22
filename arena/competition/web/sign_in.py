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

from arena.competition.context import ServiceContext
from arena.competition.errors import LimitExceeded, NotAllowedNow, Unauthenticated
from arena.competition.listener import client_network
from arena.competition.registry import Team
from arena.competition.web import forms
from arena.competition.web.problems import REFUSALS, status_of
from arena.competition.web.rendering import page, redirect
from arena.competition.web.sessions import Sessions, new_cookie
from arena.config.web import SignUpSettings
from engine.errors import BadInput

_WRONG_TRIES = RateLimitItemPerMinute(20)
"""For one address, with tokens and invitation codes counted apart."""
_SIGN_INS = RateLimitItemPerMinute(20)
"""For one team."""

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
            team = self._team_with(token, _address(request))
        except REFUSALS as refusal:
            return self._form(request, "sign_in.html", refusal)
        return await self._with_session(request, team, redirect(request, "team"))

    def _team_with(self, token: str, address: str) -> Team:
        """A right token always works. It can't be guessed, and a class may share one address."""
        team = self._service.registry.team_with(token)
        if team is None:
            self._check(_WRONG_TRIES, f"token {address}", "wrong tokens from your address")
            self._limiter.hit(_WRONG_TRIES, f"token {address}")
            raise Unauthenticated(
                "This token is wrong, or it is no longer valid. Copy all of its 48 characters. "
                "If you have lost it, the organiser can give you a new one."
            )
        self._check(_SIGN_INS, f"team {team.name}", "sign-ins of your team")
        self._limiter.hit(_SIGN_INS, f"team {team.name}")
        return team

    async def _sign_out(self, request: Request) -> Response:
        await forms.read_form(request)
        await self._end_session(request)
        return forms.set_cookie(request, redirect(request, "index.html"), "")

    async def _sign_up(self, request: Request) -> Response:
        settings = self._service.config.sign_up
        if settings is None:
            raise HTTPException(404, "This competition has no sign-up. Ask the organiser.")
        if request.method != "POST":
            return self._form(request, "sign_up.html")
        form = await forms.read_form(request)
        name, code = forms.text_field(form, "name"), forms.text_field(form, "code")
        try:
            async with self._signing_up:
                token = await self._add_team(settings, name, code, _address(request))
        except REFUSALS as refusal:
            return self._form(request, "sign_up.html", refusal, name)
        team = self._service.registry.team(name)
        welcome = page(request, "signed_up.html", {"team": team, "token": token})
        return await self._with_session(request, team, welcome)

    async def _add_team(self, settings: SignUpSettings, name: str, code: str, address: str) -> str:
        """Returns the new team's token."""
        registry = self._service.registry
        # People choose the code, so it can be guessed. Even the right one must wait.
        self._check(_WRONG_TRIES, f"code {address}", "wrong codes from your address")
        if settings.code and not forms.is_same(code, settings.code.strip()):
            self._limiter.hit(_WRONG_TRIES, f"code {address}")
            raise Unauthenticated("The invitation code is wrong. Ask the organiser for it.")
        deadline = self._service.rounds[-1].deadline
        if deadline and time.time() > deadline.timestamp():
            raise NotAllowedNow("Sign-up has closed, because the last deadline has passed.")
        teams = registry.teams()
        if len(teams) >= settings.max_teams:
            raise NotAllowedNow("The competition is full. Ask the organiser for a place.")
        if name.casefold() in (team.name.casefold() for team in teams):
            raise BadInput(f'There is a team "{name}" already. Choose another name.')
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
        self, request: Request, template: str, refusal: Exception | None = None, name: str = ""
    ) -> Response:
        known = forms.get_cookie(request)
        cookie = known or new_cookie()
        values = {
            "csrf": forms.csrf_token(cookie),
            "config": self._service.config,
            "problem": refusal and str(refusal),
            "name": name,
        }
        response = page(request, template, values, status=status_of(refusal) if refusal else 200)
        return response if known else forms.set_cookie(request, response, cookie)

    async def _with_session(self, request: Request, team: Team, response: Response) -> Response:
        """Replaces the cookie, so that whoever knew the old one is not signed in."""
        await self._end_session(request)
        cookie = await asyncio.to_thread(self._sessions.start, team)
        return forms.set_cookie(request, response, cookie)

    async def _end_session(self, request: Request) -> None:
        if self._sessions.team_of(cookie := forms.get_cookie(request)):
            await asyncio.to_thread(self._sessions.end, cookie)


def _address(request: Request) -> str:
    return client_network(request.client.host if request.client else "")

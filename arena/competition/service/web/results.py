"""Serves the public pages: the front page, and the pages of each ladder and each final."""

import asyncio
import math
import mimetypes
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from hashlib import blake2b
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.competition.errors import Unavailable
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.ladder.context import ServiceContext
from arena.competition.registry import log
from arena.competition.registry.registry import MetadataKey
from arena.competition.registry.sessions import Sessions
from arena.competition.service.web import addresses, forms, result_jobs
from arena.competition.service.web.bracket import bracket_page
from arena.competition.service.web.job_process import JobProcess
from arena.competition.service.web.overview import Overview, ResultsView, gather_overview
from arena.competition.service.web.page_cache import RefreshingCache, ThrottledThread, within
from arena.competition.service.web.rendering import FOR_TEAMS, PUBLIC, navigation, redirect
from arena.competition.service.web.result_jobs import (
    MAX_RATED_FOLDERS,
    NotLoaded,
    Rated,
    VersionRatings,
)
from arena.competition.service.web.sign_in import address_of
from arena.competition.turns import Place, Turns
from arena.report.site.bot_matches import QUERY_KEYS
from leaderboards.site import pages, paths

_OVERVIEW_SHARE, _RATING_SHARE, _PAGE_SHARE = 0.1, 0.1, 0.5
"""The shares of a CPU for the standings, for each `_Rater`, and for making pages."""
_OVERVIEW_FRESH_FOR, _RATINGS_FRESH_FOR, _PAGE_FRESH_FOR = 1.0, 4.0, 3.0
_SLOW_TO_RATE, _FRONT_PAGE_PATIENCE = 200, 0.5
"""With more teams than this, the front page waits only so long for the ladder's ratings."""
_TEAM_PAGE_PATIENCE = 0.1
_MAX_PAGES = 512
_MAX_PAGES_FOR_A_VISITOR = 100
"""That wait to be made. A whole class may share one address."""
_ASSETS = {paths.asset(name): name for name in pages.ASSETS}
_NO_SUCH_PAGE = "There is no such page."


@dataclass(frozen=True)
class _Content:
    body: bytes

    @cached_property
    def etag(self) -> str:
        return f'"{blake2b(self.body, digest_size=12).hexdigest()}"'


class _Rater:
    """Rates results folders in a process of its own, which starts when it is first needed."""

    def __init__(self, service: ServiceContext) -> None:
        self._service, self._process = service, JobProcess()
        self._thread = ThrottledThread(_RATING_SHARE, lambda: self._process.cpu_time)
        self._ratings = RefreshingCache[Rated](self._thread, MAX_RATED_FOLDERS)
        self.versions: Mapping[Path, VersionRatings] = {}
        """Those of the folder that it rated last."""

    def close(self) -> None:
        self._thread.close()
        self._process.close()

    async def rated(self, view: ResultsView) -> Rated:
        return await self._ratings.get(
            (view.folder, view.frozen_at),
            partial(self._thread.run, partial(self._rate, view)),
            math.inf if view.frozen_at else _RATINGS_FRESH_FOR,
        )

    def _rate(self, view: ResultsView) -> Rated:
        house_bots = self._service.registry.get_metadata(MetadataKey.HOUSE_BOTS)
        job = partial(result_jobs.rate, view, self._service.config.title, house_bots)
        rated = self._process.call(job)
        self.versions = {view.folder: rated.versions}
        return rated


class ResultPages:
    """No database stays open between two pages, because its log would keep growing."""

    def __init__(
        self, service: ServiceContext, sessions: Sessions, scoreboard: LiveScoreboard
    ) -> None:
        self._service, self._sessions, self._scoreboard = service, sessions, scoreboard
        # The front page never waits for an old round's ratings, nor a team's page for any page.
        self._current, self._finished = _Rater(service), _Rater(service)
        self._gathering = ThrottledThread(_OVERVIEW_SHARE)
        self._overviews = RefreshingCache[Overview](self._gathering, 1)
        self._writer, self._is_writer_started = JobProcess(), False
        self._writing = ThrottledThread(_PAGE_SHARE, lambda: self._writer.cpu_time)
        self._pages = RefreshingCache[_Content | None](self._writing, _MAX_PAGES)
        self._turns = Turns(math.inf)

    def close(self) -> None:
        for part in self._gathering, self._writing, self._current, self._finished, self._writer:
            part.close()

    async def overview(self) -> Overview:
        # Every command of the organiser is logged, so the next page shows what it did.
        key = log.length(self._service.registry), self._service.round.number
        gather = partial(
            self._gathering.run, partial(gather_overview, self._service, self._scoreboard)
        )
        return await self._overviews.get(key, gather, _OVERVIEW_FRESH_FOR)

    async def version_ratings(self, overview: Overview) -> VersionRatings:
        """The last that were worked out for the current ladder. It hardly waits for newer ones."""
        view = overview.views[""]
        with suppress(Exception):  # The cache logs a failure, and the rest of the page matters.
            await within(_TEAM_PAGE_PATIENCE, self._current.rated(view))
        return self._current.versions.get(view.folder, {})

    async def respond(self, request: Request) -> Response:
        whole, is_public = request.scope["path"].removeprefix("/"), self._service.config.public
        # The page for signing in needs the style sheet.
        if not (
            is_public or whole in _ASSETS or self._sessions.holder_of(forms.get_cookie(request))
        ):
            return redirect(request, "sign-in")
        overview, _ = await asyncio.gather(self.overview(), self._start_writer())
        if f"{whole}/" in overview.views:
            return redirect(request, f"{whole}/")
        if whole.startswith(addresses.BRACKET):
            path = whole.removeprefix(addresses.BRACKET)
            content = await self._of_bracket(request, overview, path)
        elif whole.startswith(paths.POINTS):
            content = await self._of_points(request, overview, whole)
        else:
            content = await self._of_results(request, overview, whole)
        if content is None:
            if moved := await self._moved_replay(request, overview, whole):
                return redirect(request, moved)
            raise HTTPException(404, _NO_SUCH_PAGE)
        headers = (PUBLIC if is_public else FOR_TEAMS) | {"ETag": content.etag}
        if content.etag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        media_type = mimetypes.guess_type(whole)[0] or "text/html"  # A folder gives its index.
        return Response(content.body, headers=headers, media_type=media_type)

    async def _start_writer(self) -> None:
        """The first overview and the start of this process each take seconds, so they overlap."""
        if not self._is_writer_started:
            self._is_writer_started = True
            with suppress(Unavailable):  # The next job starts another.
                await self._writing.run(partial(self._writer.call, result_jobs.get_ready))

    def _turn(self, request: Request) -> AbstractAsyncContextManager[None]:
        """Each visitor has one page made at a time. A team is a visitor of its own."""
        team = self._sessions.team_of(forms.get_cookie(request))
        visitor = f"team {team.name}" if team else address_of(request)
        return self._turns.take(visitor, Place(room=_MAX_PAGES_FOR_A_VISITOR))

    async def _of_results(
        self, request: Request, overview: Overview, whole: str
    ) -> _Content | None:
        address, path = overview.split(whole)
        view = overview.views[address]
        if path in _ASSETS:
            return _asset(path)
        if not paths.ANY.fullmatch(path):
            return None
        keys = QUERY_KEYS if path.endswith(paths.MATCH_LIST) else ()
        query = {key: request.query_params[key] for key in keys if key in request.query_params}
        is_front_page = (address, path) == ("", paths.INDEX)
        news = (*overview.champions, *overview.announcements) if is_front_page else ()
        return await self._pages.get(
            (view.key, address, path, *query.items(), *news),
            partial(self._make, overview, address, path, query),
            _PAGE_FRESH_FOR,
            nullcontext if is_front_page else partial(self._turn, request),
        )

    async def _of_points(self, request: Request, overview: Overview, path: str) -> _Content | None:
        """A team's points in all the rounds. No ladder has to be rated for it."""
        view, title = overview.views[""], self._service.config.title
        if (overall := view.standings) is None:
            return None

        def make() -> _Content | None:
            bar = navigation("Points", refresh=True)
            for team in (each.team for each in overall.placings if paths.points(each.team) == path):
                return _Content(pages.team_points(title, bar, team, overall, overview.finals))
            return None

        making, turn = partial(self._writing.run, make), partial(self._turn, request)
        return await self._pages.get((view.key, path), making, _PAGE_FRESH_FOR, turn)

    async def _moved_replay(self, request: Request, overview: Overview, whole: str) -> str | None:
        """A link to a match outlasts its ladder's address, which the next ladder takes over."""
        address, path = overview.split(whole)
        if (id := paths.match_id(path)) is None:
            return None
        async with self._turn(request):
            found = await self._writing.run(partial(overview.address_of_match, id))
        return found + path if found and found != address else None

    async def _of_bracket(self, request: Request, overview: Overview, path: str) -> _Content | None:
        def make() -> _Content | None:
            body = bracket_page(self._service, overview.rounds[-1], path or paths.INDEX)
            return None if body is None else _Content(body)

        # Each reveal is logged, so no page from before it is shown.
        key = log.length(self._service.registry), addresses.BRACKET, path
        making, turn = partial(self._writing.run, make), partial(self._turn, request)
        return await self._pages.get(key, making, _PAGE_FRESH_FOR, turn)

    async def _make(
        self, overview: Overview, address: str, path: str, query: Mapping[str, str]
    ) -> _Content | None:
        view = overview.views[address]
        rating = (self._finished if view.frozen_at else self._current).rated(view)
        if (address, path) == ("", paths.INDEX) and self._is_large():
            try:
                rated = await within(_FRONT_PAGE_PATIENCE, rating)
            except TimeoutError:  # The rating goes on, for the next reader.
                unrated = partial(result_jobs.index, self._service.config, overview, "", None)
                return _Content(await self._writing.run(partial(self._writer.call, unrated)))
        else:
            rated = await rating
        job: Callable[[Rated], bytes | None] = partial(result_jobs.page, view, path, query)
        if path == paths.INDEX:
            job = partial(result_jobs.index, self._service.config, overview, address)
        body = await self._writing.run(partial(self._write, job, rated))
        return None if body is None else _Content(body)

    def _is_large(self) -> bool:
        return self._service.registry.count_teams() > _SLOW_TO_RATE

    def _write(self, job: Callable[[Rated], bytes | None], rated: Rated) -> bytes | None:
        try:
            return self._writer.call(partial(job, Rated(rated.at, None)))
        except NotLoaded:
            return self._writer.call(partial(job, rated))


@cache
def _asset(path: str) -> _Content:
    return _Content(pages.asset(_ASSETS[path]))

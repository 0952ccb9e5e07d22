"""Serves the public pages: the front page, and the pages of each ladder and each final."""

import math
import mimetypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import blake2b

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.competition import log
from arena.competition.context import ServiceContext
from arena.competition.registry import MetadataKey
from arena.competition.web import addresses, result_jobs
from arena.competition.web.bracket import bracket_page
from arena.competition.web.job_process import JobProcess
from arena.competition.web.overview import Overview, ResultsView, gather_overview
from arena.competition.web.page_cache import RefreshingCache, ThrottledThread
from arena.competition.web.rendering import PUBLIC, redirect
from arena.competition.web.result_jobs import MAX_RATED_FOLDERS, NotLoaded, Rated
from leaderboards.site import pages, paths

_RATING_SHARE, _PAGE_SHARE = 0.1, 0.5
"""The shares of a CPU for rating the boards, and for making pages from the ratings."""
_OVERVIEW_FRESH_FOR, _RATINGS_FRESH_FOR, _PAGE_FRESH_FOR = 1.0, 4.0, 3.0
_MAX_PAGES = 512
_ASSETS = {paths.asset(name): name for name in pages.ASSETS}
_NO_SUCH_PAGE = "There is no such page."


@dataclass(frozen=True)
class _Content:
    body: bytes

    @cached_property
    def etag(self) -> str:
        return f'"{blake2b(self.body, digest_size=12).hexdigest()}"'


class ResultPages:
    """No database stays open between two pages, because its log would keep growing."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._rater, self._writer = JobProcess(), JobProcess()
        self._rating = ThrottledThread(_RATING_SHARE, lambda: self._rater.cpu_time)
        self._writing = ThrottledThread(_PAGE_SHARE, lambda: self._writer.cpu_time)
        self._overviews = RefreshingCache[Overview](self._writing, 1)
        self._ratings = RefreshingCache[Rated](self._rating, MAX_RATED_FOLDERS)
        self._pages = RefreshingCache[_Content | None](self._writing, _MAX_PAGES)

    def close(self) -> None:
        for part in self._rating, self._writing, self._rater, self._writer:
            part.close()

    async def overview(self) -> Overview:
        # Every command of the organiser is logged, so the next page shows what it did.
        key = log.length(self._service.registry), self._service.round.number
        gather = partial(self._writing.run, partial(gather_overview, self._service))
        return await self._overviews.get(key, gather, _OVERVIEW_FRESH_FOR)

    async def respond(self, request: Request) -> Response:
        overview, whole = await self.overview(), request.scope["path"].removeprefix("/")
        if f"{whole}/" in overview.views:
            return redirect(request, f"{whole}/")
        if whole.startswith(addresses.BRACKET):
            content = await self._of_bracket(overview, whole.removeprefix(addresses.BRACKET))
        else:
            content = await self._of_results(overview, whole, dict(request.query_params))
        if content is None:
            raise HTTPException(404, _NO_SUCH_PAGE)
        headers = PUBLIC | {"ETag": content.etag}
        if content.etag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        media_type = mimetypes.guess_type(whole)[0] or "text/html"  # A folder gives its index.
        return Response(content.body, headers=headers, media_type=media_type)

    async def _of_results(
        self, overview: Overview, whole: str, query: Mapping[str, str]
    ) -> _Content | None:
        address = max(filter(whole.startswith, overview.views), key=len)
        path, view = whole.removeprefix(address) or paths.INDEX, overview.views[address]
        if not paths.ANY.fullmatch(path):
            return None
        return await self._pages.get(
            (view.key, address, path, *query.items()),
            partial(self._make, overview, address, path, query),
            _PAGE_FRESH_FOR,
        )

    async def _of_bracket(self, overview: Overview, path: str) -> _Content | None:
        def make() -> _Content | None:
            body = bracket_page(self._service, overview.rounds[-1], path or paths.INDEX)
            return None if body is None else _Content(body)

        # Each reveal is logged, so no page from before it is shown.
        key = log.length(self._service.registry), addresses.BRACKET, path
        return await self._pages.get(key, partial(self._writing.run, make), _PAGE_FRESH_FOR)

    async def _make(
        self, overview: Overview, address: str, path: str, query: Mapping[str, str]
    ) -> _Content | None:
        if path in _ASSETS:
            return _Content(pages.asset(_ASSETS[path]))
        view = overview.views[address]
        rated = await self._ratings.get(
            (view.folder, view.frozen_at),
            partial(self._rating.run, partial(self._rate, view)),
            math.inf if view.frozen_at else _RATINGS_FRESH_FOR,
        )
        job: Callable[[Rated], bytes | None] = partial(result_jobs.page, view, path, query)
        if path == paths.INDEX:
            job = partial(result_jobs.index, self._service.config, overview, address)
        body = await self._writing.run(partial(self._write, job, rated))
        return None if body is None else _Content(body)

    def _rate(self, view: ResultsView) -> Rated:
        house_bots = self._service.registry.get_metadata(MetadataKey.HOUSE_BOTS)
        job = partial(result_jobs.rate, view, self._service.config.title, house_bots)
        return self._rater.call(job)

    def _write(self, job: Callable[[Rated], bytes | None], rated: Rated) -> bytes | None:
        try:
            return self._writer.call(partial(job, replace(rated, packed=None)))
        except NotLoaded:
            return self._writer.call(partial(job, rated))

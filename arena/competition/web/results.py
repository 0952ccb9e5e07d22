"""Serves the public pages: the front page, and the pages of each ladder and each final."""

import math
import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import blake2b

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.competition import log
from arena.competition.context import ServiceContext
from arena.competition.registry import MetadataKey
from arena.competition.web import addresses
from arena.competition.web.bracket import bracket_page
from arena.competition.web.games import LANGUAGES, boards_by_game
from arena.competition.web.overview import Overview, ResultsView, gather_overview
from arena.competition.web.page_cache import RefreshingCache, ThrottledThread
from arena.competition.web.rendering import PUBLIC, redirect, render
from arena.report.site import Site
from arena.store.reader import ResultsReader, read
from leaderboards.site import pages, paths
from leaderboards.site.content import SiteData

_RATING_SHARE, _PAGE_SHARE = 0.15, 0.3
"""The shares of a CPU for rating the boards, and for making pages from the ratings."""
_OVERVIEW_FRESH_FOR, _RATINGS_FRESH_FOR, _PAGE_FRESH_FOR = 1.0, 4.0, 3.0
_MAX_RATED_FOLDERS, _MAX_PAGES = 16, 512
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
        self._rating, self._writing = ThrottledThread(_RATING_SHARE), ThrottledThread(_PAGE_SHARE)
        self._overviews = RefreshingCache[Overview](self._writing, 1)
        self._ratings = RefreshingCache[SiteData](self._rating, _MAX_RATED_FOLDERS)
        self._pages = RefreshingCache[_Content | None](self._writing, _MAX_PAGES)

    def close(self) -> None:
        self._rating.close()
        self._writing.close()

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
        body = await self._writing.run(partial(self._page, overview, address, rated, path, query))
        return None if body is None else _Content(body)

    def _rate(self, view: ResultsView) -> SiteData:
        with read(view.folder) as store:
            return self._site(view, store).data

    def _page(
        self, overview: Overview, address: str, rated: SiteData, path: str, query: Mapping[str, str]
    ) -> bytes | None:
        view = overview.views[address]
        data = replace(rated, overall=view.standings, live=view.live, bot_notes=view.bot_notes)
        if path == paths.INDEX:
            return self._index(overview, address, data)
        with read(view.folder) as store:
            site = self._site(view, store)
            site.data = data
            return site.page(path, query)

    def _site(self, view: ResultsView, store: ResultsReader) -> Site:
        return Site(
            store,
            title=self._service.config.title,
            anchor=view.anchor,
            live=view.live,
            navigation=view.navigation,
            house_bots=self._service.registry.get_metadata(MetadataKey.HOUSE_BOTS),
            served=True,
        )

    def _index(self, overview: Overview, address: str, data: SiteData) -> bytes:
        view = overview.views[address]
        return render(
            "results.html" if address else "front.html",
            root="",
            home=addresses.home(address),
            title=data.title,
            navigation=view.navigation,
            report=data,
            overview=overview,
            config=self._service.config,
            games=boards_by_game(overview.rounds),
            languages=LANGUAGES,
        )

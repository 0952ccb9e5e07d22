"""Serves the public leaderboards as web pages, from a recent snapshot of the results."""

import asyncio
import mimetypes
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from arena.competition.context import ServiceContext
from arena.competition.scoreboard import Scoreboard
from arena.competition.standings import as_overall
from arena.report.site import Site
from arena.store.reader import read
from engine.errors import ArenaError
from leaderboards.site.content import LiveStatus
from leaderboards.site.pages import missing
from leaderboards.site.paths import INDEX

_FRESH_FOR = 5.0
_CPU_SHARE = 0.2
"""Pages get at most this share of a CPU. Anyone may ask for them, and remote bots play here too."""
_MAX_QUEUED = 200
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


class ResultPages:
    """One thread makes every page, from a snapshot that is replaced when it gets old."""

    def __init__(self, service: ServiceContext) -> None:
        self._service, self._config = service, service.config
        self._thread = ThreadPoolExecutor(1)
        self._snapshot = ExitStack()
        self._site: Site | None = None
        self._old_at = 0.0
        self._queued = 0
        self._budget, self._counted_at = 1.0, time.monotonic()
        """The seconds of work that may be done without a pause."""

    async def respond(self, request: Request) -> Response:
        path = request.path_params["path"] or INDEX
        if self._queued >= _MAX_QUEUED:
            return PlainTextResponse("The service is busy. Try again soon.", 503, _HEADERS)
        self._queued += 1
        try:
            page = await asyncio.wrap_future(self._thread.submit(self._make, path))
        finally:
            self._queued -= 1
        if page is None:
            return HTMLResponse(missing(path, self._config.title), 404, _HEADERS)
        return Response(page, headers=_HEADERS, media_type=mimetypes.guess_type(path)[0])

    async def keep_fresh(self) -> None:
        """Closes old snapshots, because the database's log keeps growing while one is open."""
        try:
            while True:
                await asyncio.sleep(1)
                await asyncio.wrap_future(self._thread.submit(self._drop_if_old))
        finally:
            self._thread.shutdown(wait=False, cancel_futures=True)

    def _drop_if_old(self) -> None:
        if time.monotonic() > self._old_at:
            self._site = None
            self._snapshot.close()

    def _make(self, path: str) -> bytes | None:
        time.sleep(max(-self._budget / _CPU_SHARE, 0))
        began = time.thread_time()
        if self._site is None:
            round, live = self._service.round, _live_status(self._service)
            store = self._snapshot.enter_context(read(round.folder))
            self._site = Site(
                store, title=self._config.title, anchor=self._service.anchor(round), live=live
            )
            self._old_at = time.monotonic() + _FRESH_FOR
        page = self._site.page(path)
        spent, now = time.thread_time() - began, time.monotonic()
        self._old_at += spent / _CPU_SHARE
        self._budget = min(self._budget + (now - self._counted_at) * _CPU_SHARE, 1) - spent
        self._counted_at = now
        return page


def _live_status(service: ServiceContext) -> LiveStatus:
    try:
        table = Scoreboard(service.registry).overall()
    except ArenaError:  # The ladder can still be shown, and `arena standings` tells the organiser.
        table = None
    config, final = service.round.config, as_overall(table, service.config.title) if table else None
    deadline = config.deadline.timestamp() if config.deadline else None
    return LiveStatus(deadline, deadline is not None and time.time() > deadline, final)

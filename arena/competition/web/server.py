"""Runs the web server, and says which code answers each path."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from arena.competition.context import ServiceContext
from arena.competition.listener import BACKLOG, Listener
from arena.competition.operations import Operations
from arena.competition.web.results import ResultPages
from arena.config.competition import Tls


@asynccontextmanager
async def serve_pages(
    service: ServiceContext, operations: Operations, listener: Listener
) -> AsyncIterator[None]:
    results = ResultPages(service)
    refreshing = asyncio.create_task(results.keep_fresh())
    try:
        app = Starlette(routes=_routes(service, results))
        async with serve_http(app, listener, service.config.tls):
            yield
    finally:
        refreshing.cancel()


def _routes(service: ServiceContext, results: ResultPages) -> list[BaseRoute]:
    return [
        Route("/{path:path}", results.respond),
    ]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals alone, because the service handles them."""
        yield


@asynccontextmanager
async def serve_http(app: ASGIApp, listener: Listener, tls: Tls | None) -> AsyncIterator[None]:
    settings = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level=logging.ERROR,
        server_header=False,
        backlog=BACKLOG,
        ws="none",
        timeout_graceful_shutdown=1,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    server = _Server(settings)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        async with listener.closing_idle_connections():
            yield
    finally:
        server.should_exit = True
        await serving

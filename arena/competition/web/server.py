"""Runs the web server, and says which code answers each path."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from hashlib import blake2b
from typing import Any, cast

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from arena.competition import monitoring
from arena.competition.context import ServiceContext
from arena.competition.listener import BACKLOG, Listener
from arena.competition.operations import Operations
from arena.competition.web import problems
from arena.competition.web.games import GamePages
from arena.competition.web.own_replays import OwnReplays
from arena.competition.web.results import ResultPages
from arena.competition.web.sessions import Sessions
from arena.competition.web.sign_in import SignInPages
from arena.competition.web.team import TeamPages
from arena.config.competition import Tls
from arena.config.web import Proxies

_SWITCH_SECONDS = 0.0002
"""How long a thread waits for Python's lock while another is busy, such as with rating.

SQLite gives up that lock at each row. At the default of 5 ms, 200 rows would then take a second.
"""

# It logs each malformed form, so any visitor could fill the log.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


@asynccontextmanager
async def serve_pages(
    service: ServiceContext, operations: Operations, listener: Listener
) -> AsyncIterator[None]:
    config, sessions = service.config, Sessions(service.registry)
    results = ResultPages(service)
    team = TeamPages(service, operations, sessions, listener, results.overview)
    routes = [
        *monitoring.routes(service),
        *SignInPages(service, sessions).routes(),
        *team.routes(),
        *GamePages(service).routes(),
        *OwnReplays(service, sessions, results.respond).routes(),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        Route("/{path:path}", results.respond),
    ]
    app = Starlette(routes=routes, exception_handlers=problems.HANDLERS)
    app.state.title = config.title
    # Browsers share cookies among the ports of a host, which may serve several competitions.
    app.state.cookie_name = f"arena-{blake2b(bytes(config.out), digest_size=4).hexdigest()}"
    usual_switch = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        async with serve_http(_behind_proxies(app, config.proxies), listener, config.tls):
            yield
    finally:
        sys.setswitchinterval(usual_switch)
        results.close()
        await team.close()


def _behind_proxies(app: ASGIApp, proxies: Proxies) -> ASGIApp:
    """Makes `request.client` the visitor, and keeps our connection's other end as `state.peer`."""
    forwarded = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app), list(proxies)))

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        scope["state"]["peer"] = scope["client"]
        await forwarded(scope, receive, send)

    return respond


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
        proxy_headers=False,
        access_log=False,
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

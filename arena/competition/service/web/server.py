"""Runs the web server, and says which code answers each path."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hashlib import blake2b
from typing import Any, cast

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from arena.competition.ladder.context import ServiceContext
from arena.competition.registry.sessions import Sessions
from arena.competition.service import monitoring
from arena.competition.service.listener import BACKLOG, Listener, unmapped
from arena.competition.service.web import problems
from arena.competition.service.web.games import GamePages
from arena.competition.service.web.own_replays import OwnReplays
from arena.competition.service.web.repeats import SentForms
from arena.competition.service.web.results import ResultPages
from arena.competition.service.web.sign_in import SignInPages
from arena.competition.service.web.staff import StaffPages
from arena.competition.service.web.tables import TablePages
from arena.competition.service.web.team import TeamPages
from arena.competition.service.web.waiting import for_waiting_readers
from arena.competition.team import Operations
from arena.config.service import Tls
from arena.config.web import Proxies
from arena.devtools.browser.serving import serving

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
    results = ResultPages(service, sessions, operations.scoreboard)
    team = TeamPages(service, operations, sessions, listener, results)
    routes = [
        *monitoring.routes(service),
        *SignInPages(service, sessions).routes(),
        *team.routes(),
        *TablePages(service, operations, sessions).routes(),
        *StaffPages(service, operations, sessions, results).routes(),
        *GamePages(service).routes(),
        *OwnReplays(service, sessions, results).routes(),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        Route("/{path:path}", results.respond),
    ]
    app = Starlette(routes=routes, exception_handlers=problems.HANDLERS)
    app.state.sent_forms = SentForms()
    app.add_middleware(app.state.sent_forms.middleware)
    app.state.config = config
    # Browsers share cookies among the ports of a host, which may serve several competitions.
    app.state.cookie_name = f"arena-{blake2b(bytes(config.out), digest_size=4).hexdigest()}"
    usual_switch = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        async with serve_http(_behind_proxies(app, config.proxies), listener, config.tls):
            try:
                yield
            finally:  # The pages that wait for a move can still be told why the match has ended.
                await operations.tables.close()
    finally:
        sys.setswitchinterval(usual_switch)
        results.close()
        await team.close()


def _behind_proxies(app: ASGIApp, proxies: Proxies) -> ASGIApp:
    """Makes `request.client` the visitor, and keeps our connection's other end as `state.peer`."""
    forwarded = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app), list(proxies)))

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        host, port = scope["state"]["peer"] = scope["client"]
        scope["client"] = unmapped(host), port
        await forwarded(scope, receive, send)

    return respond


@asynccontextmanager
async def serve_http(app: ASGIApp, listener: Listener, tls: Tls | None) -> AsyncIterator[None]:
    files = {"ssl_certfile": tls.certificate, "ssl_keyfile": tls.key} if tls else {}
    async with (
        serving(for_waiting_readers(app, listener), listener, backlog=BACKLOG, **files),
        listener.closing_idle_connections(),
    ):
        yield

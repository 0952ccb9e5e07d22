"""Serves one match to a browser on this machine.

Other users and other web pages can reach a port on loopback too, so the page's address holds a
secret. A cookie would not do, because a browser sends it to every port of the host.
"""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.devtools.browser import page
from arena.devtools.browser.serving import serving
from arena.devtools.browser.table import Abandoned, Patience, Table
from engine.errors import BadInput
from engine.game import Board
from engine.referee.live_match import LiveMatch

_PATIENCE = Patience(without_page=600.0)

logger = logging.getLogger(__name__)


async def play_in_browser(
    board: Board,
    seats: Sequence[int],
    names: Sequence[str],
    play: Callable[[Table], Awaitable[LiveMatch]],
) -> LiveMatch:
    """Returns the match once the page has shown its end."""
    table = Table(board, seats, names, _PATIENCE)
    async with _at_secret_address(table) as address:
        with _opened(address):
            logger.info("Play in your browser, or press Ctrl-C to stop. If no page opens, go to:")
            logger.info("%s", address)
            try:
                async with table.until_abandoned():
                    live_match = await play(table)
            except BaseException:
                table.stop("The terminal says why.")
                raise
            table.finish(live_match)
            with suppress(Abandoned):
                async with table.until_abandoned():
                    await table.wait_until_end_is_seen()
    return live_match


def _app(table: Table, secret: str) -> Starlette:
    async def respond(request: Request) -> Response:
        given, part = request.path_params["secret"], request.path_params["part"]
        if not secrets.compare_digest(given.encode(errors="replace"), secret.encode()):
            raise HTTPException(404, "Open the whole address that `arena match` has printed.")
        if (request.method, part) == ("POST", page.MOVE):
            return page.move(table, await request.form(max_files=0))
        try:
            return await page.show(table, request, part)
        except BadInput as error:
            return page.refusal(str(error), 400)

    return Starlette(routes=[Route("/{secret}/{part:path}", respond, methods=["GET", "POST"])])


@asynccontextmanager
async def _at_secret_address(table: Table) -> AsyncIterator[str]:
    secret = secrets.token_hex(16)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(_app(table, secret), listener):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"


@contextmanager
def _opened(address: str) -> Iterator[None]:
    """Opens the address through a private file, since every user can read a command line."""
    with TemporaryDirectory(prefix="arena-play-") as folder:
        file = Path(folder, "play.html")
        file.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        # With some browsers the call does not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        yield

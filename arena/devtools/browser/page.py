"""Answers the requests of a table's page. The caller has made sure that the visitor may play."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from arena.devtools.browser.table import Table
from engine.errors import BadInput
from leaderboards.site import pages

MOVE = "move"
"""The address, beside the page, to which it sends a form."""

_HEADERS = {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_WAIT = 20.0
"""Seconds for which a request may wait for news. A reverse proxy often allows 30."""


async def show(table: Table, request: Request, part: str, **frame: object) -> Response:
    """The page, or the `part` beside it. `frame` has the template's values from a site."""
    match part:
        case "":
            html = _environment().get_template("play.html").render(table=table, **frame)
            return HTMLResponse(html, headers=_HEADERS)
        case "state":
            after, lines = (_number(request.query_params, key) for key in ("after", "lines"))
            # A page that waits must ask again before it is taken to be closed.
            seconds = min(_LONGEST_WAIT, table.patience.without_page / 2)
            return JSONResponse(await table.state(after, lines, seconds), headers=_HEADERS)
        case "play.css":
            return _file("text/css", pages.asset("site.css"), _static(part))
        case "play.js":
            return _file("text/javascript", pages.asset("draw.js"), _static(part))
        case "picture.js" if table.picture:
            return _file("text/javascript", table.picture.read_bytes())
    raise HTTPException(404, "There is no such page.")


def move(table: Table, form: FormData) -> Response:
    """Plays the form's move. A move that is refused changes nothing."""
    try:
        step, text = _number(form, "step"), form.get("text")
        if "resign" in form:
            table.resign(step)
        elif isinstance(text, str):
            table.type(step, text.rstrip("\n"))
        else:
            table.pick(step, [_whole(word) for word in str(form.get("choices", "")).split()])
    except BadInput as error:
        return refusal(str(error), 400)
    return Response(status_code=204, headers=_HEADERS)


def refusal(problem: str, status: int) -> Response:
    """The page shows the problem to the person."""
    return JSONResponse({"problem": problem}, status, _HEADERS)


def _number(fields: Mapping[str, object], name: str) -> int:
    return _whole(str(fields.get(name, 0)))


def _whole(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise BadInput("The request has a number that is not valid. Reload the page.")
    return int(text)


def _file(media_type: str, *parts: bytes) -> Response:
    return Response(b"\n".join(parts), headers=_HEADERS, media_type=media_type)


def _static(name: str) -> bytes:
    return files(__package__).joinpath("static", name).read_bytes()


@cache
def _environment() -> Environment:
    shared = pages.environment()
    assert shared.loader is not None
    return shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))

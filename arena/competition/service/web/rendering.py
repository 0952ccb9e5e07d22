"""Makes responses from the templates.

Every address in a response is relative. So the site works under any path of a reverse proxy,
without being told that path.
"""

import re
from collections.abc import Mapping
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from arena.competition.rules.verdicts import cause_of
from arena.competition.service.web import addresses
from arena.competition.service.web.markdown import render_contact, render_markdown
from arena.config.units import format_duration, format_size
from leaderboards.output.escape import strip_control
from leaderboards.site import pages
from leaderboards.site.content import Navigation

PUBLIC = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
FOR_TEAMS = PUBLIC | {"Cache-Control": "private, no-cache"}
"""The headers of the results of a closed competition, which no proxy may keep."""
PRIVATE = PUBLIC | {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; form-action 'self'",
}
"""The headers of every page that has a form, or that is for one team."""

_LINKS = (("Front page", "index.html"), ("How to enter", "index.html#enter"), ("Your team", "team"))


def navigation(showing: str, home: str = "", *, refresh: bool = False) -> Navigation:
    """`home` leads from a set of results to the front page. With `refresh`, pages stay current."""
    scripts = ["times.js", "refresh.js"] if refresh else ["times.js"]
    return Navigation(
        showing,
        [(text, home + address) for text, address in _LINKS],
        [f"{home}static/{script}" for script in scripts],
        [f"{home}static/competition.css"],
    )


def root_of(request: Request) -> str:
    """The relative address of the site's top folder."""
    path: bytes = request.scope["raw_path"]
    return "../" * (path.count(b"/") - 1)


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode()


def page(
    request: Request,
    template: str,
    values: Mapping[str, object],
    *,
    status: int = 200,
    refresh: bool = False,
) -> Response:
    """Returns a page that no cache may keep."""
    title = request.app.state.config.title
    frame = {"title": title, "navigation": navigation(title, refresh=refresh)}
    return HTMLResponse(render(template, root=root_of(request), **frame, **values), status, PRIVATE)


def redirect(request: Request, address: str) -> Response:
    return RedirectResponse(root_of(request) + address, 303, PRIVATE)


def _preformatted(text: str, numbered: bool = False) -> Markup:
    """With `numbered`, the style sheet shows each line's number, as a traceback counts them."""
    lines = (strip_control(line.expandtabs(4)) for line in re.split(r"\r\n?|\n", text.rstrip()))
    shown = map(Markup("<span>{}</span>").format, lines) if numbered else lines
    return Markup('<pre tabindex="0">{}</pre>').format(Markup("\n").join(shown))


@cache
def _environment() -> Environment:
    shared = pages.environment()
    assert shared.loader is not None
    templates = shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))
    # An overlay shares these two with the environment that it was made from.
    templates.globals = shared.globals | {"addresses": addresses, "cause_of": cause_of}
    templates.filters = shared.filters | {
        "contact": render_contact,
        "limit": format_duration,
        "markdown": render_markdown,
        "preformatted": _preformatted,
        "size": format_size,
    }
    return templates

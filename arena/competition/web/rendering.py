"""Makes responses from the templates.

Every address in a response is relative. So the site works under any path of a reverse proxy,
without being told that path.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from arena.competition.web import addresses
from arena.competition.web.markdown import render_contact, render_markdown
from arena.config.units import format_duration, format_size
from leaderboards.escape import strip_control
from leaderboards.site import figures, pages
from leaderboards.site.content import Navigation

PUBLIC = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
PRIVATE = PUBLIC | {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; form-action 'self'",
}
"""The headers of every page that has a form, or that is for one team."""

_LINKS = (("Front page", "index.html"), ("How to enter", "index.html#enter"), ("Your team", "team"))


def navigation(showing: str, home: str = "", *, refresh: bool = False) -> Navigation:
    """`home` leads from a set of results to the front page. With `refresh`, pages stay current."""
    scripts = ["times.js", *["refresh.js"] * refresh]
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
    title = request.app.state.title
    frame = {"title": title, "navigation": navigation(title, refresh=refresh)}
    return HTMLResponse(render(template, root=root_of(request), **frame, **values), status, PRIVATE)


def redirect(request: Request, address: str) -> Response:
    return RedirectResponse(root_of(request) + address, 303, PRIVATE)


def _local_time(moment: datetime | float) -> Markup:
    """The moment in UTC. times.js rewrites it in the reader's time zone."""
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    exact = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    html = Markup('<local-time><time datetime="{}">{}</time></local-time>')
    return html.format(exact, figures.moment(seconds))


def _preformatted(text: str) -> Markup:
    lines = "\n".join(strip_control(line.expandtabs(4)) for line in text.splitlines())
    return Markup('<pre tabindex="0">{}</pre>').format(lines)


@cache
def _environment() -> Environment:
    shared = pages.environment()
    assert shared.loader is not None
    templates = shared.overlay(loader=ChoiceLoader([PackageLoader(__package__), shared.loader]))
    # An overlay shares these two with the environment that it was made from.
    templates.globals = shared.globals | {"addresses": addresses}
    templates.filters = shared.filters | {
        "contact": render_contact,
        "limit": format_duration,
        "local_time": _local_time,
        "markdown": render_markdown,
        "preformatted": _preformatted,
        "size": format_size,
    }
    return templates

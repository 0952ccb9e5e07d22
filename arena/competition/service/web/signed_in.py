"""Makes the routes of pages that only a team, or only the staff, may open."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.competition.service.web.rendering import redirect

Who = TypeVar("Who")
Page = Callable[[Request, Who], Awaitable[Response]]


def guarded_routes(
    guard: Callable[[Page[Who], Request], Awaitable[Response]],
    home: str,
    shown: Mapping[str, Page[Who]],
    posted: Mapping[str, Page[Who]],
) -> list[Route]:
    """Every request goes to `guard`, which finds out who is signed in before it calls the page."""

    async def go_home(request: Request, _: Who) -> Response:
        return redirect(request, home)

    # After a refusal, the browser shows the form's address, and may open it again.
    shown = {**shown, **dict.fromkeys([*posted, f"/{home}/"], go_home)}
    return [
        Route(path, partial(guard, respond), methods=[method], name=path)
        for method, pages in (("GET", shown), ("POST", posted))
        for path, respond in pages.items()
    ]

"""Turns an error into a page that says what went wrong, with the right HTTP status."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from python_multipart.exceptions import FormParserError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from arena.competition import disk, errors
from arena.competition.service.web.rendering import page, redirect
from engine.errors import ArenaError, BadInput

REFUSALS = (errors.Refusal, BadInput)
"""Their messages are written for the visitor."""

_STATUSES = {
    errors.Unauthenticated: 403,
    errors.Disqualified: 403,
    errors.NotAllowedNow: 409,
    errors.TooLarge: 413,
    errors.LimitExceeded: 429,
    errors.TimedOut: 408,
    errors.Unavailable: 503,
    errors.NotFound: 404,
    BadInput: 400,
}


def status_of(refusal: Exception) -> int:
    return next(status for kind, status in _STATUSES.items() if isinstance(refusal, kind))


def to_sign_in(request: Request, **query: str) -> Response:
    """The page for signing in then says what was not taken, if a form was sent."""
    if request.method == "POST":
        has_file = request.headers.get("content-type", "").startswith("multipart/")
        query["unsent"] = "file" if has_file else "form"
    return redirect(request, f"sign-in?{urlencode(query)}" if query else "sign-in")


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.Unauthenticated):
        return to_sign_in(request)
    if isinstance(error, REFUSALS):
        status, problem = status_of(error), str(error)
    elif isinstance(error, HTTPException):
        status, problem = error.status_code, error.detail
    elif isinstance(error, ClientDisconnect | FormParserError):
        status, problem = 400, "The form did not arrive whole. Send it again."
    elif disk.is_out_of_room(error):
        status, problem = 503, disk.IS_FULL
    else:  # The server logs the error.
        status, problem = 500, errors.FAILED
    return page(request, "problem.html", {"problem": problem, "status": status}, status=status)


async def _explain_if_disk_is_full(request: Request, error: Exception) -> Response:
    """A full disk is no bug, so it needs no traceback in the log."""
    if not disk.is_out_of_room(error):
        raise error
    return await _explain(request, error)


HANDLERS: Mapping[Any, Callable[[Request, Exception], Any]] = {
    **dict.fromkeys([*REFUSALS, HTTPException, ClientDisconnect, FormParserError], _explain),
    **dict.fromkeys([OSError, ArenaError], _explain_if_disk_is_full),
    Exception: _explain,
}

"""Turns an error into a page that says what went wrong, with the right HTTP status."""

from collections.abc import Callable, Mapping
from typing import Any

from python_multipart.exceptions import FormParserError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from arena.competition import errors
from arena.competition.web.rendering import page, redirect
from engine.errors import BadInput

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


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.Unauthenticated):
        return redirect(request, "sign-in")
    if isinstance(error, REFUSALS):
        status, problem = status_of(error), str(error)
    elif isinstance(error, HTTPException):
        status, problem = error.status_code, error.detail
    elif isinstance(error, ClientDisconnect | FormParserError):
        status, problem = 400, "The form did not arrive whole. Send it again."
    else:  # The server logs the error.
        status, problem = 500, "The service failed. Try again later."
    return page(request, "problem.html", {"problem": problem, "status": status}, status=status)


HANDLERS: Mapping[Any, Callable[[Request, Exception], Any]] = dict.fromkeys(
    [*REFUSALS, HTTPException, ClientDisconnect, FormParserError, Exception], _explain
)

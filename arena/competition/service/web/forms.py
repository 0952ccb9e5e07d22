"""Keeps a browser's cookie, and accepts a form only if it comes from one of our own pages.

Each form holds a value that is derived from the cookie, which another site can't read. A visitor
gets a cookie before signing in, so that the sign-in form is protected too. The value is new on each
page, which tells a form that is sent twice from one that is filled in again.
"""

import hmac
import re
import secrets
from collections.abc import Mapping
from hashlib import sha256

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.competition.errors import NotFound
from arena.competition.registry.sessions import LIFETIME
from arena.competition.service.web.problems import status_of
from arena.competition.service.web.rendering import page
from arena.competition.service.web.repeats import SentForms

SMALL_FORM = 16 << 10
"""The most bytes that a form may have, apart from its file."""
_MAX_FIELDS = 8
_NONCE_LENGTH = 32


def get_cookie(request: Request) -> str:
    return request.cookies.get(request.app.state.cookie_name, "")


def set_cookie(request: Request, response: Response, value: str) -> Response:
    """An empty value deletes the cookie. Call this only for an address in the top folder.

    The cookie names no path. So the browser limits it to the folder of the address that it sees,
    which includes any path that a reverse proxy adds.
    """
    # A proxy that provides TLS may not say so, but the browser does when it sends a form.
    origin = request.headers.get("origin", "")
    response.set_cookie(
        request.app.state.cookie_name,
        value,
        max_age=LIFETIME if value else 0,
        path=None,
        secure=request.scope["scheme"] == "https" or origin.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    if value and request.method == "POST":  # A second click may come with either cookie.
        _sent_forms(request).remember(request, value)
    return response


def csrf_token(cookie: str) -> str:
    return _signed(secrets.token_hex(_NONCE_LENGTH // 2), cookie)


def form_page(
    request: Request,
    template: str,
    values: Mapping[str, object],
    refusal: Exception | None = None,
    *,
    refresh: bool = False,
) -> Response:
    """A page that may hold forms. After a refusal it says why, and does not update by itself."""
    shared = {
        "config": request.app.state.config,
        "csrf": csrf_token(get_cookie(request)),
        "problem": refusal and str(refusal),
    }
    status, refresh = (status_of(refusal), False) if refusal else (200, refresh)
    return page(request, template, {**shared, **values}, status=status, refresh=refresh)


def _signed(nonce: str, cookie: str) -> str:
    message = nonce.encode(errors="replace")
    return nonce + hmac.new(cookie.encode(), message, sha256).hexdigest()


def body_size(request: Request) -> int:
    """The server never delivers more than this many bytes."""
    if "transfer-encoding" in request.headers or "content-length" not in request.headers:
        raise HTTPException(411, "The request must give its size in a Content-Length header.")
    return int(request.headers["content-length"])


async def read_form(
    request: Request, *, with_file: bool = False, max_size: int = SMALL_FORM
) -> FormData:
    """Call it before acting. If the form has acted already, it ends the request with that answer.

    With a file, the caller must limit `body_size` first, and close the form afterwards.
    """
    if body_size(request) > max_size and not with_file:
        raise HTTPException(413, "The form holds too much text. Shorten it, and send it again.")
    form = await request.form(max_files=int(with_file), max_fields=_MAX_FIELDS)
    cookie = get_cookie(request)
    try:
        await _sent_forms(request).stop_if_repeated(request, cookie, form)
        _check_origin(request, cookie, text_field(form, "csrf"))
    except BaseException:
        await form.close()
        raise
    _sent_forms(request).remember(request, cookie)
    return form


def may_be_repeated(request: Request) -> bool:
    return _sent_forms(request).may_be_repeated(request, get_cookie(request))


def _sent_forms(request: Request) -> SentForms:
    sent: SentForms = request.app.state.sent_forms
    return sent


def _check_origin(request: Request, cookie: str, token: str) -> None:
    # A neighbouring host, or another port of this one, could have set the cookie itself.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_ours and cookie and is_same(token, _signed(token[:_NONCE_LENGTH], cookie))):
        raise HTTPException(
            403,
            "The form was not taken. It is out of date, or it came from another site. Open its "
            "page again and send it from there. Your browser must accept cookies.",
        )


def text_field(form: FormData, name: str) -> str:
    value = form.get(name)
    return value.strip() if isinstance(value, str) else ""


def number(text: str) -> int:
    """The number of a submission or of an announcement."""
    if not re.fullmatch("[0-9]{1,9}", text):
        raise NotFound("There is nothing of that number.")
    return int(text)


def is_same(given: str, secret: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))

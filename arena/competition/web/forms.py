"""Keeps a browser's cookie, and accepts a form only if it comes from one of our own pages.

Each form holds a value that is derived from the cookie, which another site can't read. A visitor
gets a cookie before signing in, so that the sign-in form is protected too.
"""

import hmac
from hashlib import sha256

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.competition.web.sessions import LIFETIME

SMALL_FORM = 16 << 10
"""The most bytes that a form may have, apart from its file."""
_MAX_FIELDS = 8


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
    return response


def csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(), b"form", sha256).hexdigest()


def body_size(request: Request) -> int:
    """The server never delivers more than this many bytes."""
    if "transfer-encoding" in request.headers or "content-length" not in request.headers:
        raise HTTPException(411, "The request must give its size in a Content-Length header.")
    return int(request.headers["content-length"])


async def read_form(request: Request, *, with_file: bool = False) -> FormData:
    """With a file, the caller must limit `body_size` first, and close the form afterwards."""
    if body_size(request) > SMALL_FORM and not with_file:
        raise HTTPException(413, "The form holds too much text. Shorten it, and send it again.")
    form = await request.form(max_files=int(with_file), max_fields=_MAX_FIELDS)
    cookie = get_cookie(request)
    # A neighbouring host, or another port of this one, could have set the cookie itself.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_ours and cookie and is_same(text_field(form, "csrf"), csrf_token(cookie))):
        await form.close()
        raise HTTPException(
            403,
            "The form is out of date, or it came from another site. Open its page again and "
            "send it from there. Your browser must accept cookies.",
        )
    return form


def text_field(form: FormData, name: str) -> str:
    value = form.get(name)
    return value.strip() if isinstance(value, str) else ""


def is_same(given: str, secret: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())

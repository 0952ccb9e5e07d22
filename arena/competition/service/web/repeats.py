"""Makes every form safe to send twice, as a double click or a reload does.

The last form of each browser is remembered with its answer. If the same form comes again, from the
same page and with the same values, it does nothing and gets that answer. `forms.read_form` asks
here, so no page needs code of its own.
"""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from hashlib import blake2b, file_digest
from http import HTTPStatus
from typing import Any, cast

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_KEPT_FOR = 600.0
"""An answer may hold a new token, so it is kept only in memory, and not for long."""
_MAX_BROWSERS = 4096


@dataclass
class _Exchange:
    path: str
    digest: bytes = b""
    answer: list[Message] = field(default_factory=list)
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    expires: float = float("inf")

    @property
    def has_acted(self) -> bool:
        """A form that was refused has done nothing, so it may be tried again."""
        return bool(self.answer) and self.answer[0]["status"] < HTTPStatus.BAD_REQUEST


class _Repeated(Exception):
    def __init__(self, first: _Exchange) -> None:
        self.first = first


class SentForms:
    def __init__(self) -> None:
        self._last: OrderedDict[str, _Exchange] = OrderedDict()
        """By the browser's cookie."""

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["method"] != "POST":
                return await app(scope, receive, send)
            exchange = scope["state"]["exchange"] = _Exchange(scope["path"])

            async def recording(message: Message) -> None:
                exchange.answer.append(message)
                await send(message)

            try:
                await app(scope, receive, recording)
            except _Repeated as repeated:
                for message in repeated.first.answer:
                    await send(message)
            finally:
                exchange.expires = time.monotonic() + _KEPT_FOR
                exchange.answered.set()

        return respond

    async def stop_if_repeated(self, request: Request, cookie: str, form: FormData) -> None:
        """Ends the request with the first answer, if this form has acted already."""
        digest = request.state.exchange.digest = await _digest(request.scope["path"], form)
        while (first := self._last_of(cookie)) and first.digest == digest:
            await first.answered.wait()
            if first.has_acted:
                raise _Repeated(first)
            if first is self._last_of(cookie):  # Otherwise a third copy is having its try.
                return

    def remember(self, request: Request, cookie: str) -> None:
        """From now on, this request is the last form of the browser that has this cookie."""
        self._last[cookie] = request.state.exchange
        self._last.move_to_end(cookie)
        if len(self._last) > _MAX_BROWSERS:
            self._last.popitem(last=False)

    def may_be_repeated(self, request: Request, cookie: str) -> bool:
        """The best that can be said before the form is read."""
        last = self._last_of(cookie)
        if last is None or last.path != request.scope["path"]:
            return False
        return last.has_acted or not last.answered.is_set()

    def _last_of(self, cookie: str) -> _Exchange | None:
        last = self._last.get(cookie)
        return last if last and time.monotonic() < last.expires else None


async def _digest(path: str, form: FormData) -> bytes:
    parts: list[object] = [path]
    for name, value in form.multi_items():
        if isinstance(value, UploadFile):
            contents = await asyncio.to_thread(file_digest, cast(Any, value.file), "blake2b")
            await value.seek(0)
            parts.append((name, value.filename, contents.digest()))
        else:
            parts.append((name, value))
    return blake2b(ascii(parts).encode()).digest()

"""Keeps the connection of a reader who waits for an answer, and stops work for one who has left."""

import asyncio
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.competition.service.listener import Listener


def for_waiting_readers(app: ASGIApp, listener: Listener) -> ASGIApp:
    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        peer, answering = scope["client"], asyncio.Event()

        async def receiving() -> Message:
            message = await receive()
            if not (message.get("more_body") or answering.is_set()):
                listener.waiting.add(peer)
            return message

        async def sending(message: Message) -> None:
            answering.set()
            listener.waiting.discard(peer)
            await send(message)

        try:
            if scope["method"] in ("GET", "HEAD"):
                await _unless_abandoned(app(scope, receiving, sending), receiving, answering)
            else:  # A form that has arrived takes effect, whether or not its sender waits.
                await app(scope, receiving, sending)
        finally:
            listener.waiting.discard(peer)

    return respond


async def _unless_abandoned(
    work: Awaitable[None], receive: Receive, answering: asyncio.Event
) -> None:
    patience = asyncio.timeout(None)

    async def cancel_when_left() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        if not answering.is_set():  # The server reports the end of an answer in the same way.
            patience.reschedule(0)

    watching = asyncio.create_task(cancel_when_left())
    try:
        async with patience:
            await work
    except TimeoutError:
        if not patience.expired():
            raise
    finally:
        watching.cancel()

"""Calls a model through any endpoint that has OpenAI's /chat/completions."""

import asyncio
import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import openai

_last_error: ContextVar[str] = ContextVar("last_error")
"""Why the provider last refused this task's call. The client may be waiting to try again."""


class Outage(Exception):
    """The provider gave no reply, which says nothing about how well its model plays."""


class Reply(NamedTuple):
    text: str
    is_cut_off: bool
    usage: dict[str, Any]


class Provider:
    def __init__(self, api_key: str, retries: int, settings: dict[str, Any]) -> None:
        """The client reads OPENAI_BASE_URL. It waits before a retry, as `Retry-After` asks."""
        http = openai.DefaultAsyncHttpxClient(event_hooks={"response": [_notice_error]})
        client = openai.AsyncOpenAI(api_key=api_key, max_retries=retries, http_client=http)
        self._create = client.chat.completions.with_raw_response.create
        self._settings = settings

    async def ask(self, messages: list[dict[str, str]], deadline: float) -> Reply:
        """Raises Outage unless the model has replied by this time of the event loop."""
        _last_error.set("")
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._create(messages=messages, **self._settings)
        except TimeoutError:
            late = "The model did not reply in time. Raise --move-time."
            raise Outage(_last_error.get() or late) from None
        except openai.APIError as error:
            raise Outage(_last_error.get() or f"{error} {error.__cause__ or ''}") from None
        return _read(response.text)


async def _notice_error(response: Any) -> None:
    _last_error.set("")
    if response.is_error:
        await response.aread()
        _last_error.set(f"HTTP {response.status_code}: {_message(response.text)}")
        if "insufficient_quota" in response.text:  # It has the status of a rate limit, but lasts.
            response.headers["x-should-retry"] = "false"


def _read(body: str) -> Reply:
    match _decode(body):
        case {"choices": [{"message": dict(message)} as choice, *_]} as completion if (
            choice.get("finish_reason") != "error"
        ):
            is_cut_off = choice.get("finish_reason") == "length"
            return Reply(_text(message.get("content")), is_cut_off, completion.get("usage") or {})
    raise Outage(f"The provider sent no completion: {_message(body)}")


def _text(content: Any) -> str:
    """Some providers send a list of parts, with the model's thinking as one of them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _message(body: str) -> str:
    match _decode(body):
        case {"error": {"message": text}} | [{"error": {"message": text}}, *_] | {"error": text}:
            return str(text)
    return body


def _decode(body: str) -> Any:
    with suppress(ValueError):
        return json.loads(body)
    return None

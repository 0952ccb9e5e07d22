"""Runs the coroutines of a bot whose `decide` or `decide_many` is `async`."""

import asyncio
import atexit
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import CoroutineType
from typing import Any, TypeVar

T = TypeVar("T")
Key = TypeVar("Key")

_THREADS = 256
"""For `asyncio.to_thread`. Python's default would let only a few blocking calls wait at once."""
_SECONDS_TO_SEND = 0.1


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One loop serves the whole process, so that a bot can keep its connections between turns."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    atexit.register(loop.close)
    return loop


def resolve(value: Any) -> Any:
    """Returns the result of a coroutine, and any other value as it is."""
    return _run(value) if type(value) is CoroutineType else value


def _run(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook has a loop of its own, and a thread can run only one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(_loop().run_until_complete, coroutine).result()
    return _loop().run_until_complete(coroutine)


def run_together(coroutines: Mapping[Key, Coroutine[Any, Any, T]]) -> Iterator[dict[Key, T]]:
    """Runs them all at once, and yields the results as they become ready.

    An exception is raised only after the others have finished, so that their results are not lost.
    """
    keys = {_loop().create_task(coroutine): key for key, coroutine in coroutines.items()}
    pending = set(keys)
    while pending:
        done, pending = _run(asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED))
        if results := {keys[task]: task.result() for task in done if not task.exception()}:
            yield results
    for error in filter(None, (task.exception() for task in keys)):
        _run(asyncio.sleep(_SECONDS_TO_SEND))  # The exception will close the stream at once.
        raise error

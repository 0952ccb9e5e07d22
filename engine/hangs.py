"""Interrupts a call of a game's rules that does not return. An ordinary call pays nothing for it.

A thread samples the stack of every other thread. If it keeps finding the same call, it raises
RulesHang in that thread. A signal would not do, because it reaches only the main thread. Python
delivers the exception between two bytecodes, so native code that never returns is out of reach.
"""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from types import CodeType, FrameType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_CALL_SECONDS = 5.0
_SAMPLE_SECONDS = 0.25

_callers: set[CodeType] = set()
_exempt: set[CodeType] = set()


class RulesHang(BaseException):
    """The rules ran for too long. An `except Exception` in their own code does not catch it."""


def calls_rules(function: Function) -> Function:
    """Marks a function in which each call has MAX_CALL_SECONDS. It must handle RulesHang."""
    _callers.add(function.__code__)
    return function


def keeps_own_time(function: Function) -> Function:
    """Marks a function of the rules that is never interrupted, because it has its own limits."""
    _exempt.add(function.__code__)
    return function


@cache
def watch_for_hangs() -> None:
    """Starts the thread, once in a process."""
    threading.Thread(target=_watch, name="arena hang detector", daemon=True).start()


def _watch() -> None:
    # Samples are counted instead of seconds, so the time for which the process is stopped is free.
    samples: dict[FrameType, int] = {}
    while True:
        time.sleep(_SAMPLE_SECONDS)
        samples = _sample(samples)


def _sample(earlier: dict[FrameType, int]) -> dict[FrameType, int]:
    """Returns the calls in progress, each with the number of samples that have found it."""
    samples = {}
    for thread, frame in _current_frames().items():
        if call := _watched_call(frame):
            count = earlier.get(call, 0)
            if count * _SAMPLE_SECONDS < MAX_CALL_SECONDS:
                samples[call] = count + 1
            else:
                interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                interrupt(ctypes.c_ulong(thread), ctypes.py_object(RulesHang))
    return samples


def _current_frames() -> dict[int, FrameType]:
    # Python 3.11 can deadlock if the garbage collector runs during this call.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        if was_enabled:
            gc.enable()


def _watched_call(frame: FrameType) -> FrameType | None:
    """The call that the innermost marked function is making, unless a debugger has stopped it."""
    while frame.f_code not in _callers and (caller := frame.f_back):
        if frame.f_code in _exempt or frame.f_globals.get("__name__") == "bdb":
            return None
        if caller.f_code in _callers:
            return frame
        frame = caller
    return None

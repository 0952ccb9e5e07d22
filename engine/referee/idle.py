"""Pauses a bot that uses CPU time while it owes no answer."""

import asyncio
import time

from engine.referee.process import Process

_FREE_CPU = 0.01
"""The CPU seconds that a bot may use between two messages, to finish sending and to clean up."""
_CHECK_INTERVAL = 0.05
_PENALTY = 200
"""For each second of CPU used out of turn, a bot is paused between turns for so many seconds."""
_MAX_IDLE = 1.0
"""Any bot that has had no message for this long is paused, so that it needs no more checks."""


class IdleWatch:
    """Watches one process between its turns.

    To pause and resume a process costs about as much as a small message. So only a bot that was
    seen to use CPU out of turn is paused after every answer, and the others are only measured.
    """

    def __init__(self, process: Process) -> None:
        self._process = process
        self._idle_since: float | None = None
        """When its last turn ended. It is None during a turn and while the bot is paused."""
        self._cpu_at_answer = 0.0
        self._pause_at_once_until = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def begin_turn(self) -> None:
        """Lets the bot run until `end_turn`."""
        if self._idle_since is not None and time.monotonic() - self._idle_since > _FREE_CPU:
            self._penalise_cpu_use()
        self._idle_since = None
        self._process.resume()

    def end_turn(self) -> None:
        now = time.monotonic()
        if now < self._pause_at_once_until:
            self._process.pause()
            return
        self._idle_since, self._cpu_at_answer = now, self._process.cpu_time()
        if self._timer is None:
            self._check_later()

    def _check_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_CHECK_INTERVAL, self._check)

    def _check(self) -> None:
        self._timer = None
        if self._idle_since is None:
            return
        if self._penalise_cpu_use() or time.monotonic() - self._idle_since > _MAX_IDLE:
            self._idle_since = None
            self._process.pause()
        else:
            self._check_later()

    def _penalise_cpu_use(self) -> bool:
        """Returns whether the bot has used more than its free CPU time since it answered."""
        used = self._process.cpu_time() - self._cpu_at_answer
        if used > _FREE_CPU:
            self._pause_at_once_until = time.monotonic() + _PENALTY * used
        return used > _FREE_CPU

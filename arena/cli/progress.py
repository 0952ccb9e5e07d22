"""Shows how a run is going: a bar on a terminal, and a line now and then in a log."""

import time
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from arena.cli.console import info
from arena.config.units import format_duration
from arena.tournament.run import ProgressListener

_LOG_EVERY = 10.0


class ProgressBar(ProgressListener):
    def __init__(self) -> None:
        self._status = ""
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bar = Progress(
            BarColumn(bar_width=24),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting the workers and the bots", total=None)
        self._total = self._done = 0
        self._began = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def set_status(self, status: str) -> None:
        self._status = status

    def expect(self, matches: int) -> None:
        if not self._total:
            self._began = time.monotonic()
        self._total += matches
        self.advance(0)

    def advance(self, matches: int) -> None:
        self._done += matches
        now = time.monotonic()
        of_total = "" if self._status else f" of {self._total:,}"
        parts = [f"{self._done:,}{of_total} matches"]
        if self._done:
            rate = self._done / (now - self._began)
            parts.append(f"{rate:,.{0 if rate >= 10 else 2}f} a second")
            if self._status:
                parts.append(self._status)
            elif left := max(self._total - self._done, 0):
                parts.append(f"{format_duration(max(left / rate, 1))} left")
        text = ", ".join(parts)
        self._bar.update(self._task, description=text, total=self._total, completed=self._done)
        if self._bar.disable and now - self._logged > _LOG_EVERY and matches:
            self._logged = now
            info(text)

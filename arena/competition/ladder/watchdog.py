"""Notices when the ladder has work, but stores no match for a long time."""

import logging
import time
from collections.abc import Callable

MAX_SECONDS_WITHOUT_PROGRESS = 300.0

logger = logging.getLogger(__name__)


class Watchdog:
    """The ladder's thread reports to it, and another asks it, so a stuck thread is noticed too."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._since = now()
        self._reason = "its thread is not responding"
        self._was_healthy = True

    def expect(self, reason: str | None) -> None:
        """Records why the ladder is waiting. None means that it has no work."""
        if reason is None:
            self.record_progress()
        else:
            self._reason = reason

    def record_progress(self) -> None:
        self._since, self._reason = self._now(), "its thread is not responding"

    def check(self) -> bool:
        """Returns whether the ladder is healthy, and logs each change."""
        waited = self._now() - self._since
        is_healthy = waited < MAX_SECONDS_WITHOUT_PROGRESS
        if is_healthy and not self._was_healthy:
            logger.info("The ladder is playing again.")
        elif self._was_healthy and not is_healthy:
            logger.error(
                "The ladder has played nothing for %d min: %s.", waited // 60, self._reason
            )
        self._was_healthy = is_healthy
        return is_healthy

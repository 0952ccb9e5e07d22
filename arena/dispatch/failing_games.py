"""Notices a board whose game fails in nearly every match."""

import logging
from collections import Counter
from pathlib import Path

from arena.store.game_faults import describe_stored
from arena.worker.messages import BatchResult

_MIN_FAILED_GROUPS = 6
_FAILED_SHARE = 0.8

logger = logging.getLogger(__name__)


class FailingGames:
    def __init__(self) -> None:
        self.boards: set[str] = set()
        """The boards on which it is not worth playing on."""
        self._groups: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()

    def record(self, board: str, result: BatchResult) -> None:
        self._groups[board] += result.groups
        self._failed[board] += len(result.game_faults)
        if self._failed[board] >= max(_MIN_FAILED_GROUPS, _FAILED_SHARE * self._groups[board]):
            self.boards.add(board)

    def forget(self, board: str) -> None:
        self.boards.discard(board)
        del self._groups[board], self._failed[board]


class GameFaultLog:
    """Logs the first fault of each kind in full, and then a line for each batch that has any."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kinds: set[tuple[str, ...]] = set()

    def record(self, result: BatchResult) -> None:
        for stored in result.game_faults:
            if stored.fault.kind not in self._kinds:
                self._kinds.add(stored.fault.kind)
                logger.error("%s", describe_stored(self._folder, stored))
        if faults := result.game_faults:
            logger.warning(
                "The game %s failed in %d of the %d groups of a batch, which are not rated. "
                "One is match %s.",
                *(faults[0].fault.board, len(faults), result.groups, faults[0].match),
            )

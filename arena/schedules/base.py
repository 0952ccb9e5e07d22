"""What every schedule has in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from arena.store.reader import ResultsReader
from arena.worker.messages import Batch


@dataclass(frozen=True)
class Groups:
    """Groups of one board that are not stored yet."""

    board: str
    blocks: Iterable[Batch]
    """Each block has few enough bots for one worker. They may be made only as they are read."""
    matches: int
    """About how many matches the blocks hold."""


class Schedule(Protocol):
    def next_groups(self, results: ResultsReader) -> Groups | None:
        """Says which groups to play next, or None if there are no more."""

"""Plays two bots until a sequential probability ratio test (SPRT) can tell which is better."""

from collections.abc import Sequence
from statistics import mean

from arena.lineups import Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.game import Board
from leaderboards.sprt import SPRT

_FIRST_ROUND = 32
_GROWTH = 0.25
"""Each round adds this share of what has been played, so few matches are played needlessly."""


class SprtSchedule:
    """Gives the test each group in the order of the deals, until it has a verdict.

    A line-up of two has two rotations, and in the second the bots have swapped seats.
    """

    def __init__(self, board: Board, new: str, old: str, test: SPRT, max_groups: int) -> None:
        self._lineup = Lineup.of(board.name, [new, old])
        self._new = new
        self._test = test
        self._max_groups = max_groups
        self._planned = 0

    def next_groups(self, results: ResultsReader) -> Groups | None:
        test, lineup, planned = self._test, self._lineup, self._planned
        for group in results.complete_groups(lineup, range(test.groups, planned)):
            if group[0].id.counter != test.groups or test.add(score(group, self._new)):
                return None
        # Groups are missing if a bot was suspended.
        if test.groups < planned or planned >= self._max_groups:
            return None
        self._planned = min(planned + max(_FIRST_ROUND, int(_GROWTH * planned)), self._max_groups)
        return missing_groups(results, lineup.board, {lineup: range(planned, self._planned)})


def score(group: Sequence[StoredMatch], new: str) -> float:
    """From 0 to 1, and a half for equal bots at any seat count."""
    results: dict[bool, list[float]] = {True: [], False: []}
    for match in group:
        ranks = {seat.side: seat.rank for seat in match.seats}
        for seat in match.seats:
            others = [rank for side, rank in ranks.items() if side != seat.side]
            beaten = [(seat.rank < rank) + (seat.rank == rank) / 2 for rank in others]
            results[f"{seat.bot}@{seat.version}" == new].append(mean(beaten or [0.5]))
    return (1 + mean(results[True]) - mean(results[False])) / 2

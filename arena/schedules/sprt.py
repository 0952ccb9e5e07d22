"""Plays two bots until a sequential probability ratio test (SPRT) can tell which is better."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from arena.lineups import Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.game import Board
from engine.scoring import Measure
from leaderboards.sprt import SPRT, ScoreSPRT

_FIRST_ROUND = 32
_GROWTH = 0.25
"""Each round adds this share of what has been played, so few matches are played needlessly."""


class SprtSchedule:
    """Gives the test each group in the order of the deals, until it has a verdict.

    A line-up of two has two rotations, and in the second the bots have swapped seats.
    """

    def __init__(
        self, board: Board, new: str, old: str, test: SPRT, max_groups: int, concurrency: int = 1
    ) -> None:
        """`concurrency` is the most matches that either bot can wait for at once."""
        self._lineup = Lineup.of(board.name, [new, old])
        self._new = new
        self._test = test
        self._seat_results = _SEAT_RESULTS[board.measure]
        self._max_groups = max_groups
        self._min_round = max(_FIRST_ROUND, concurrency)
        self._planned = 0
        self._next_deal = 0
        """The first deal that the test has not had. It never gets one in which the game failed."""

    def next_groups(self, results: ResultsReader) -> Groups | None:
        test, lineup, planned = self._test, self._lineup, self._planned
        failed = results.failed(lineup, range(self._next_deal, planned))
        groups = results.complete_groups(lineup, range(self._next_deal, planned))
        for counter in range(self._next_deal, planned):
            if counter not in failed:
                group = next(groups, None)
                # Other groups are missing if a bot was suspended.
                if not group or group[0].id.counter != counter:
                    return None
                if test.add_group(*self._split(group)):
                    return None
        self._next_deal = planned
        if planned >= self._max_groups:
            return None
        self._planned = min(
            planned + max(self._min_round, int(_GROWTH * planned)), self._max_groups
        )
        return missing_groups(results, lineup.board, {lineup: range(planned, self._planned)})

    def _split(self, group: Sequence[StoredMatch]) -> tuple[list[float], list[float]]:
        """Returns the results of the new bot's seats, and those of the old bot's."""
        new: list[float] = []
        old: list[float] = []
        for match in group:
            for seat, result in zip(match.seats, self._seat_results(match), strict=True):
                (new if f"{seat.bot}@{seat.version}" == self._new else old).append(result)
        return new, old


def new_test(board: Board, elo0: float, elo1: float) -> SPRT:
    """Returns the test that suits the board's measure."""
    if board.scoring and board.measure is Measure.SCORE:
        return ScoreSPRT(elo0, elo1, board.scoring.lowest)
    return SPRT(elo0, elo1)


def _shares_beaten(match: StoredMatch) -> Iterator[float]:
    """Yields, for each seat, the share of the other sides that it beat. A tie counts half."""
    ranks = {seat.side: seat.rank for seat in match.seats}
    for seat in match.seats:
        others = [rank for side, rank in ranks.items() if side != seat.side]
        yield fmean([(seat.rank < rank) + (seat.rank == rank) / 2 for rank in others] or [0.5])


def _scores(match: StoredMatch) -> Iterator[float]:
    return (seat.score or 0 for seat in match.seats)


_SEAT_RESULTS = {Measure.WINS: _shares_beaten, Measure.SCORE: _scores}

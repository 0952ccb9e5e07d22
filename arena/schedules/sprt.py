"""Plays two bots until a sequential probability ratio test (SPRT) can tell which is better."""

from collections.abc import Container

from arena.lineups import Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.schedules.pair_results import pair_results
from arena.store.game_count import GameCount
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.game import Board
from engine.scoring import Measure
from leaderboards.rating.sprt import SPRT, ScoreSPRT

_FIRST_ROUND = 32
_GROWTH = 0.25
"""Each round adds this share of what has been played, so few matches are played needlessly."""


class SprtSchedule:
    """Gives the test each group in the order of the deals, until it has a verdict.

    It stops without one if the bots are only repeating the same games.

    A line-up of two has two rotations, and in the second the bots have swapped seats.
    """

    def __init__(
        self, board: Board, new: str, old: str, test: SPRT, max_groups: int, concurrency: int = 1
    ) -> None:
        """`concurrency` is the most matches that either bot can wait for at once."""
        self.postponed: Container[tuple[int, int]] = ()
        """The line-up and deal of each group in which a bot was unavailable. They are skipped."""
        self._lineup = Lineup.of(board.name, [new, old])
        self._new = new
        self._test = test
        self._measure = board.measure
        self._max_groups = max_groups
        self._min_round = max(_FIRST_ROUND, concurrency)
        self._games: GameCount | None = None
        self._planned = 0
        self._is_over = False
        self._next_deal = 0
        """The first deal that the test has not had. It never gets one in which the game failed."""

    def next_groups(self, results: ResultsReader) -> Groups | None:
        groups = None if self._is_over else self._next_round(results)
        self._is_over = groups is None
        return groups

    def weigh_stored(self, results: ResultsReader) -> None:
        """Gives the test what is stored of the rounds that a run had to leave unfinished."""
        while self.next_groups(results):
            pass

    def _next_round(self, results: ResultsReader) -> Groups | None:
        lineup, planned = self._lineup, self._planned
        self._games = self._games or GameCount(results, lineup.board)
        failed = results.failed(lineup, range(self._next_deal, planned))
        groups = results.complete_groups(lineup, range(self._next_deal, planned))
        for counter in range(self._next_deal, planned):
            if counter not in failed and (lineup.id, counter) not in self.postponed:
                group = next(groups, None)
                # Other groups are missing if a bot was suspended.
                if not group or group[0].id.counter != counter:
                    return None
                if self._add(group, self._games):
                    return None
        self._next_deal = planned
        if planned >= self._max_groups:
            return None
        self._planned = min(
            planned + max(self._min_round, int(_GROWTH * planned)), self._max_groups
        )
        return missing_groups(results, lineup.board, {lineup: range(planned, self._planned)})

    def _add(self, group: list[StoredMatch], games: GameCount) -> bool:
        """Returns whether the duel is over."""
        games.add(group)
        self._test.repeats = games.repeats
        new, old = pair_results(group, self._new, self._measure)
        has_fault = any(seat.fault for match in group for seat in match.seats)
        return (
            bool(self._test.add_group(new, old, has_fault=has_fault)) or self._test.repeats.is_spent
        )


def new_test(board: Board, elo0: float, elo1: float) -> SPRT:
    """Returns the test that suits the board's measure."""
    if board.scoring and board.measure is Measure.SCORE:
        return ScoreSPRT(elo0, elo1, board.scoring.lowest)
    return SPRT(elo0, elo1)

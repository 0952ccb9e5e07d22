"""The schedule of a final that has a limit on its time.

It is a round robin in rounds that grow, so all bots have an even share whenever it ends. If a third
of the time shows that the round robin won't fit, the rest goes to the bots whose ranks are least
sure.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from arena.lineups import ALL_DEALS, Lineup
from arena.schedules.adaptive import rate_field
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.schedules.round_robin import MAX_LISTED, RoundRobin
from arena.store.reader import ResultsReader
from engine.game import Board
from leaderboards.rating.leaderboard import Leaderboard
from leaderboards.rating.pairing import next_round

EVEN_SHARE = 1 / 3
"""This much of the time is always shared evenly."""
ROUND_SHARE = 1 / 9
"""A round is planned to take at most this much of the time."""
_OPENING_MATCHES = 20
"""For each bot. With much fewer, a bot could have too few results for a rank."""

Shares = Mapping[tuple[str, ...], int]
"""The number of groups for each line-up."""


class Timed:
    """Plays in rounds. Each round must be stored before the next is asked for."""

    def __init__(
        self,
        board: Board,
        field: Sequence[str],
        matches: int,
        time_used: Callable[[], float],
        stopped: Callable[[], Collection[str]] = tuple,
    ) -> None:
        """`time_used` gives the share of the time that is gone. `stopped` bots play no more."""
        self._board, self._field = board, sorted(field)
        self._size = min(len(board.slots), len(field))
        self._most = math.ceil(matches / self._size)
        self._time_used, self._stopped = time_used, stopped
        self._planned = 0
        self._is_short = False

    def opening(self, results: ResultsReader) -> Groups:
        """The first round. It is played however long it takes, since every bot needs a rank."""
        groups = opening_groups(len(self._field), self._size)
        if groups >= self._most or self._lists_all(groups):
            return self._round_robin(results, min(groups, self._most))
        self._planned = groups
        shares = even_round(self._field, self._size, groups, results.secret())
        deals = {self._lineup(bots): range(count) for bots, count in shares.items()}
        return missing_groups(results, self._board.name, deals)

    def next_groups(self, results: ResultsReader) -> Groups | None:
        board, used = self._board.name, self._time_used()
        begun = {lineup: _groups_begun(results, lineup) for lineup in results.lineups(board)}
        planned = max(self._planned, sum(begun.values()))
        out = {*self._stopped(), *results.excluded(board)}
        playing = [bot for bot in self._field if bot not in out]
        if planned >= self._most or len(playing) < 2:
            return None
        self._is_short |= used >= EVEN_SHARE and planned / self._most < used
        groups = int(planned * ROUND_SHARE / max(used, ROUND_SHARE))
        groups = min(max(groups, len(playing)), self._most - planned)
        seed = results.secret() + planned.to_bytes(8)
        if self._is_short:
            shares = unsure_round(
                rate_field(results, board, playing), playing, self._size, groups, seed
            )
        elif self._lists_all(planned + groups):
            return self._round_robin(results, planned + groups)
        else:
            shares = even_round(playing, self._size, groups, seed)
        more = {self._lineup(bots): count for bots, count in shares.items()}
        self._planned = planned + groups
        deals = {lineup: range(begun.get(lineup, 0) + count) for lineup, count in more.items()}
        return missing_groups(results, board, deals)

    def _lists_all(self, groups: int) -> bool:
        return math.comb(len(self._field), self._size) <= min(groups, MAX_LISTED)

    def _round_robin(self, results: ResultsReader, groups: int) -> Groups:
        self._planned = groups
        found = RoundRobin(self._board, self._field, groups * self._size).next_groups(results)
        assert found is not None
        return found

    def _lineup(self, bots: Collection[str]) -> Lineup:
        return Lineup.of(self._board.name, set(bots))


def opening_groups(bots: int, size: int) -> int:
    return math.ceil(_OPENING_MATCHES / size**2) * bots


def even_round(field: Sequence[str], size: int, groups: int, seed: bytes | int) -> Shares:
    """Seats the bots in random circles, where each begins one line-up with those that follow it.

    So a circle gives every bot the same number of groups, and connects them all.
    """
    chance, shares = random.Random(seed), Counter[tuple[str, ...]]()
    for left in range(groups, 0, -len(field)):
        circle = 2 * chance.sample(field, len(field))
        starts = range(min(left, len(field)))
        shares.update(tuple(sorted({*circle[start : start + size]})) for start in starts)
    return shares


def unsure_round(
    rated: Leaderboard, field: Sequence[str], size: int, groups: int, seed: bytes | int
) -> Shares:
    """A place is worth the same points anywhere on the board, so the top gets no preference."""
    each = max(groups // (4 * len(field)), 1)  # Choosing a line-up is slow in a large field.
    size = min(size, len(field))
    return next_round(rated, field, size, groups, seed, groups_each=each, top=math.inf)


def _groups_begun(results: ResultsReader, lineup: Lineup) -> int:
    return results.count(lineup) // lineup.rotations + len(results.failed(lineup, ALL_DEALS))

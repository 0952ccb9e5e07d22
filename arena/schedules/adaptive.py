"""The schedule that spends matches where the order is least sure."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.lineups import Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.store.columns import read_columns
from arena.store.reader import ResultsReader
from arena.store.sameness import with_sameness
from engine.game import Board
from leaderboards.rating.notes import only_repeats
from leaderboards.rating.pairing import next_round, only_repeating, widest_margin
from leaderboards.rating.rate import Leaderboard, rate
from leaderboards.rating.results import BoardResults

_GROWTH = 0.15
"""Each round adds this share to what has been played, so that there are few rounds to wait for."""
_FIRST_GROUPS_FOR_A_BOT = 4

logger = logging.getLogger(__name__)


class Adaptive:
    """Plays in rounds. Each round must be stored before the next is asked for."""

    def __init__(
        self,
        board: Board,
        field: Sequence[str],
        matches: int,
        precision: float | None,
        concurrency: int = 1,
    ) -> None:
        """`concurrency` is the most matches that any of the bots can wait for at once."""
        self._board = board.name
        self._field = sorted(field)
        self._size = min(len(board.slots), len(field))
        self._max_groups = math.ceil(matches / self._size)
        self._min_round = max(32, (concurrency - 1) * len(field) // self._size + 1)
        self._precision = precision
        self._planned: Counter[Lineup] = Counter()
        self._round = 0

    def next_groups(self, results: ResultsReader) -> Groups | None:
        suspended = results.excluded(self._board)
        playing = [bot for bot in self._field if bot not in suspended]
        planned, precision, leaderboard = self._planned, self._precision, None
        wanted = max(
            _FIRST_GROUPS_FOR_A_BOT * len(self._field),
            int(_GROWTH * planned.total()),
            self._min_round,
        )
        groups = min(wanted, self._max_groups - planned.total())
        if groups < 1 or len(playing) < 2:
            return None
        if planned:
            # Only this schedule's own groups count, so a run that is resumed chooses the same.
            table = _field_results(results, self._board, playing, planned)
            leaderboard = rate(table)
            if table.decisions == 0 or (precision and widest_margin(leaderboard) <= precision):
                return None
            if only_repeating(leaderboard, playing, min(self._size, len(playing))) >= set(playing):
                logger.warning("%s", only_repeats(self._board))
                return None
        seed = results.secret() + self._round.to_bytes(4)
        chosen = next_round(leaderboard, playing, self._size, groups, seed, precision=precision)
        shares = {Lineup.of(self._board, set(bots)): share for bots, share in chosen.items()}
        deals = {
            lineup: range(planned[lineup], planned[lineup] + n) for lineup, n in shares.items()
        }
        planned.update(shares)
        self._round += 1
        return missing_groups(results, self._board, deals)


def rate_field(results: ResultsReader, board: str, playing: Collection[str]) -> Leaderboard:
    """Rates all the board's matches. Its rows are the `playing` bots, under their keys."""
    return rate(_field_results(results, board, playing, None))


def _field_results(
    results: ResultsReader, board: str, playing: Collection[str], within: Counter[Lineup] | None
) -> BoardResults:
    columns = read_columns(results, board, within)
    players = [
        replace(player, name=key, shown=key in playing)
        for key, player in zip(columns.keys, columns.players, strict=True)
    ]
    return with_sameness(results, replace(columns, players=players))

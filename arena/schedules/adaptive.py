"""The schedule that spends matches where the order is least sure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from arena.lineups import Lineup
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.store.columns import read_columns
from arena.store.reader import ResultsReader
from engine.game import Board
from leaderboards.pairing import next_round, widest_margin
from leaderboards.rate import rate
from leaderboards.results import RatedBot

_GROWTH = 0.15
"""Each round adds this share to what has been played, so that there are few rounds to wait for."""
_FIRST_GROUPS_FOR_A_BOT = 4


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
        suspended = {out.bot for out in results.exclusions() if out.board == self._board}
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
            columns = read_columns(results, self._board, within=planned)
            players = [RatedBot(key, shown=key in playing) for key in columns.keys]
            table = replace(columns, players=players).results()
            leaderboard = rate(table)
            if table.decisions == 0 or (precision and widest_margin(leaderboard) <= precision):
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

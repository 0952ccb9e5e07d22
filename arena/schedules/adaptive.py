"""The schedule that spends matches where the order is least sure."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from arena.lineups import Lineup, Quota
from arena.store.columns import read_columns
from arena.store.reader import ResultsReader
from engine.game import Board
from leaderboards.pairing import next_round, widest_margin
from leaderboards.rate import rate
from leaderboards.results import RatedBot

_GROWTH = 0.15
"""Each round adds this share to what has been played, so that there are few rounds to wait for."""
_FIRST_GROUPS_FOR_A_BOT = 4


def adaptive(
    store: ResultsReader, board: Board, field: Sequence[str], matches: int, precision: float | None
) -> Iterator[Quota]:
    """Ever larger quotas. Each must have been played before the next is asked for."""
    size = min(len(board.slots), len(field))
    most = math.ceil(matches / size)
    quota: Counter[Lineup] = Counter()
    leaderboard = None
    for number in count():
        suspended = {each.bot for each in store.exclusions() if each.board == board.name}
        playing = [bot for bot in field if bot not in suspended]
        wanted = max(_FIRST_GROUPS_FOR_A_BOT * len(field), int(_GROWTH * quota.total()), 32)
        groups = min(wanted, most - quota.total())
        if groups < 1 or len(playing) < 2:
            return
        seed = store.secret() + number.to_bytes(4)
        chosen = next_round(leaderboard, playing, size, groups, seed, precision=precision)
        quota.update({Lineup.of(board.name, set(bots)): share for bots, share in chosen.items()})
        yield dict(quota)
        # Only this schedule's own groups count, so a run that is resumed chooses the same.
        columns = read_columns(store, board.name, within=quota)
        players = [RatedBot(key, shown=key in playing) for key in columns.keys]
        results = replace(columns, players=players).results()
        leaderboard = rate(results)
        if results.decisions == 0 or (precision and widest_margin(leaderboard) <= precision):
            return

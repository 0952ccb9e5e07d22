"""Decides how many groups each line-up plays.

A quota depends only on the field, the secret and the results of earlier quotas, never on what
happens to be stored, so an interrupted tournament ends as an unbroken one does.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, count

from arena.lineups import Lineup, Quota
from engine.chance import Chance
from engine.game import Board

MAX_LISTED = 50_000
"""With more line-ups than this, or than there are groups to play, they are sampled."""
_MAX_GROUPS_IN_A_SAMPLE = 32


def round_robin(
    board: Board,
    field: Sequence[str],
    matches: int,
    secret: bytes,
    stored: Callable[[], Mapping[Lineup, int]] = dict,
) -> Quota:
    """An even share for every line-up. `stored` counts the groups that each has begun."""
    size = min(len(board.slots), len(field))
    groups = math.ceil(matches / size)
    quota = _spread(board, (), sorted(field), size, groups, secret)
    if len(quota) == math.comb(len(field), size):
        return quota
    return _subtract_played(quota, set(field), stored())


def gauntlet(
    board: Board, challengers: Sequence[str], others: Sequence[str], matches: int, secret: bytes
) -> Quota:
    """An even share for every line-up of one challenger with bots of the field."""
    size = min(len(board.slots) - 1, len(others))
    groups = math.ceil(matches / (size + 1))
    quota: Quota = {}
    for challenger, share in zip(
        sorted(challengers), _shares(groups, len(challengers)), strict=True
    ):
        quota |= _spread(board, (challenger,), sorted(others), size, share, secret)
    return quota


def _shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


def _spread(
    board: Board, fixed: tuple[str, ...], pool: list[str], size: int, groups: int, secret: bytes
) -> Quota:
    """Shares groups among the line-ups of the `fixed` bots with `size` of the pool."""
    if math.comb(len(pool), size) <= min(groups, MAX_LISTED):
        lineups = [Lineup.of(board.name, (*fixed, *rest)) for rest in combinations(pool, size)]
        lineups.sort(key=lambda lineup: lineup.id)  # So the odd groups favour no bot.
        return dict(zip(lineups, _shares(groups, len(lineups)), strict=True))
    quota: Counter[Lineup] = Counter()
    for number, sample in enumerate(_samples(pool, size, Chance(secret), f"{board}/{fixed}")):
        if not groups:
            break
        # Many line-ups first, and then more deals for each, which makes for larger messages.
        each = min(1 + number // 4, _MAX_GROUPS_IN_A_SAMPLE, math.ceil(groups / len(sample)))
        for rest in sample:
            if share := min(each, groups):
                quota[Lineup.of(board.name, (*fixed, *rest))] += share
                groups -= share
    return dict(quota)


def _samples(pool: list[str], size: int, chance: Chance, stream: str) -> Iterator[list[list[str]]]:
    """Endless shuffles of the pool, each cut into line-ups. Those left over begin the next."""
    left: list[str] = []
    for _ in count():
        shuffled = chance.shuffled(stream, pool)
        filling = [bot for bot in shuffled if bot not in left][: size - len(left)]
        row = [*left, *filling, *(bot for bot in shuffled if bot not in filling)]
        whole = len(row) - len(row) % size
        yield [row[start : start + size] for start in range(0, whole, size)]
        left = row[whole:]


def _subtract_played(quota: Quota, field: set[str], stored: Mapping[Lineup, int]) -> Quota:
    """Drops sampled groups whose bots have all had their share in the sample of another field.

    Groups that the quota itself names give no credit, so playing it doesn't change it.
    """
    credit: Counter[str] = Counter()
    for lineup, groups in stored.items():
        if field.issuperset(lineup.members):
            credit.update(dict.fromkeys(lineup.members, max(groups - quota.get(lineup, 0), 0)))
    left = {}
    for lineup, groups in quota.items():
        dropped = min(groups, *(credit[bot] for bot in lineup.members))
        credit.subtract(dict.fromkeys(lineup.members, dropped))
        if groups > dropped:
            left[lineup] = groups - dropped
    return left

"""Draws line-ups for a field that has too many to play them all.

A round gives every bot one line-up, drawn within its block. Rounds take turns between two random
divisions of the field into blocks, so the blocks overlap and the ratings keep their precision.
The rounds depend only on the field and the secret, so asking for more keeps what was asked before.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from arena.lineups import Deals, Lineup
from arena.schedules.blocks import block_bots
from engine.chance import Chance

_DIVISIONS = 2
_ROUNDS_FOR_A_DIVISION = 24
_MAX_DEALS_IN_A_ROUND = 32


def sampled_blocks(
    board: str, fixed: tuple[str, ...], pool: Sequence[str], size: int, groups: int, secret: bytes
) -> Iterator[list[Deals]]:
    """Yields blocks of `groups` groups in all. A line-up is the `fixed` bots and `size` others."""
    chance, stream = Chance(secret), f"{board}/{fixed}"
    per_block = block_bots(size + len(fixed)) // size * size
    dealt: Counter[Lineup] = Counter()
    numbers = count()
    while groups:
        divisions = [
            [
                (_shuffles(bots, size, chance, stream), list[Deals]())
                for bots in _divide(chance.shuffled(stream, pool), per_block, size)
            ]
            for _ in range(_DIVISIONS)
        ]
        for division in divisions * _ROUNDS_FOR_A_DIVISION:
            drawn = [(bots, block) for shuffles, block in division for bots in next(shuffles)]
            # Early rounds bring many line-ups. Later ones have more deals each, which is faster.
            deals = min(1 + next(numbers) // 4, _MAX_DEALS_IN_A_ROUND)
            deals = min(deals, math.ceil(groups / len(drawn)))
            for bots, block in drawn:
                if share := min(deals, groups):
                    lineup = Lineup.of(board, (*fixed, *bots))
                    block.append(Deals(lineup, range(dealt[lineup], dealt[lineup] + share)))
                    dealt[lineup] += share
                    groups -= share
            if not groups:
                break
        yield from (block for division in divisions for _, block in division if block)


def _divide(bots: list[str], per_block: int, size: int) -> list[list[str]]:
    """Cuts the bots into blocks of nearly equal size. All but the last hold complete line-ups."""
    lineups, blocks = len(bots) // size, math.ceil(len(bots) // size * size / per_block)
    starts = [size * (lineups * number // blocks) for number in range(blocks)]
    return [bots[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def _shuffles(bots: list[str], size: int, chance: Chance, stream: str) -> Iterator[list[list[str]]]:
    """Endless shuffles of the bots, each cut into line-ups. Those left over begin the next one."""
    left: list[str] = []
    while True:
        shuffled = chance.shuffled(stream, bots)
        filling = [bot for bot in shuffled if bot not in left][: size - len(left)]
        row = [*left, *filling, *(bot for bot in shuffled if bot not in filling)]
        complete = len(row) - len(row) % size
        yield [row[start : start + size] for start in range(0, complete, size)]
        left = row[complete:]

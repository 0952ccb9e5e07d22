"""Plans the rounds of a search: its candidates, who is compared with whom, and on how many deals.

Every candidate needs processes of its own, so a search has few candidates and plays each a lot.
"""

import math
from collections.abc import Sequence

import numpy as np

from arena.tuning.model import Model
from arena.tuning.ranges import Kind, Point, Range

SEARCH_SHARE = 0.8
"""Of the matches and of the time. The duel gets the rest."""
_ROUNDS = 8
_MATCHES_FOR_A_CANDIDATE = 1000
"""A round gets more candidates than it needs only if each can have this many."""
_MAX_CANDIDATES = 48
"""The processes of this many fit in one worker."""


def round_matches(played: int, left: int) -> int:
    """The rounds have equal shares, and the last takes all that is left."""
    matches = max((played + left) // _ROUNDS, 1)
    return matches if left >= 1.5 * matches else left


def fewest_candidates(ranges: Sequence[Range]) -> int:
    terms = sum(len(each.values) if each.kind is Kind.CHOICE else 2 for each in ranges)
    return min(max(terms + 2, 6), _MAX_CANDIDATES)


def choose_candidates(
    ranges: Sequence[Range], model: Model | None, matches: int, rng: np.random.Generator
) -> list[Point]:
    """At least two different candidates, for a round of this many matches."""
    fewest = fewest_candidates(ranges)
    if model:  # It knows the rough shape, so half as many will do, in pairs.
        fewest = 2 * math.ceil(fewest / 4)
    count = max(min(matches // _MATCHES_FOR_A_CANDIDATE, _MAX_CANDIDATES), fewest)
    points = dict.fromkeys(model.propose(count, rng) if model else _spread(ranges, count, rng))
    while len(points) < 2:
        points[_spread(ranges, count, rng)[0]] = None
    return list(points)


def ring(points: Sequence[Point]) -> list[tuple[Point, Point]]:
    """Each candidate is compared with the one before it and the one after it."""
    return list(zip(points, [*points[1:], *points[:1]], strict=True)) if len(points) > 1 else []


def _spread(ranges: Sequence[Range], count: int, rng: np.random.Generator) -> list[Point]:
    """A Latin hypercube: the candidates cover each range evenly."""
    columns = [
        (rng.permutation(count) + rng.random(count)) / count * len(each.values) for each in ranges
    ]
    return list(map(tuple, np.column_stack(columns).astype(int).tolist()))

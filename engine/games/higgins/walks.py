"""Finds the moves that a throw allows, from tables of every walk through the empty town.

The walks of one length are numbered, so a set of walks is an integer with one bit for each.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from engine.games.higgins.town import HIDEOUT, JAIL, NEIGHBOURS, Move

_MAX_CACHED = 512
"""The most sets of blocked walks that are cached for one dot and one length."""
_DOTS = range(len(NEIGHBOURS))
_MOVES = [[(start, end) for end in _DOTS] for start in _DOTS]
"""One object for each move, because a dictionary finds the same object faster than an equal one."""


class Walks:
    """Every walk of one length. Each table has a set of walks for each dot."""

    def __init__(self, distance: int) -> None:
        self.starting = [0 for _ in _DOTS]
        self.passing = [0 for _ in _DOTS]
        """The walks that go through the dot and end somewhere else."""
        self.entering = [0 for _ in _DOTS]
        """The walks that go through the dot or end on it."""
        self._by_start: list[tuple[int, int, list[Move], dict[int, tuple[Move, ...]]]] = []
        """For each dot: the number of its first walk, a mask as wide as it has walks, the move of
        each walk, and a cache of the moves that remain for each set of blocked walks."""
        number = 0
        for start in _DOTS:
            first, paths = number, sorted(_paths((start,), distance), key=lambda path: path[-1])
            for path in paths:
                self.starting[start] |= 1 << number
                for dot in path[1:-1]:
                    self.passing[dot] |= 1 << number
                for dot in path[1:]:
                    self.entering[dot] |= 1 << number
                number += 1
            moves = [_MOVES[start][path[-1]] for path in paths]
            self._by_start.append((first, (1 << len(paths)) - 1, moves, {}))

    def moves(self, starts: Iterable[int], blocked: int) -> list[Move]:
        """The moves from these dots that have a walk outside the set `blocked`, in order."""
        moves: list[Move] = []
        for start in starts:
            first, mask, all_moves, known = self._by_start[start]
            own = blocked >> first & mask
            free = known.get(own)
            if free is None:
                if len(known) >= _MAX_CACHED:
                    known.clear()
                left = [move for number, move in enumerate(all_moves) if not own >> number & 1]
                free = known[own] = tuple(dict.fromkeys(left))
            moves += free
        return moves


walks_of_length = cache(Walks)


def _paths(path: tuple[int, ...], steps: int) -> Iterator[tuple[int, ...]]:
    """No walk visits a dot twice, enters the jail or goes through the hideout."""
    if steps == 0:
        yield path
        return
    for dot in NEIGHBOURS[path[-1]]:
        if dot not in path and dot != JAIL and (dot != HIDEOUT or steps == 1):
            yield from _paths((*path, dot), steps - 1)

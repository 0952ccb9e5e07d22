"""Finds the moves that a throw allows, from tables of every walk through the empty town.

The walks of one length are numbered, so a set of walks is an integer with one bit for each.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from engine.games.higgins.town import HIDEOUT, JAIL, NEIGHBOURS, Move

_DOTS = range(len(NEIGHBOURS))


class Walks:
    """Every walk of one length. Each table has a set of walks for each dot."""

    def __init__(self, distance: int) -> None:
        self.starting = [0 for _ in _DOTS]
        self.passing = [0 for _ in _DOTS]
        """The walks that go through the dot and end somewhere else."""
        self.entering = [0 for _ in _DOTS]
        """The walks that go through the dot or end on it."""
        self._by_start: list[tuple[int, int, _MovesOfWalks]] = []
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
            moves = _MovesOfWalks([(start, path[-1]) for path in paths])
            self._by_start.append((first, (1 << len(paths)) - 1, moves))

    def moves(self, starts: Iterable[int], blocked: int) -> list[Move]:
        """The moves from these dots that have a walk outside the set `blocked`, in order."""
        moves: list[Move] = []
        for start in starts:
            first, mask, moves_without = self._by_start[start]
            moves += moves_without[blocked >> first & mask]
        return moves


walks_of_length = cache(Walks)


class _MovesOfWalks(dict[int, tuple[Move, ...]]):
    """The moves that remain from one dot, for each set of its walks that is blocked."""

    _MAX_SIZE = 512

    def __init__(self, moves: list[Move]) -> None:
        self._moves = moves

    def __missing__(self, blocked: int) -> tuple[Move, ...]:
        if len(self) >= self._MAX_SIZE:
            self.clear()
        left = (move for number, move in enumerate(self._moves) if not blocked >> number & 1)
        moves = self[blocked] = tuple(dict.fromkeys(left))
        return moves


def _paths(path: tuple[int, ...], steps: int) -> Iterator[tuple[int, ...]]:
    """No walk visits a dot twice, enters the jail or goes through the hideout."""
    if steps == 0:
        yield path
        return
    for dot in NEIGHBOURS[path[-1]]:
        if dot not in path and dot != JAIL and (dot != HIDEOUT or steps == 1):
            yield from _paths((*path, dot), steps - 1)

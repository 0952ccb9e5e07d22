"""The town: its map, and every way to walk through it. A set of dots is a mask of bits."""

from collections.abc import Iterator
from functools import cache

MAP = """\
J....1....
.  .  .  .
.  2  .  3
.4....5...
.  .  .  .
.  .  6  .
7...8.....
.  .  .  .
.  9  .  .
.........H
"""

_MARKS = {
    (x, y): mark
    for y, row in enumerate(MAP.splitlines())
    for x, mark in enumerate(row)
    if mark != " "
}
PLACES = tuple(_MARKS)
"""The column and row of each dot. Dots are numbered in reading order."""
NEIGHBOURS = tuple(
    tuple(dot for dot, (u, v) in enumerate(PLACES) if abs(u - x) + abs(v - y) == 1)
    for x, y in PLACES
)

_dot_marked = list(_MARKS.values()).index
JAIL = _dot_marked("J")
HIDEOUT = _dot_marked("H")
HOUSES = tuple(map(_dot_marked, "123456789"))

Move = tuple[int, int]
"""A starting dot and an end dot."""


@cache
def ways(start: int, distance: int) -> tuple[tuple[Move, int], ...]:
    """Every walk of that length through the empty town, in order, with the dots that it enters."""
    return tuple(sorted(((start, end), path ^ 1 << start) for end, path in _walks(start, distance)))


def _walks(dot: int, distance: int, path: int = 0) -> Iterator[tuple[int, int]]:
    path |= 1 << dot
    if distance == 0:
        yield dot, path
        return
    for step in NEIGHBOURS[dot]:
        if not path >> step & 1 and step != JAIL and (step != HIDEOUT or distance == 1):
            yield from _walks(step, distance - 1, path)

"""The map of the town, and its special dots."""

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
GANG = 5
"""How many robbers start in the hideout."""

Move = tuple[int, int]
"""A starting dot and an end dot."""

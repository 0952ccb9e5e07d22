"""Follows each student from one roster to the next, and from one round to the next."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from arena.competition.registry.records import Student

_Cells = dict[str, dict[str, int]]
"""For each heading, the row that has each cell."""


def next_roster(old: Sequence[Student], new: Sequence[Student]) -> list[Student]:
    """Gives each new row the id of its student, and adds the students who have left."""
    same, ids = _same_students(old, new), count(max((row.id or 0 for row in old), default=0) + 1)
    listed = [
        replace(student, id=old[same[row]].id if row in same else next(ids), has_left=False)
        for row, student in enumerate(new)
    ]
    kept = set(same.values())
    return listed + [
        replace(each, has_left=True) for row, each in enumerate(old) if row not in kept
    ]


def roster_changes(old: Sequence[Student], new: Sequence[Student]) -> Iterator[str]:
    """Says who has joined, left or changed teams. `new` comes from `next_roster`."""
    before = {student.id: student for student in old if not student.has_left}
    for student in new:
        was = before.get(student.id)
        if was and student.has_left:
            yield f"{student} leaves {was.team}."
        elif was and was.team != student.team:
            yield f"{student} moves from {was.team} to {student.team}."
        elif not was and not student.has_left:
            yield f"{student} joins {student.team}."


def teams_left(old: Sequence[Student], new: Sequence[Student]) -> list[str]:
    """The teams that have lost a student, and still have another. `new` is from `next_roster`."""
    now = {student.id: student.team for student in new if not student.has_left}
    left = {each.team for each in old if not each.has_left and now.get(each.id) != each.team}
    return sorted(left.intersection(now.values()))


def team_in_round(student: Student, members: Mapping[int, str]) -> str | None:
    """`members` are those of a closed round. A team that had none then has its present ones."""
    if student.id is not None and student.id in members:
        return members[student.id]
    is_member = student.id is None or not (student.has_left or student.team in members.values())
    return student.team if is_member else None


def detail_headings(roster: Iterable[Student]) -> list[str]:
    return list(dict.fromkeys(heading for student in roster for heading in student.details))


def plain_heading(heading: str) -> str:
    """Writes "Group name", "group_name" and "GroupName" alike."""
    return re.sub(r"[\s_-]", "", heading).casefold()


def distinct(headings: Iterable[str]) -> list[str]:
    """Adds a number to each heading that an earlier one has too, if case is ignored."""
    taken: dict[str, str] = {}
    for heading in headings:
        name, number = heading, 1
        while name.casefold() in taken:
            number += 1
            name = f"{heading} {number}"
        taken[name.casefold()] = name
    return list(taken.values())


def _same_students(old: Sequence[Student], new: Sequence[Student]) -> dict[int, int]:
    """Pairs a new row with an old one if most of the cells that can identify a student agree."""
    known = {cell: row for cells in _identifying(old).values() for cell, row in cells.items()}
    columns = [cells for cells in _identifying(new).values() if not known.keys().isdisjoint(cells)]
    agreeing = Counter(
        (row, known[cell]) for cells in columns for cell, row in cells.items() if cell in known
    )
    comparable = Counter(row for cells in columns for row in cells.values())
    same: dict[int, int] = {}
    taken: set[int] = set()
    for (row, old_row), cells in agreeing.most_common():
        if row not in same and old_row not in taken and 2 * cells >= comparable[row]:
            same[row] = old_row
            taken.add(old_row)
    return same


def _identifying(roster: Sequence[Student]) -> _Cells:
    """Returns the cells that only one row has."""
    rows = Counter(
        cell for each in roster for cell in set(map(str.casefold, each.details.values()))
    )
    found: _Cells = defaultdict(dict)
    for row, student in enumerate(roster):
        for heading, cell in student.details.items():
            if cell and rows[cell.casefold()] == 1:
                found[heading][cell.casefold()] = row
    return found

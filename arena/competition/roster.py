"""The roster: the students of each team. All its columns but the team's name are private."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.competition.registry import Registry
from arena.config.toml import MAX_BYTES
from engine.errors import BadInput
from leaderboards.files.csv_table import CsvFile
from leaderboards.files.table import BadTable, read_text

_HEADINGS = ("team", "team name", "name")
"""In order of preference."""
_MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class Student:
    """One row of the roster."""

    team: str
    details: Mapping[str, str]
    """Its other cells, by their headings."""

    def is_called(self, text: str) -> bool:
        """Whether one of its cells, such as an id or an e-mail address, is this text."""
        return text.casefold() in map(str.casefold, self.details.values())


def read_roster(path: Path) -> list[Student]:
    try:
        return _rows(path)
    except BadTable as error:
        raise BadInput(f'"{path}": {error}') from None


def enrol(registry: Registry, roster: Sequence[Student], *, replace: bool) -> dict[str, str]:
    """Adds all the roster's teams and students or none, and returns the new teams' tokens.

    With `replace`, its teams may exist already, and its students replace all earlier ones.
    """
    with registry.transaction() as sql:
        names = dict.fromkeys(student.team for student in roster)
        existing = {team.name for team in registry.teams()} & names.keys()
        if existing and not replace:
            raise BadInput(
                f'There is a team "{min(existing)}" already, so no team was added. '
                "To replace the roster, and keep the tokens of existing teams, add --update."
            )
        tokens = registry.add_teams([name for name in names if name not in existing])
        if replace:
            sql.execute("DELETE FROM students")
        rows = [(row.team, json.dumps(row.details)) for row in roster if row.details]
        sql.executemany("INSERT INTO students (team, details) VALUES (?, ?)", rows)
    return tokens


def students(registry: Registry) -> list[Student]:
    rows = registry.select("SELECT team, details FROM students ORDER BY rowid")
    return [Student(team, json.loads(details)) for team, details in rows]


def detail_headings(roster: Iterable[Student]) -> list[str]:
    return list(dict.fromkeys(heading for student in roster for heading in student.details))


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


def _rows(path: Path) -> list[Student]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BadTable("the file is over the limit of 1 MiB for a roster.")
    text = read_text(path)
    file = CsvFile(text)
    header = file.find_header(_fit)
    # Without a known heading, a title or another heading could be mistaken for a team.
    if not (fit := _fit(header.headings)):
        raise BadTable('there is no header. Write "team" above the column of names.')
    if len(header.headings) * max(len(text.splitlines()), len(header.headings)) > _MAX_CELLS:
        raise BadTable("it has too many columns. Keep those that your gradebook needs.")
    team = _HEADINGS[-fit]
    # A second column for the team keeps its heading, so that it is refused.
    named = [heading or f"column {number}" for number, heading in enumerate(header.headings, 1)]
    headings = [
        team if old.casefold() == team else new
        for old, new in zip(named, distinct(named), strict=True)
    ]
    others = [heading for heading in headings if heading != team]
    table = file.read(header._replace(headings=headings), [team, *others])
    unnamed = {new for old, new in zip(header.headings, headings, strict=True) if not old}
    kept = [name for name in others if name not in unnamed or table.columns[name].where(bool).any()]
    rows: dict[tuple[str, ...], int] = {}
    for row, line in enumerate(table.lines.tolist()):
        cells = tuple(table.columns[name][row] for name in (team, *kept))
        if not cells[0]:
            raise BadTable(f"line {line} has no team.")
        if rows.setdefault(cells, line) != line:
            raise BadTable(f"line {line} is the same as line {rows[cells]}. Remove one of them.")
    if not rows:
        raise BadTable("it names no team. Write each team on a line of its own.")
    return [Student(name, dict(zip(kept, cells, strict=True))) for name, *cells in rows]


def _fit(headings: Sequence[str]) -> int:
    """Returns the place of the best of these headings, counted from the end of _HEADINGS, or 0."""
    found = set(map(str.casefold, headings))
    return max(place * (name in found) for place, name in enumerate(reversed(_HEADINGS), 1))

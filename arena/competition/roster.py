"""Reads the names of teams from a CSV file."""

import csv
import io
from pathlib import Path

from arena.tomlfile import MOST_BYTES, decode
from engine.errors import BadInput
from leaderboards.text import from_csv_cell

_HEADINGS = ("team", "team name", "name")


def read_roster(path: Path) -> list[str]:
    """The column headed "team" or "name", or else the only one."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f'Cannot read "{path}": {error.strerror}.') from None
    if len(data) > MOST_BYTES:
        raise BadInput(f'"{path}" is over the limit of 1 MiB for a roster.')
    text = decode(data, f'"{path}"')
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
        rows = [cells for line in lines if any(cells := [cell.strip() for cell in line])]
    except csv.Error as error:
        raise BadInput(f'"{path}" is not valid CSV: {error}.') from None
    first = [cell.casefold() for cell in rows[0]] if rows else []
    column = next((first.index(heading) for heading in _HEADINGS if heading in first), None)
    if column is None and len(first) > 1:
        raise BadInput(f'"{path}" has several columns. Head the one with the names "team".')
    rows, column = (rows, 0) if column is None else (rows[1:], column)
    if not rows:
        raise BadInput(f'"{path}" names no team. Give each a line of its own.')
    for row in rows:
        if not any(row[column : column + 1]):
            raise BadInput(f'"{path}" has a line with no team: {delimiter.join(row)[:80]}')
    return [from_csv_cell(row[column]) for row in rows]

"""Reads the names of teams from a CSV file."""

from collections.abc import Sequence
from pathlib import Path

from arena.config.toml import MAX_BYTES
from engine.errors import BadInput
from leaderboards.files.csv_table import CsvFile
from leaderboards.files.table import BadTable, read_text

_HEADINGS = ("team", "team name", "name")
"""In order of preference."""


def read_roster(path: Path) -> list[str]:
    try:
        return _names(path)
    except BadTable as error:
        raise BadInput(f'"{path}": {error}') from None


def _names(path: Path) -> list[str]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BadTable("the file is over the limit of 1 MiB for a roster.")
    file = CsvFile(read_text(path))
    header = file.find_header(_fit)
    # Without a known heading, a title or another heading could be mistaken for a team.
    if not (fit := _fit(header.headings)):
        raise BadTable('there is no header. Write "team" above the column of names.')
    table = file.read(header, [_HEADINGS[-fit]])
    column = table.columns[_HEADINGS[-fit]]
    names = [column[row] for row in range(len(table.lines))]
    if "" in names:
        raise BadTable(f"line {table.lines[names.index('')]} has no team.")
    if not names:
        raise BadTable("it names no team. Write each team on a line of its own.")
    return names


def _fit(headings: Sequence[str]) -> int:
    """Returns the place of the best of these headings, counted from the end of _HEADINGS, or 0."""
    found = set(map(str.casefold, headings))
    return max(place * (name in found) for place, name in enumerate(reversed(_HEADINGS), 1))

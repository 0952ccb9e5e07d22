"""Reads the names of teams from a CSV file."""

from contextlib import suppress
from pathlib import Path

from arena.config.toml import MAX_BYTES
from engine.errors import BadInput
from leaderboards.csv_table import BadTable, NoHeader, read_csv_table

_HEADINGS = ("team", "team name", "name")


def read_roster(path: Path) -> list[str]:
    try:
        return _names(path)
    except BadTable as error:
        raise BadInput(f'"{path}": {error}') from None


def _names(path: Path) -> list[str]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BadTable("the file is over the limit of 1 MiB for a roster.")
    for heading in _HEADINGS:
        with suppress(NoHeader):
            sheet = read_csv_table(path, [heading], ())
            names = [sheet.columns[heading][row] for row in range(len(sheet.lines))]
            if "" in names:
                raise BadTable(f"line {sheet.lines[names.index('')]} has no team.")
            if not names:
                raise BadTable("it names no team. Give each a line of its own.")
            return names
    # Without one, a title or another heading would be taken for a team.
    raise BadTable('there is no header. Head the column of names "team".')

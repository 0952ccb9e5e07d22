"""Reads a roster, as a person wrote it or a platform exported it. Only team names become public."""

import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from arena.competition.registry.records import Student
from arena.competition.rules.roster import distinct, plain_heading
from arena.config.toml import MAX_BYTES
from engine.errors import BadInput
from leaderboards.files.csv_table import CsvFile, Header
from leaderboards.files.table import BadTable, Table, listed, quoted, read_text

_LISTS_OF_GROUPS = ("groups", "gruppen", "groupes", "grupos")
"""Under these headings, Moodle lists all of a student's groups in one cell."""
_HEADINGS = (
    *("team", "teamname", "groupname", "group", "gruppe", "groupe", "grupo", "équipe", "equipo"),
    *_LISTS_OF_GROUPS,
    "name",
)
"""In order of preference, and as `plain_heading` writes them."""
_NO_TEAM = {"", "-", "n/a", "#n/a", "no group", "no groups"}
_NOT_ONE_WORD = re.compile(r"[\s,.@]")
_MAX_CELLS = 2_000_000
_CHOOSE = 'Write "team" above the column of team names, or name it with --team-column.'

logger = logging.getLogger(__name__)


def read_roster(
    path: Path, encoding: str | None = None, team_column: str | None = None
) -> list[Student]:
    """It logs how it has read the file."""
    try:
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise BadTable("the file is over the limit of 1 MiB for a roster.")
        team, private, table = _read_table(read_text(path, encoding), team_column)
        if team_column is None:
            _check_guess(table, team, private)
        has_team = table.columns[team].where(lambda cell: cell.casefold() not in _NO_TEAM)
        roster = _students(table.take(has_team), team, private)
    except BadTable as error:
        raise BadInput(f'"{path}": {error}') from None
    others = f" These columns stay private: {listed(private)}." if private else ""
    logger.info("The teams' public names are from the column %s.%s", quoted(team), others)
    for row in (~has_team).nonzero()[0].tolist():
        who = Student("", {name: table.columns[name][row] for name in private})
        logger.info("Line %d has no team, so it is skipped: %s", table.lines[row], quoted(str(who)))
    return roster


def _read_table(text: str, team_column: str | None) -> tuple[str, list[str], Table]:
    """Returns the heading of the teams, the other headings, and the columns under them."""
    file, wanted = CsvFile(text), [plain_heading(team_column)] if team_column else _HEADINGS
    header = file.find_header(partial(_fit, wanted))
    # Without a known heading, a title or another heading could be mistaken for a team.
    if not (fit := _fit(wanted, header.headings)):
        raise _no_column(file.find_header(len), team_column)
    if len(header.headings) * max(len(text.splitlines()), len(header.headings)) > _MAX_CELLS:
        raise BadTable("it has too many columns. Keep those that your gradebook needs.")
    team = next(each for each in header.headings if plain_heading(each) == wanted[-fit])
    # A second column for the team keeps its heading, so that it is refused.
    named = [heading or f"column {number}" for number, heading in enumerate(header.headings, 1)]
    headings = [
        team if plain_heading(old) == wanted[-fit] else new
        for old, new in zip(named, distinct(named), strict=True)
    ]
    others = [heading for heading in headings if heading != team]
    table = file.read(header._replace(headings=headings), [team, *others])
    unnamed = {new for old, new in zip(header.headings, headings, strict=True) if not old}
    kept = [name for name in others if name not in unnamed or table.columns[name].where(bool).any()]
    return team, kept, table


def _fit(wanted: Sequence[str], headings: Sequence[str]) -> int:
    """Returns the place of the best of these headings, counted from the end of `wanted`, or 0."""
    found = set(map(plain_heading, filter(None, headings)))
    return max(place * (name in found) for place, name in enumerate(reversed(wanted), 1))


def _no_column(widest: Header, team_column: str | None) -> BadTable:
    found = f" Line {widest.line} has {listed(widest.headings)}." if any(widest.headings) else ""
    if team_column:
        return BadTable(f"there is no column {quoted(team_column)}.{found}")
    return BadTable(f"there is no header with a column of teams.{found} {_CHOOSE}")


def _check_guess(table: Table, team: str, private: Sequence[str]) -> None:
    """Refuses a column that may hold something else than one team's name in each cell."""
    cells = table.columns[team]
    if plain_heading(team) == "name" and (private or cells.where(_NOT_ONE_WORD.search).any()):
        raise BadTable(
            f"the column {quoted(team)} may hold people's names, and a team's name is public. "
            + _CHOOSE
        )
    if plain_heading(team) in _LISTS_OF_GROUPS:
        table.refuse(
            cells.where(lambda cell: "," in cell),
            lambda row: (
                f"{quoted(cells[row])} looks like several groups. Keep the one that is the team, "
                f"or take each cell as one name with: --team-column {team}"
            ),
        )


def _students(table: Table, team: str, private: Sequence[str]) -> list[Student]:
    rows: dict[tuple[str, ...], int] = {}
    for row, line in enumerate(table.lines.tolist()):
        cells = tuple(table.columns[name][row] for name in (team, *private))
        if rows.setdefault(cells, line) != line:
            raise BadTable(f"line {line} is the same as line {rows[cells]}. Remove one of them.")
    if not rows:
        raise BadTable(f"it names no team in the column {quoted(team)}. Give each row its team.")
    return [Student(name, dict(zip(private, cells, strict=True))) for name, *cells in rows]

"""The commands `arena leaderboard` and `arena export`."""

import csv
import json
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from arena.cli import options, rating_options
from arena.cli.console import info
from leaderboards.escape import csv_cell
from leaderboards.formats import OutputFormat

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader

_COLUMNS = "match group board seat bot version role team rank score turns fault".split()  # noqa: SIM905


class ExportFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def leaderboard(
    folder: options.Folder = options.RESULTS,
    game: options.OnlyBoard = None,
    format: rating_options.Format = OutputFormat.TABLE,
    head_to_head: rating_options.HeadToHead = False,
    prior_sd: rating_options.PriorSd = 1000.0,
    anchor: rating_options.Anchor = None,
) -> None:
    """Print the leaderboards of a results folder. It works during a run, too.

    Example: arena leaderboard results --format markdown
    """
    from arena.store.columns import rate_board, read_columns
    from arena.store.reader import read
    from leaderboards.tables import render

    with read(folder) as store:
        versions = store.versions()
        names = {*versions, *(version.package.name for version in versions.values())}
        fixed = rating_options.parse_anchor(anchor, names)
        chosen = {"prior_sd": prior_sd} | ({"anchor": fixed} if fixed else {})
        leaderboards = [
            rate_board(store, read_columns(store, board), **chosen)
            for board in ([store.board_named(game)] if game else store.boards())
        ]
    print(render(leaderboards, format, detail=head_to_head))


def export(
    folder: options.Folder = options.RESULTS,
    game: options.OnlyBoard = None,
    format: Annotated[ExportFormat, Option(case_sensitive=False)] = ExportFormat.CSV,
) -> None:
    """Print a row for each seat of each rated match.

    Example: arena export results > results.csv
    """
    from arena.store.reader import read

    with read(folder) as store:
        rows = _rows(store, store.board_named(game) if game else None)
        if format is ExportFormat.JSONL:
            for row in rows:
                print(json.dumps(dict(zip(_COLUMNS, row, strict=True))))
            return
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(_COLUMNS)
        cells = _Cells()
        for match, group, *rest in rows:
            writer.writerow([match, group, *map(cells.__getitem__, rest)])


class _Cells(dict[Any, Any]):
    """Values made safe for a spreadsheet. Few are distinct, so each is looked at once."""

    def __missing__(self, value: Any) -> Any:
        self[value] = csv_cell(value) if isinstance(value, str) else value
        return self[value]


def _rows(store: "ResultsReader", board: str | None) -> Iterator[tuple[Any, ...]]:
    from arena.store.records import describe_unrated

    unrated = 0
    for lineup in store.lineups(board):
        for group in store.groups(lineup):
            if len(group) < lineup.rotations:
                unrated += len(group)
                continue
            for match in group:
                where = str(match.id), match.id.group, lineup.board
                for number, seat in enumerate(match.seats):
                    who = number, seat.bot, seat.version, seat.role, seat.side
                    yield *where, *who, seat.rank, seat.score, match.turns, seat.fault
    if unrated:
        info(describe_unrated(unrated))

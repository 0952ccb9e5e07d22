"""The commands `arena leaderboard` and `arena export`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Option

from arena.cli import options, rating_options
from leaderboards.formats import OutputFormat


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
    """Print the leaderboards of a results folder. It also works during a run.

    Example: arena leaderboard results --format markdown
    """
    from arena.store.columns import rate_board, read_columns
    from arena.store.reader import read
    from leaderboards.tables import render

    with read(folder) as store:
        versions = store.versions()
        names = {*versions, *(version.package.name for version in versions.values())}
        fixed = rating_options.parse_anchor(anchor, names)
        leaderboards = [
            rate_board(store, read_columns(store, board), prior_sd=prior_sd, anchor=fixed)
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
    from arena.report.export import write_csv, write_json_lines
    from arena.store.reader import read

    write = write_json_lines if format is ExportFormat.JSONL else write_csv
    with read(folder) as store:
        write(store, store.board_named(game) if game else None, sys.stdout)

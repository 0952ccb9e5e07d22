"""The commands `arena leaderboard` and `arena export`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Option

from arena.cli import matches, options, rating_options
from engine.errors import BadInput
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
    format: Annotated[
        ExportFormat | None, Option(case_sensitive=False, help="[default: csv]")
    ] = None,
    decisions: Annotated[
        bool, Option("--decisions", help="Print a line of JSON for each decision instead.")
    ] = False,
    bot: matches.OnlyBot = None,
    against: matches.Against = None,
    role: matches.Role = None,
    won: matches.Won = False,
    drew: matches.Drew = False,
    lost: matches.Lost = False,
    faulted: matches.Faulted = None,
    full_view: Annotated[
        bool, Option("--full-view", help="Add each position with nothing hidden.")
    ] = False,
    notes: options.ShowNotes = None,
) -> None:
    """Print a row for each seat of each rated match, or each decision as data.

    The flags after --decisions need it.

    Example: arena export results > results.csv
    """
    from arena.report.decisions import write_decisions
    from arena.report.export import write_csv, write_json_lines
    from arena.store.reader import read

    chosen = bot, against, role, won, drew, lost, faulted
    if decisions and format is ExportFormat.CSV:
        raise BadInput("Decisions are nested, so they come only as JSON lines. Leave out --format.")
    if not decisions and (any(chosen) or full_view or (faulted, notes) != (None, None)):
        raise BadInput("Add --decisions. Without it, an export takes only --game and --format.")
    with read(folder) as store:
        if decisions:
            wanted = matches.filter_from_flags(game, *chosen)
            notes = options.shows_notes(folder, notes)
            write_decisions(store, wanted, sys.stdout, notes=notes, full_view=full_view)
        else:
            write = write_json_lines if format is ExportFormat.JSONL else write_csv
            write(store, store.board_named(game) if game else None, sys.stdout)

"""The commands `arena leaderboard` and `arena export`."""

import sys
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Option

from arena.cli import matches, options, rating_options
from arena.cli.console import info
from engine.errors import BadInput
from leaderboards.output.formats import OutputFormat

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader


class ExportFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    PGN = "pgn"
    SGF = "sgf"


def leaderboard(
    folder: options.Folder = options.RESULTS,
    game: options.OnlyBoard = None,
    format: rating_options.Format = OutputFormat.TABLE,
    head_to_head: rating_options.HeadToHead = False,
    counters: Annotated[
        bool, Option("--counters", help="Add the means of what the bots have counted.")
    ] = False,
    prior_sd: rating_options.PriorSd = 1000.0,
    anchor: rating_options.Anchor = None,
) -> None:
    """Print the leaderboards of a results folder. It also works during a run.

    Example: arena leaderboard results --format markdown
    """
    from arena.report.queries.counters import with_counters
    from arena.store.columns import rate_board, read_columns
    from arena.store.reader import read
    from leaderboards.output.tables import render

    with read(folder) as store:
        if counters and store.is_of_competition():
            raise BadInput("In a competition, only a team sees its counters, on its team page.")
        fixed = rating_options.parse_anchor(anchor, store.keys_and_names())
        leaderboards = []
        for board in [store.board_named(game)] if game else store.boards():
            columns = read_columns(store, board)
            rated = rate_board(store, columns, prior_sd=prior_sd, anchor=fixed)
            leaderboards.append(with_counters(store, columns, rated) if counters else rated)
    if counters and not any(row.counters for rated in leaderboards for row in rated.rows):
        info("None of these bots has counted anything.")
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

    With pgn it prints the matches of chess, and with sgf those of Go.
    The flags after --decisions need it.

    Example: arena export results > results.csv
    """
    from arena.report.queries.decisions import write_decisions
    from arena.store.reader import read

    chosen = bot, against, role, won, drew, lost, faulted
    if decisions and format not in (None, ExportFormat.JSONL):
        raise BadInput("Decisions are nested, so they come only as JSON lines. Leave out --format.")
    if not decisions and (any(chosen) or full_view or (faulted, notes) != (None, None)):
        raise BadInput("Add --decisions. Without it, an export takes only --game and --format.")
    with read(folder) as store:
        if decisions:
            wanted = matches.filter_from_flags(game, *chosen)
            notes = options.shows_notes(folder, notes)
            write_decisions(store, wanted, sys.stdout, notes=notes, full_view=full_view)
        else:
            _writer(format)(store, store.board_named(game) if game else None, sys.stdout)


def _writer(format: ExportFormat | None) -> Callable[["ResultsReader", str | None, TextIO], None]:
    from arena.report.text.export import write_csv, write_json_lines

    try:
        if format is ExportFormat.PGN:
            from arena.report.records.pgn import write_pgn

            return write_pgn
        if format is ExportFormat.SGF:
            from arena.report.records.sgf import write_sgf

            return write_sgf
    except ModuleNotFoundError as error:
        extras = "openspiel,pgn" if format is ExportFormat.PGN else "openspiel"
        raise BadInput(
            f'This format needs the module "{error.name}". Install it with: '
            f'pip install ".[{extras}]"'
        ) from None
    return write_json_lines if format is ExportFormat.JSONL else write_csv

"""`arena rate`: leaderboards from a file of results."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.cli.options import Encoding
from arena.cli.rating_options import Anchor, Format, HeadToHead, PriorSd, parse_anchor
from engine.errors import BadInput
from engine.scoring import Measure
from leaderboards.output.escape import strip_control
from leaderboards.output.formats import OutputFormat


def rate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Results as CSV, JSON lines or PGN.")
    ],
    prior_sd: PriorSd = 1000.0,
    anchor: Anchor = None,
    format: Format = OutputFormat.TABLE,
    head_to_head: HeadToHead = False,
    players: Annotated[
        str, typer.Option(metavar="COLUMN,COLUMN", help="The columns with the players' names.")
    ] = "",
    result: Annotated[
        str,
        typer.Option(
            metavar="COLUMN[,COLUMN]",
            help="The column with the result, or the two with the scores.",
        ),
    ] = "",
    blank: Annotated[
        Literal["tie", "unfinished"] | None, typer.Option(help="What a blank result means.")
    ] = None,
    rank_by: Annotated[
        Measure | None,
        typer.Option(case_sensitive=False, help="Order the leaderboards by Elo or by mean score."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Rate the results in a file, from `arena export` or from anywhere else.

    The file may have a row for each game, under usual headings such as white, black and result.
    It may have a row for each seat, with the columns match, bot and rank (1 is best). It may also
    be PGN, or JSON lines with lists of players and ranks.

    Example: arena rate results.csv --anchor random=1000
    """
    from leaderboards.files.read import ReadOptions, read_results
    from leaderboards.files.table import BadTable
    from leaderboards.output import tables
    from leaderboards.rating import rate

    # The flags are checked first, because a large file takes a while to read.
    parse_anchor(anchor)
    options = ReadOptions(
        players=_columns("--players", players, fewest=2),
        result=_columns("--result", result, fewest=1),
        blank_is_tie=None if blank is None else blank == "tie",
        by_score=None if rank_by is None else rank_by is Measure.SCORE,
        encoding=encoding,
    )
    try:
        read = read_results(file, options)
    except BadTable as error:
        raise BadInput(str(error)) from error
    print(strip_control(read.description), file=sys.stderr)
    names = {name for board in read.boards for name in rate.anchor_names(board.players)}
    fixed = parse_anchor(anchor, names)
    rated = [rate.rate(board, prior_sd=prior_sd, anchor=fixed) for board in read.boards]
    print(tables.render(rated, format, detail=head_to_head))


def _columns(flag: str, text: str, fewest: int) -> list[str]:
    names = [name.strip() for name in text.split(",")] if text else []
    different = {name.casefold() for name in names if name}
    if names and not fewest <= len(different) == len(names) <= 2:
        count = "two different columns" if fewest == 2 else "one column or two different ones"
        raise BadInput(f'{flag} takes {count}, as in {flag} red,blue. It was given "{text}".')
    return names

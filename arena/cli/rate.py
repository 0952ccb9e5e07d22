"""`arena rate`: leaderboards from a CSV file of results."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.rating_options import Anchor, Format, HeadToHead, PriorSd, parse_anchor
from engine.errors import BadInput
from leaderboards.formats import OutputFormat


def rate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.csv", help="Results, with a row for each seat.")
    ],
    prior_sd: PriorSd = 1000.0,
    anchor: Anchor = None,
    format: Format = OutputFormat.TABLE,
    head_to_head: HeadToHead = False,
) -> None:
    """Rate the results in a CSV file, from `arena export` or from anywhere else.

    The columns match, bot and rank (1 is best) are required. The columns board, group, seat,
    version, role, team and fault are used if they are there.

    Example: arena rate results.csv --anchor random=1000
    """
    from leaderboards import csv_results, rate, tables

    parse_anchor(anchor)  # A slip in the flag shouldn't wait for a large file to be read.
    try:
        boards = csv_results.read(file)
    except csv_results.BadTable as error:
        raise BadInput(str(error)) from error
    names = {name for board in boards for name in rate.anchor_names(board.players)}
    fixed = parse_anchor(anchor, names)
    rated = [rate.rate(board, prior_sd=prior_sd, anchor=fixed) for board in boards]
    print(tables.render(rated, format, detail=head_to_head))

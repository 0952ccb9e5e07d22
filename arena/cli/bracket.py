"""The command `arena bracket`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import format_command, info
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.store.draws import Draw
    from arena.store.reader import ResultsReader


class BracketFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def bracket(
    folder: options.Folder = options.RESULTS,
    game: options.OnlyBoard = None,
    reveal: Annotated[
        str | None,
        Option(metavar="next|all|N", help="Make the next stage public, or all, or the first N."),
    ] = None,
    peek: Annotated[
        bool, Option("--peek", help="Print the hidden stages too. They stay hidden.")
    ] = False,
    format: Annotated[BracketFormat, Option(case_sensitive=False)] = BracketFormat.TABLE,
) -> None:
    """Print a knockout or a Swiss tournament, or reveal its next stage.

    It prints only what is public. Revealing a stage also writes the site again.

    Example: arena bracket results --reveal next
    """
    from arena.report.bracket_text import bracket_text, brackets_json
    from arena.schedules.bracket import read_bracket
    from arena.store.reader import read

    with read(folder) as store:
        draws = _chosen_draws(store, game)
    if reveal is not None:
        draws = _reveal(folder, draws, reveal)
    with read(folder) as store:
        brackets = [read_bracket(store, draw, with_hidden=peek) for draw in draws]
    if format is BracketFormat.JSON:
        print(brackets_json(brackets), flush=True)
    else:
        print("\n\n".join(map(bracket_text, brackets)), flush=True)
    if any(bracket.is_hidden for bracket in brackets):
        info(f"Reveal the next stage with: {format_command('bracket', folder, '--reveal', 'next')}")


def _chosen_draws(store: "ResultsReader", game: str | None) -> list["Draw"]:
    from arena.store.draws import read_draws

    board = game and store.board_named(game)
    if draws := [draw for draw in read_draws(store) if board in (None, draw.board)]:
        return draws
    play = format_command("run", "--schedule", "knockout", "--out", store.folder)
    raise BadInput(
        f'There is no bracket{f" of {board}" if board else ""} in "{store.folder}". '
        f"Play one with: {play}"
    )


def _reveal(folder: Path, draws: list["Draw"], stages: str) -> list["Draw"]:
    from arena.config.layout import SITE
    from arena.report.site import write_site
    from arena.store.writer import write
    from arena.tournament.reveal import reveal

    with write(folder) as store:
        draws = reveal(store, draws, stages)
        info(f"The site: {write_site(store, folder / SITE).resolve().as_uri()}")
    return draws

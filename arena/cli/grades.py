"""The commands `arena grades`, `arena log` and `arena backup`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli.console import info, strip_control_codes
from arena.cli.organiser import File, Out, RoundName, Target, checked_file, open_organiser


class Layout(StrEnum):
    CSV = "csv"
    EXCEL = "excel"
    CANVAS = "canvas"
    MOODLE = "moodle"


def grades(
    file: File = None,
    layout: Annotated[
        Layout, Option("--format", case_sensitive=False, help="The program that will read it.")
    ] = Layout.CSV,
    round_name: RoundName = None,
    out: Out = None,
) -> None:
    """Print a CSV table for a gradebook, with a row for each student.

    It has the roster's columns, each round's points, baselines and late penalty, the adjustments,
    and the total. For Canvas or Moodle it has only the total, or the grade of --round.

    Example: arena grades competition.toml --format canvas > grades.csv
    """
    from arena.competition.finals.gradebook import Gradebook, as_csv
    from arena.competition.intake.same_code import find_same_code, warn_of_same_code
    from arena.competition.registry.students import adjustments
    from arena.competition.rules.platforms import CANVAS, MOODLE
    from arena.competition.rules.rounds import find_round

    organiser = open_organiser(file, out, only_reads=True)
    scoreboard = organiser.scoreboard()
    round = find_round(scoreboard.ledger.rounds, round_name) if round_name else None
    gradebook = Gradebook(scoreboard, round)
    platform = {Layout.CANVAS: CANVAS, Layout.MOODLE: MOODLE}.get(layout)
    table = gradebook.table_for(platform) if platform else gradebook.table()
    sys.stdout.buffer.write(as_csv(table, for_excel=layout is not Layout.CSV).encode())
    sys.stdout.flush()
    if round and round.name and adjustments(organiser.registry):
        info("Adjustments belong to the total, so they are not in one round's grades.")
    if gradebook.doubt:
        info(f"These are provisional. {gradebook.doubt}")
    warn_of_same_code(find_same_code(organiser.registry, scoreboard.ledger.rounds))


def log(file: File = None, out: Out = None) -> None:
    """Show what a competition's organisers have done, and when.

    Example: arena log competition.toml
    """
    from arena.competition.registry.log import entries
    from arena.config.units import format_moment

    for entry in entries(open_organiser(file, out, only_reads=True).registry):
        moment = format_moment(entry.at)
        print(
            strip_control_codes(f"{moment}  {entry.user}  {entry.action}").replace("\n", "\n    ")
        )


def backup(
    to: Target,
    source: Annotated[
        Path | None,
        Argument(metavar="[FILE.toml|DIR]", help="The competition file, or its folder."),
    ] = None,
    out: Out = None,
) -> None:
    """Copy a competition's folder as it is at one moment, even while it is served.

    The copy is a competition's folder itself. To restore it, put it in place of the original.

    Example: arena backup competition.toml --to backups/monday
    """
    from arena.competition.registry.backup import back_up
    from arena.config.competition import competition_folder
    from arena.config.layout import RESULTS

    if source and source.is_dir():
        folder = source
    else:
        file = checked_file(source)
        folder = out or (competition_folder(file) if file else RESULTS)
    back_up(folder, to)
    info(f'Copied "{folder}" to "{to}". It holds code and secrets, so keep it private.')

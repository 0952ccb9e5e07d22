"""The commands `arena grades`, `arena log` and `arena backup`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from arena.cli.console import info, strip_control_codes
from arena.cli.organiser import File, Out, Target, find_folder, open_registry


def grades(file: File = None, out: Out = None) -> None:
    """Print a CSV table for a gradebook, with a row for each student.

    It has the roster's columns, each round's points, baselines and late penalty, the adjustments,
    and the total. A team that has no students in the roster gets one row.

    Example: arena grades competition.toml > grades.csv
    """
    from arena.competition.grades import Gradebook
    from arena.competition.same_code import find_same_code, warn_of_same_code
    from arena.competition.scoreboard import Scoreboard
    from arena.competition.served_file import find_competition

    config, registry = find_competition(file, find_folder(file, out))
    scoreboard = Scoreboard(registry, config)
    gradebook = Gradebook(registry, scoreboard)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(gradebook.as_csv(), end="", flush=True)
    if gradebook.doubt:
        info(f"These are provisional. {gradebook.doubt}")
    warn_of_same_code(find_same_code(registry, scoreboard.rounds))


def log(file: File = None, out: Out = None) -> None:
    """Show what a competition's organisers have done, and when.

    Example: arena log competition.toml
    """
    from datetime import datetime

    from arena.competition.log import entries

    for entry in entries(open_registry(file, out)):
        moment = datetime.fromtimestamp(entry.at).astimezone().isoformat(" ", "seconds")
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
    from arena.competition.backup import back_up

    folder = source if source and source.is_dir() else find_folder(source, out)
    back_up(folder, to)
    info(f'Copied "{folder}" to "{to}". It holds code and secrets, so keep it private.')

"""The command `arena announce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli.console import info
from arena.cli.organiser import File, Out, open_organiser
from engine.errors import BadInput


def announce(
    text: Annotated[str | None, Argument(metavar="TEXT", help="Plain text.")] = None,
    file: File = None,
    remove: Annotated[
        int | None, Option(metavar="N", help="Take back the announcement with this number.")
    ] = None,
    out: Out = None,
) -> None:
    """Add a dated notice to a competition's front page, the teams' pages and `arena status`.

    Example: arena announce "The lab is closed on Friday." competition.toml
    """
    if text and not file and text.endswith(".toml") and (remove or " " not in text):
        file, text = Path(text), None
    if text is not None and remove is None:
        number = open_organiser(file, out).announce(text)
        info(f"This is announcement {number}. To take it back, use --remove {number}.")
    elif text is None and remove is not None:
        open_organiser(file, out).retract(remove)
        info(f"Announcement {remove} is no longer shown.")
    else:
        raise BadInput("Give either the text to announce, in quotes, or --remove N.")

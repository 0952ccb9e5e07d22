"""The commands under `arena staff`. They all work while the service runs."""

from collections.abc import Mapping
from typing import Annotated

from typer import Argument, Typer

from arena.cli.console import info
from arena.cli.organiser import File, Out, open_organiser
from engine.errors import BadInput

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Choose who may use the page /staff of a competition's web site.\n\n"
    "Example: arena staff add assistant competition.toml",
)

Name = Annotated[str, Argument(metavar="NAME", help="The person, as the log will name them.")]


@app.command()
def add(name: Name, file: File = None, out: Out = None) -> None:
    """Add a person to the staff, and print their token. It is shown only once.

    On /staff they can see who is stuck, read submissions, give extra time, renew a team's token
    and announce.

    Example: arena staff add assistant competition.toml
    """

    def deliver(tokens: Mapping[str, str]) -> None:
        print(*tokens.values(), flush=True)
        info("This token signs in at /staff on the competition's web site. It is not shown again.")

    if name.endswith(".toml") and not file:
        raise BadInput("Give the person's name, and then the competition file.")
    # Without a file, a mistaken folder would start a new competition.
    open_organiser(file, out, create=file is not None).add_staff(name, deliver)


@app.command()
def remove(name: Name, file: File = None, out: Out = None) -> None:
    """Take a person off the staff. Their token and their sessions end at once.

    Example: arena staff remove assistant competition.toml
    """
    open_organiser(file, out).remove_staff(name)
    info(f"{name} is no longer on the staff.")


@app.command("list")
def list_staff(file: File = None, out: Out = None) -> None:
    """List the staff.

    Example: arena staff list competition.toml
    """
    for name in open_organiser(file, out, only_reads=True).staff_names():
        print(name)

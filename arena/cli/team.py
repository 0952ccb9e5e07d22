"""The commands under `arena team`. They all work while the service runs."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli.console import info, pluralize
from arena.cli.options import RESULTS
from engine.errors import BadInput
from leaderboards.escape import csv_cell, strip_control

if TYPE_CHECKING:
    from arena.competition.registry import Registry

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Add a competition's teams, and manage their tokens and deadlines.\n\n"
    "Example: arena team add owls --out results",
)

Name = Annotated[str, Argument(metavar="NAME", help="The team.")]
Out = Annotated[Path, Option(metavar="DIR", help="The competition's folder.")]
_MAX_EXTENSION = 366 * 86400


def _registry(out: Path, *, create: bool = False) -> "Registry":
    from arena.competition.registry import Registry

    return Registry(out, create=create)


def _publish(out: Path) -> None:
    from arena.competition.publish import publish

    publish(_registry(out))


@app.command()
def add(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The new team.")] = None,
    roster: Annotated[
        Path | None,
        Option("--csv", metavar="FILE", help='Add every team in its column "team" or "name".'),
    ] = None,
    out: Out = RESULTS,
) -> None:
    """Add a team, and print its token. Only a hash is stored, so it is shown only once.

    With --csv it adds all the teams or none, and prints a CSV table of their tokens.

    Example: arena team add --csv roster.csv > tokens.csv
    """
    from arena.competition.registry import MetadataKey
    from arena.competition.roster import Student, enrol, read_roster

    if (name is None) == (roster is None):
        raise BadInput("Give either a team's name or --csv FILE.")
    students = read_roster(roster) if roster else [Student(str(name), {})]
    registry = _registry(out, create=True)
    is_new = not (registry.teams() or registry.get_metadata(MetadataKey.FILE))
    tokens = enrol(registry, students, replace=False)
    if roster:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        rows = [(csv_cell(team), token) for team, token in tokens.items()]
        csv.writer(sys.stdout, lineterminator="\n").writerows([("team", "token"), *rows])
    else:
        print(*tokens.values())
    info(
        f'Added {pluralize(len(tokens), "team")} to "{out.absolute()}". A token is not shown again.'
    )
    _publish(out)
    if is_new:
        info("This starts a new competition. If you meant another one, name its folder with --out.")


@app.command("list")
def list_teams(out: Out = RESULTS) -> None:
    """List the teams, with their current versions.

    Example: arena team list --out results
    """
    from tabulate import tabulate

    from arena.competition import entries
    from arena.competition.registry import MetadataKey
    from arena.competition.scoreboard import Scoreboard
    from arena.config.units import format_duration

    registry = _registry(out)
    is_served = registry.get_metadata(MetadataKey.FILE) is not None
    round = Scoreboard(registry).current if is_served else None
    entrants = entries.entrants(registry, round) if round else {}
    rows = [
        [
            strip_control(team.name),
            "valid" if team.token_hash else "revoked",
            sum(last.number for last in registry.submissions(team.name, 1)),
            entrants[team.name].version if team.name in entrants else "",
            format_duration(extra)
            if (extra := team.extra_time(round.number if round else 1))
            else "",
            strip_control(team.disqualified or ""),
        ]
        for team in registry.teams()
    ]
    headers = ["team", "token", "submissions", "version", "extra time", "disqualified"]
    print(tabulate(rows, headers, disable_numparse=True))


@app.command()
def revoke(name: Name, out: Out = RESULTS) -> None:
    """Make a team's token invalid. Its submitted bot stays on the ladder.

    Example: arena team revoke owls
    """
    _registry(out).revoke(name)
    info(f"The token of {name} is revoked. `arena team renew` gives it a new one.")


@app.command()
def renew(name: Name, out: Out = RESULTS) -> None:
    """Print a new token for a team, in place of its old one.

    Example: arena team renew owls
    """
    print(_registry(out).renew(name))


@app.command()
def extend(
    name: Name,
    duration: Annotated[str, Argument(metavar="DURATION", help="Such as 36h, or 0 to undo it.")],
    out: Out = RESULTS,
) -> None:
    """Set how long after the deadline a team may still submit.

    Example: arena team extend owls 2d
    """
    from arena.config.units import format_duration, parse_duration

    try:
        seconds = parse_duration(duration)
    except ValueError:
        seconds = None
    # Elsewhere a bare number means seconds, which would be a mistake here.
    if seconds is None or (seconds and not duration.rstrip()[-1].isalpha()):
        raise BadInput(f'"{duration}" is not valid. Give the duration a unit, like 90m, 36h or 2d.')
    if seconds > _MAX_EXTENSION:
        raise BadInput("A team can be given at most 366 days. Move the deadline in the file.")
    _registry(out).extend(name, seconds)
    _publish(out)
    info(f"{name} has {format_duration(seconds) if seconds else 'no time'} past the deadline.")


@app.command()
def disqualify(
    name: Name,
    reason: Annotated[
        str, Option(metavar="TEXT", help="Shown to the team, and in the standings.")
    ] = "by the organiser",
    out: Out = RESULTS,
) -> None:
    """Take a team off the ladder and out of the final. Its records stay.

    Example: arena team disqualify owls --reason "copied another team's bot"
    """
    if not 0 < len(reason) <= 200:
        raise BadInput("Give a --reason of 1 to 200 characters.")
    _registry(out).disqualify(name, strip_control(reason))
    _publish(out)
    info(f"{name} is disqualified. `arena team reinstate` undoes it.")


@app.command()
def reinstate(name: Name, out: Out = RESULTS) -> None:
    """Undo a disqualification.

    Example: arena team reinstate owls
    """
    _registry(out).disqualify(name, None)
    _publish(out)
    info(f"{name} is back in the competition.")

"""The commands under `arena team`. They all work while the service runs."""

import csv
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli import options
from arena.cli.console import info
from arena.cli.organiser import File, Out, RoundName, Target, open_organiser
from engine.errors import BadInput
from leaderboards.output.escape import csv_cell, strip_control
from leaderboards.output.words import counted

if TYPE_CHECKING:
    from arena.competition.registry.records import Student

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Add a competition's teams, and manage their tokens, deadlines and grades.\n\n"
    "Example: arena team add owls competition.toml",
)

Name = Annotated[str, Argument(metavar="NAME", help="The team.")]


@app.command()
def add(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The new team.")] = None,
    file: File = None,
    roster_file: Annotated[
        Path | None,
        Option("--csv", metavar="FILE", help="A roster, with a column of teams and any others."),
    ] = None,
    team_column: Annotated[
        str | None, Option(metavar="HEADING", help="The roster's column of public team names.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Replace the roster. Existing teams keep their tokens.")
    ] = False,
    students: Annotated[
        bool, Option("--students", help="Print a row for each student, for a mail merge.")
    ] = False,
    encoding: options.Encoding = None,
    out: Out = None,
) -> None:
    """Add a team, and print its token. Only a hash is stored, so it is shown only once.

    With --csv it adds all the teams or none, and prints a CSV table of their tokens. The roster may
    have a row for each student. Its other columns stay private, and go into `arena grades`.

    Example: arena team add --csv roster.csv competition.toml > tokens.csv
    """
    from arena.competition.intake.roster_file import read_roster
    from arena.competition.registry.records import Student
    from arena.competition.registry.registry import MetadataKey

    if name and not file and name.endswith(".toml") and (roster_file or Path(name).is_file()):
        file, name = Path(name), None
    if (name is None) == (roster_file is None):
        raise BadInput("Give either a team's name or --csv FILE.")
    if not roster_file and (update or students or team_column):
        raise BadInput(
            "--update, --students and --team-column need a roster. Name it with --csv FILE."
        )
    roster = read_roster(roster_file, encoding, team_column) if roster_file else []
    organiser = open_organiser(file, out, create=True)
    registry = organiser.registry
    is_new = not (registry.count_teams() or registry.get_metadata(MetadataKey.FILE))

    def deliver(tokens: Mapping[str, str]) -> None:
        if roster_file:
            _print_tokens(tokens, roster if students else [Student(team, {}) for team in tokens])
        else:
            print(*tokens.values(), flush=True)
        added, folder = counted(len(tokens), "team"), registry.folder.resolve()
        if tokens:
            info(f'Added {added} to "{folder}". A token is not shown again.')
        else:
            info("No team is new, so there are no new tokens.")

    if roster_file:
        for change in organiser.enrol(roster, roster_file, deliver, replace=update):
            info(change)
    else:
        organiser.add_team(str(name), deliver)
    if is_new:
        info(
            "This starts a new competition."
            + ("" if file else " If you meant another, name its file.")
        )


def _print_tokens(tokens: Mapping[str, str], roster: "Sequence[Student]") -> None:
    from arena.competition.registry.names import tidy
    from arena.competition.rules.roster import detail_headings, distinct

    headings = detail_headings(roster)
    rows = [distinct(["team", "token", *headings])]
    named = ((tidy(row.team), row) for row in roster)
    rows += [[team, tokens[team], *row.details.values()] for team, row in named if team in tokens]
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    sys.stdout.flush()


@app.command("list")
def list_teams(file: File = None, out: Out = None) -> None:
    """List the teams, with their current versions. Warn if two have sent the same code.

    Example: arena team list competition.toml
    """
    from tabulate import tabulate

    from arena.competition.intake.same_code import find_same_code, warn_of_same_code
    from arena.competition.registry.records import SubmissionState, Team

    ledger = open_organiser(file, out, only_reads=True).ledger()
    registry, rounds = ledger.registry, ledger.rounds
    versions = {
        team: entry.package.version
        for team, entry in ledger.submissions(ledger.current).items()
        if entry.state is not SubmissionState.FAILED
    }

    def extra_time(team: Team) -> str:
        return ", ".join(
            f"{time} in {round}" if round.name else str(time)
            for round in rounds
            if (time := team.extra_time(round.number))
        )

    rows = [
        [
            strip_control(team.name),
            "valid" if team.token_hash else "revoked",
            len(ledger.sent(team.name)),
            versions.get(team.name, "") if team.disqualified is None else "",
            strip_control(extra_time(team)),
            strip_control(team.disqualified or ""),
        ]
        for team in registry.teams()
    ]
    headers = ["team", "token", "submissions", "version", "extra time", "disqualified"]
    print(tabulate(rows, headers, disable_numparse=True), flush=True)
    warn_of_same_code(find_same_code(registry, rounds))


@app.command()
def rename(
    name: Name,
    new_name: Annotated[str, Argument(metavar="NEW", help="Its new name.")],
    file: File = None,
    out: Out = None,
) -> None:
    """Give a team another name. It keeps its token, its ratings, its replays and its points.

    Example: arena team rename owls "Night owls" competition.toml
    """
    if new_name.endswith(".toml") and not file:
        raise BadInput("Give the team's name, its new name, and then the competition file.")
    info(open_organiser(file, out).rename(name, new_name))


@app.command()
def remove(name: Name, file: File = None, out: Out = None) -> None:
    """Delete a team. This is refused while it has an entry, a final or a grade.

    Example: arena team remove owls competition.toml
    """
    info(" ".join(open_organiser(file, out).remove(name)))


@app.command()
def revoke(name: Name, file: File = None, out: Out = None) -> None:
    """Make a team's token invalid. Its submitted bot stays on the ladder.

    Example: arena team revoke owls competition.toml
    """
    open_organiser(file, out).revoke(name)
    info(f"The token of {name} is revoked. `arena team renew` gives it a new one.")


@app.command()
def renew(name: Name, file: File = None, out: Out = None) -> None:
    """Print a new token for a team, in place of its old one.

    Example: arena team renew owls competition.toml
    """
    open_organiser(file, out).renew(name, lambda tokens: print(*tokens.values(), flush=True))


@app.command()
def extend(
    name: Name,
    duration: Annotated[str, Argument(metavar="DURATION", help="Such as 36h, or 0 to undo it.")],
    file: File = None,
    round_name: RoundName = None,
    out: Out = None,
) -> None:
    """Set how long after a deadline a team may still submit, with no late penalty.

    Without --round it is for the first round that is open or is waiting for its final.

    Example: arena team extend owls 2d competition.toml
    """
    from arena.config.calendar import ExtraTime

    try:
        time = ExtraTime.parse(duration)
    except ValueError as error:
        raise BadInput(f"{error}.") from None
    info(" ".join(open_organiser(file, out).extend(name, time, round_name)))


@app.command()
def disqualify(
    name: Name,
    file: File = None,
    reason: Annotated[
        str, Option(metavar="TEXT", help="Only you and the team see it, unless it is --public.")
    ] = "by the organiser",
    public: Annotated[bool, Option("--public", help="Show the reason in the standings.")] = False,
    out: Out = None,
) -> None:
    """Take a team and its matches out of every rating and all standings. Its records stay.

    Example: arena team disqualify owls competition.toml --reason "copied another team's bot"
    """
    open_organiser(file, out).disqualify(name, reason, public=public)
    kind = "public" if public else "private"
    info(f"{name} is disqualified, and the reason is {kind}. `arena team reinstate` undoes it.")


@app.command()
def reinstate(name: Name, file: File = None, out: Out = None) -> None:
    """Undo a disqualification.

    Example: arena team reinstate owls competition.toml
    """
    open_organiser(file, out).reinstate(name)
    info(f"{name} is back in the competition.")


@app.command()
def adjust(
    name: Name,
    points: Annotated[float, Option(metavar="N", help="Added to the total. It may be negative.")],
    reason: Annotated[
        str, Option(metavar="TEXT", help="The team sees it, unless it is for one --student.")
    ],
    file: File = None,
    student: Annotated[
        str | None, Option(metavar="ID", help="Only this student: any cell of the roster's row.")
    ] = None,
    out: Out = None,
) -> None:
    """Add points to a grade, or take some away. The standings don't change.

    Adjustments add up, so undo one by making the opposite one.

    Example: arena team adjust owls competition.toml --points -5 --reason "no report"
    """
    info(open_organiser(file, out).adjust(name, points, reason, student))


@app.command()
def export(
    to: Target,
    file: File = None,
    round_name: RoundName = None,
    history: Annotated[
        bool, Option("--history", help="Write every submission that is kept, and its check.")
    ] = False,
    out: Out = None,
) -> None:
    """Write each team's code to a folder that is named after the team.

    It is the code that counts in --round, or else in the last round that has closed, or else in
    the first. submissions.csv lists all that each team has sent.

    Example: arena team export competition.toml --to code
    """
    from arena.competition.intake.export import INDEX

    organiser = open_organiser(file, out, only_reads=True)
    round, teams = organiser.export(to, round_name, history=history)
    info(f'Wrote the code of {counted(teams, "team")} for {round} to "{to}". See "{to / INDEX}".')

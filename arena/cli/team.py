"""The commands under `arena team`. They all work while the service runs."""

import csv
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from arena.cli.console import info, pluralize
from arena.cli.organiser import File, Out, Target, open_registry, rounds_of
from engine.errors import BadInput
from leaderboards.escape import csv_cell, strip_control

if TYPE_CHECKING:
    from arena.competition.registry import Registry
    from arena.competition.roster import Student

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Add a competition's teams, and manage their tokens, deadlines and grades.\n\n"
    "Example: arena team add owls competition.toml",
)

Name = Annotated[str, Argument(metavar="NAME", help="The team.")]
RoundName = Annotated[
    str | None, Option("--round", metavar="NAME", help="A round's name, or its number.")
]
_MAX_REASON = 200


@contextmanager
def _logged(registry: "Registry", action: str) -> Iterator[None]:
    """Stores a change together with its line in the log, and then updates the published files."""
    from arena.competition import log
    from arena.competition.publish import publish

    with registry.transaction():
        yield
        log.record(registry, action)
    publish(registry)


def _checked(reason: str) -> str:
    if not 0 < len(reason.strip()) <= _MAX_REASON:
        raise BadInput(f"Give a --reason of 1 to {_MAX_REASON} characters.")
    return strip_control(reason.strip())


@app.command()
def add(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The new team.")] = None,
    file: File = None,
    roster_file: Annotated[
        Path | None,
        Option("--csv", metavar="FILE", help='A roster, with a column "team" and any others.'),
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Replace the roster. Existing teams keep their tokens.")
    ] = False,
    students: Annotated[
        bool, Option("--students", help="Print a row for each student, for a mail merge.")
    ] = False,
    out: Out = None,
) -> None:
    """Add a team, and print its token. Only a hash is stored, so it is shown only once.

    With --csv it adds all the teams or none, and prints a CSV table of their tokens. The roster may
    have a row for each student. Its other columns stay private, and go into `arena grades`.

    Example: arena team add --csv roster.csv competition.toml > tokens.csv
    """
    from arena.competition import log
    from arena.competition.publish import publish
    from arena.competition.registry import MetadataKey
    from arena.competition.roster import Student, enrol, read_roster

    if name and not file and name.endswith(".toml") and (roster_file or Path(name).is_file()):
        file, name = Path(name), None
    if (name is None) == (roster_file is None):
        raise BadInput("Give either a team's name or --csv FILE.")
    if not roster_file and (update or students):
        raise BadInput("--update and --students need a roster. Name it with --csv FILE.")
    roster = read_roster(roster_file) if roster_file else [Student(str(name), {})]
    registry = open_registry(file, out, create=True)
    is_new = not (registry.teams() or registry.get_metadata(MetadataKey.FILE))
    with registry.transaction():
        if roster_file:
            tokens = enrol(registry, roster, replace=update)
            verb = "Replaced the roster with" if update else "Read the roster"
            log.record(registry, f'{verb} "{roster_file}", of {pluralize(len(roster), "row")}.')
        else:
            tokens = registry.add_teams([str(name)])
        for team in tokens:
            log.record(registry, f"Added the team {team}.")
    if roster_file:
        _print_tokens(tokens, roster if students else [Student(team, {}) for team in tokens])
    else:
        print(*tokens.values(), flush=True)
    folder = registry.folder.resolve()
    info(f'Added {pluralize(len(tokens), "team")} to "{folder}". A token is not shown again.')
    if is_new:
        info(
            "This starts a new competition." + " If you meant another, name its file." * (not file)
        )
    publish(registry)


def _print_tokens(tokens: Mapping[str, str], roster: "Sequence[Student]") -> None:
    from arena.competition.roster import detail_headings, distinct

    headings = detail_headings(roster)
    rows = [distinct(["team", "token", *headings])]
    rows += [
        [row.team, tokens[row.team], *row.details.values()] for row in roster if row.team in tokens
    ]
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    sys.stdout.flush()


@app.command("list")
def list_teams(file: File = None, out: Out = None) -> None:
    """List the teams, with their current versions. Warn if two have sent the same code.

    Example: arena team list competition.toml
    """
    from tabulate import tabulate

    from arena.competition.entries import entries
    from arena.competition.registry import SubmissionState, Team
    from arena.competition.rounds import current_round
    from arena.competition.same_code import find_same_code, warn_of_same_code
    from arena.config.units import format_duration

    registry = open_registry(file, out)
    rounds = rounds_of(registry, file)
    versions = {
        team: entry.package.version
        for team, entry in entries(registry, current_round(rounds)).items()
        if entry.state is not SubmissionState.FAILED
    }

    def extra_time(team: Team) -> str:
        return ", ".join(
            format_duration(seconds) + f" in {round}" * bool(round.name)
            for round in rounds
            if (seconds := team.extra_time(round.number))
        )

    rows = [
        [
            strip_control(team.name),
            "valid" if team.token_hash else "revoked",
            sum(last.number for last in registry.submissions(team.name, 1)),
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
def revoke(name: Name, file: File = None, out: Out = None) -> None:
    """Make a team's token invalid. Its submitted bot stays on the ladder.

    Example: arena team revoke owls competition.toml
    """
    registry = open_registry(file, out)
    with _logged(registry, f"Revoked the token of {name}."):
        registry.revoke(name)
    info(f"The token of {name} is revoked. `arena team renew` gives it a new one.")


@app.command()
def renew(name: Name, file: File = None, out: Out = None) -> None:
    """Print a new token for a team, in place of its old one.

    Example: arena team renew owls competition.toml
    """
    registry = open_registry(file, out)
    with _logged(registry, f"Gave {name} a new token."):
        print(registry.renew(name), flush=True)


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
    from arena.competition.final import unfinished_round
    from arena.competition.rounds import find_round
    from arena.config.units import format_duration, parse_extra_time

    registry = open_registry(file, out)
    try:
        seconds = parse_extra_time(duration)
    except ValueError as error:
        raise BadInput(f"{error}.") from None
    rounds = rounds_of(registry, file)
    round = find_round(rounds, round_name) if round_name else unfinished_round(registry, rounds)
    extra = f"{format_duration(seconds) if seconds else 'no time'} past the deadline of {round}"
    with _logged(registry, f"Gave {name} {extra}."):
        registry.extend(name, seconds, round.number)
    info(f"{name} has {extra}.")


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
    """Take a team off the ladder and out of the standings. Its records stay.

    Example: arena team disqualify owls competition.toml --reason "copied another team's bot"
    """
    reason, registry = _checked(reason), open_registry(file, out)
    kind = "public" if public else "private"
    with _logged(registry, f'Disqualified {name}, for the {kind} reason "{reason}".'):
        registry.disqualify(name, reason, public=public)
    info(f"{name} is disqualified, and the reason is {kind}. `arena team reinstate` undoes it.")


@app.command()
def reinstate(name: Name, file: File = None, out: Out = None) -> None:
    """Undo a disqualification.

    Example: arena team reinstate owls competition.toml
    """
    registry = open_registry(file, out)
    with _logged(registry, f"Reinstated {name}."):
        registry.disqualify(name, None)
    info(f"{name} is back in the competition.")


@app.command()
def adjust(
    name: Name,
    points: Annotated[float, Option(metavar="N", help="Added to the total. It may be negative.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Shown in `arena grades` and the log.")],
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
    from arena.competition import adjustments

    reason, registry = _checked(reason), open_registry(file, out)
    whose = f"{student} in {name}" if student else name
    action = f'Adjusted the grade of {whose} by {points:+g}, for the reason "{reason}".'
    with _logged(registry, action):
        adjustments.adjust(registry, adjustments.Adjustment(name, student, points, reason))
    info(action)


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

    It is the code that counts in the current round, or in --round. submissions.csv lists all that
    each team has sent.

    Example: arena team export competition.toml --to code
    """
    from arena.competition.export import INDEX, export_submissions
    from arena.competition.rounds import current_round, find_round
    from arena.competition.same_code import find_same_code, warn_of_same_code

    registry = open_registry(file, out)
    rounds = rounds_of(registry, file)
    round = find_round(rounds, round_name) if round_name else current_round(rounds)
    copies = find_same_code(registry, rounds)
    teams = export_submissions(registry, round, to, copies, history=history)
    info(f'Wrote the code of {pluralize(teams, "team")} for {round} to "{to}". See "{to / INDEX}".')
    warn_of_same_code(copies)

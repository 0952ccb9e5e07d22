"""The command `arena matches`, and the flags that choose matches."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import format_command, info
from leaderboards.output.escape import strip_control

if TYPE_CHECKING:
    from arena.report.queries.matches import FoundMatch, MatchFilter

OnlyBot = Annotated[
    str | None, Option("--bot", metavar="NAME", help="Only this bot's seats, or NAME@VERSION's.")
]
Against = Annotated[
    str | None, Option(metavar="NAME", help="Only where this bot was on another side.")
]
Role = Annotated[str | None, Option("--role", metavar="ROLE", help="Only seats with this role.")]
Won = Annotated[bool, Option("--won", help="Only seats that won.")]
Drew = Annotated[bool, Option("--drew", help="Only seats that drew.")]
Lost = Annotated[bool, Option("--lost", help="Only seats that lost. The three can be combined.")]
Faulted = Annotated[
    bool | None, Option("--faulted/--not-faulted", help="Only seats with a fault, or with none.")
]


def matches(
    folder: options.Folder = options.RESULTS,
    game: options.OnlyBoard = None,
    bot: OnlyBot = None,
    against: Against = None,
    role: Role = None,
    won: Won = False,
    drew: Drew = False,
    lost: Lost = False,
    faulted: Faulted = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=10**9, help="The most to list.")] = 30,
    ids: Annotated[bool, Option("--ids", help="Print only the ids, of all that fit.")] = False,
) -> None:
    """List rated matches by bot, opponent, role and result.

    Example: arena matches results --bot alice --lost
    """
    from tabulate import tabulate

    from arena.report.queries.matches import label_versions, list_matches
    from arena.store.reader import read

    wanted = filter_from_flags(game, bot, against, role, won, drew, lost, faulted)
    with read(folder) as store:
        found = list_matches(store, wanted)
        if ids:
            for match, _ in found:
                print(match.id)
            return
        shown, labels = list(islice(found, limit)), label_versions(store.versions())
        has_more = next(found, None)
    if not shown:
        info("No match fits.")
        return
    headers = ["match", "board", "seat", "bot", "role", "result", "turns", "against"]
    print(tabulate([_row(one, labels) for one in shown], headers, disable_numparse=True))
    if has_more:
        info(f"These are the first {limit:,}. Raise --limit to see more.")
    first = format_command("replay", folder, "--match", shown[0].match.id)
    info(f"Read one with: {first} --seat {shown[0].seats[0]}")


def filter_from_flags(
    board: str | None,
    bot: str | None,
    against: str | None,
    role: str | None,
    won: bool,
    drew: bool,
    lost: bool,
    faulted: bool | None,
) -> "MatchFilter":
    from arena.report.queries.matches import MatchFilter, MatchResult

    flags = {MatchResult.WON: won, MatchResult.DREW: drew, MatchResult.LOST: lost}
    results = [result for result, is_given in flags.items() if is_given] or list(flags)
    return MatchFilter(
        board=board, bot=bot, against=against, role=role, results=results, faulted=faulted
    )


def _row(found: "FoundMatch", labels: Mapping[str, str]) -> list[str]:
    """Describes the match from the first of the seats that fit."""
    from arena.report.queries.matches import MatchResult

    match, number = found.match, found.seats[0]
    seat = match.seats[number]
    result = MatchResult.of(seat, match.seats) + (f" ({seat.fault})" if seat.fault else "")
    others = (labels[other.key] for other in match.seats if other.side != seat.side)
    who = labels[seat.key], seat.role
    against = ", ".join(dict.fromkeys(others))
    cells = match.id, match.lineup.board, number, *who, result, match.turns, against
    return [strip_control(str(cell)) for cell in cells]

"""The commands `arena final`, `arena standings` and `arena publish`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import format_command, info
from arena.cli.organiser import File, RoundName, Target, open_organiser, with_workers


class StandingsFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"


def final(
    file: File = None,
    out: options.Out = None,
    round_name: RoundName = None,
    matches: Annotated[
        int | None, Option(metavar="N", min=1, max=10**9, help="The total for each board.")
    ] = None,
    now: Annotated[bool, Option("--now", help="Play a rehearsal, which gives no points.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Play it all again, on new deals.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only say how long it would take, at the ladder's speeds.")
    ] = False,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Play a competition's final among the last qualified versions, on fresh deals.

    `arena serve` does this by itself after each deadline. The results, the site and standings.csv
    are in DIR/final, or for a later round in DIR/rounds/N/final. Run it again to resume, or to play
    a late entry. Only you see a rehearsal.

    Example: arena final competition.toml
    """
    from arena.cli.playing import show_outcome, showing_progress
    from arena.competition.finals.standings_text import as_table
    from arena.competition.registry.records import FinalKind
    from arena.config.layout import SITE
    from arena.report.site.final_standings import SHEET
    from leaderboards.site.paths import INDEX

    organiser = with_workers(open_organiser(file, out, only_reads=dry_run), workers, ray_address)
    if dry_run:
        lines = organiser.estimate_final(round_name, rehearsal=now, fresh=fresh, matches=matches)
        print(*lines, sep="\n", flush=True)
        return
    with showing_progress() as progress:
        report = organiser.play_final(
            round_name, progress, rehearsal=now, fresh=fresh, matches=matches, file=file
        )
    if report.round.name:
        info(f"This is {'a rehearsal of ' if now else ''}the final of {report.round}.")
    for played in report.played:
        if played.attempt.kind is FinalKind.LATE_ENTRY:
            info(f"The late entry of {', '.join(played.attempt.entries)} has played the field.")
        else:
            show_outcome(played.plan, played.outcome)
    if not report.played:
        info("No match was played, because every entry has played already.")
    print(f"\n{as_table(report.standings)}", flush=True)
    if report.doubt:
        info(f"These are provisional. {report.doubt}")
    info(f"\nThe standings:   {report.folder / SHEET}")
    info(f"The site:        {(report.folder / SITE / INDEX).absolute().as_uri()}")
    if not report.doubt:
        where = [file] if file and not out else ["--out", organiser.registry.folder]
        info(f"Publish it with: {format_command('publish', *where, '--to', 'public')}")
    for played in report.played:
        if played.outcome.game_error:
            raise played.outcome.game_error


def standings(
    file: File = None,
    out: options.Out = None,
    round_name: RoundName = None,
    format: Annotated[StandingsFormat, Option(case_sensitive=False)] = StandingsFormat.TABLE,
) -> None:
    """List every team, with its rank on each board and its points overall.

    They are the final's, or until that has been played, the ladder's. With [[rounds]] they combine
    the finals so far, unless you name a round. They are marked as provisional while they may
    still change.

    Example: arena standings competition.toml --format csv
    """
    from arena.competition.finals import standings_text as tables
    from arena.competition.registry.served_file import differs_from_copy
    from arena.competition.rules.rounds import find_round

    scoreboard = open_organiser(file, out, only_reads=True).scoreboard()
    ledger = scoreboard.ledger
    round = find_round(ledger.rounds, round_name) if round_name else ledger.current
    table = (None if round_name else scoreboard.overall()) or scoreboard.standings(round)
    if round.name and not table.is_of_rounds:
        info(f"These are the standings of {round}.")
    if format is StandingsFormat.CSV:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        print(tables.as_csv(table), flush=True)
        for note in table.notes:
            info(note)
    else:
        print(tables.as_table(table), flush=True)
    if doubt := scoreboard.overall_doubt() if table.is_of_rounds else scoreboard.doubt(round):
        info(f"These are provisional. {doubt}")
    if file and differs_from_copy(ledger.registry, file):
        info(
            f'"{file}" has changed, and teams still see the standings by the file as it was. '
            "To publish the change, start `arena serve` or `arena final` with it."
        )


def publish(
    to: Target, file: File = None, out: options.Out = None, round_name: RoundName = None
) -> None:
    """Write a final to a folder that anyone may read and verify.

    It has the site, the standings and the matches, and none of the teams' code or logs. Without
    --round it is the last final that has been played.

    Example: arena publish competition.toml --to public
    """
    round = open_organiser(file, out).copy_for_the_public(to, round_name)
    info(f'Wrote the final of {round} to "{to}".')
    info(f"Anyone can check it with: {format_command('verify', to)}")

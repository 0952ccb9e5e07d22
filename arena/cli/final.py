"""The commands `arena final` and `arena standings`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info
from engine.errors import BadInput

File = Annotated[
    Path | None,
    Argument(metavar="[FILE.toml]", help="The competition file.  [default: a saved copy]"),
]
RoundName = Annotated[
    str | None, Option("--round", metavar="NAME", help="A round's name, or its number.")
]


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
    now: Annotated[bool, Option("--now", help="Play although teams may still submit.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Rename an earlier final first.")] = False,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Play a competition's final among the last qualified versions, on fresh deals.

    Its results, site and standings.csv go to DIR/final, or for a later round to
    DIR/rounds/N/final. Run it again to resume: only what is missing is played. With [[rounds]],
    `arena serve` runs it by itself after each deadline.

    Example: arena final competition.toml
    """
    from dataclasses import replace

    from arena.cli.playing import show_outcome, showing_progress
    from arena.competition import log
    from arena.competition.entries import open_reason
    from arena.competition.final import prepare_final, usual_round
    from arena.competition.publish import publish_final
    from arena.competition.rounds import find_round, load_rounds
    from arena.competition.served_file import find_competition, save_copy
    from arena.competition.standings_text import as_table
    from arena.config.layout import SITE
    from arena.config.settings import RunSettings
    from arena.report.final_standings import SHEET
    from arena.tournament.play import play_tournament
    from leaderboards.site.paths import INDEX

    config, registry = find_competition(file, out)
    flags = options.settings_from_flags(RunSettings, workers=workers, ray_address=ray_address)
    config = config.model_copy(
        update=flags.model_dump(include=flags.model_fields_set - {"hosting"})
    )
    rounds = load_rounds(config, registry)
    round = (
        find_round(rounds, round_name)
        if round_name
        else usual_round(registry, rounds, rehearsal=now)
    )
    if (still_open := open_reason(registry, round)) and not now:
        raise BadInput(f"{still_open} Wait, or add --now.")
    plan = prepare_final(config, registry, round, matches, fresh=fresh)
    if file:
        save_copy(registry, file)
    if round.name:
        info(f"This is the final of {round}.")
    with showing_progress() as progress:
        outcome = play_tournament(plan, progress, fresh=fresh)
    if outcome.game_error and outcome.has_stopped_boards:
        show_outcome(plan, outcome)
        raise outcome.game_error  # Standings without that board would mislead.
    is_rehearsal = bool(still_open or open_reason(registry, round))
    table, folder = (
        publish_final(registry, round, plan, is_rehearsal=is_rehearsal),
        round.final_folder,
    )
    what = "a rehearsal of the final" if is_rehearsal else "the final"
    log.record(registry, f"Played {what} of {round}{' on new deals' * fresh}.")
    show_outcome(replace(plan, config=plan.config.model_copy(update={"out": folder})), outcome)
    print(f"\n{as_table(table)}", flush=True)
    if table.doubt:
        info(f"These are provisional. {table.doubt}")
    info(f"\nThe standings:   {folder / SHEET}")
    info(f"The site:        {(folder / SITE / INDEX).resolve().as_uri()}")
    info(f"Anyone can check it with:  {format_command('verify', folder)}")
    if config.bracket and round.number == len(rounds) and not table.doubt:
        info(f"Play the bracket with:     {format_command('bracket', config.out, '--play')}")
    if outcome.game_error:
        raise outcome.game_error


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
    from arena.competition import standings_text as tables
    from arena.competition.rounds import find_round
    from arena.competition.scoreboard import Scoreboard
    from arena.competition.served_file import differs_from_copy, find_competition

    config, registry = find_competition(file, out)
    scoreboard = Scoreboard(registry, config)
    round = find_round(scoreboard.rounds, round_name) if round_name else scoreboard.current
    table = (None if round_name else scoreboard.overall()) or scoreboard.standings(round)
    if round.name and not table.is_overall:
        info(f"These are the standings of {round}.")
    if format is StandingsFormat.CSV:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        print(tables.as_csv(table), flush=True)
        for note in table.notes:
            info(note)
    else:
        print(tables.as_table(table), flush=True)
    if table.doubt:
        info(f"These are provisional. {table.doubt}")
    if file and differs_from_copy(registry, file):
        info(
            f'"{file}" has changed, and teams still see the standings by the file as it was. '
            "To publish the change, start `arena serve` or `arena final` with it."
        )

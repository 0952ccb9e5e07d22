"""The commands `arena final` and `arena standings`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.competition.registry import Registry
    from arena.config.competition import Competition

File = Annotated[
    Path | None,
    Argument(metavar="[FILE.toml]", help="The competition file.  [default: a saved copy]"),
]


class StandingsFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"


def final(
    file: File = None,
    out: options.Out = None,
    matches: Annotated[
        int | None, Option(metavar="N", min=1, max=10**9, help="The total for each board.")
    ] = None,
    now: Annotated[bool, Option("--now", help="Play although teams may still submit.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Rename an earlier final first.")] = False,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Play a competition's final among the last qualified versions, on fresh deals.

    Its results, site and standings.csv go to DIR/final. Run it again to resume: only what is
    missing is played.

    Example: arena final competition.toml
    """
    from arena.cli.playing import play_and_show
    from arena.competition.final import find_competition, open_reason, prepare_final
    from arena.config.settings import RunSettings

    config, registry = find_competition(file, out)
    if (still_open := open_reason(config, registry)) and not now:
        raise BadInput(f"{still_open} Wait, or add --now.")
    flags = options.settings_from_flags(RunSettings, workers=workers, ray_address=ray_address)
    config = config.model_copy(
        update=flags.model_dump(include=flags.model_fields_set - {"hosting"})
    )
    plan = prepare_final(config, registry, matches)
    outcome = play_and_show(plan, fresh)
    if outcome.game_error and outcome.has_stopped_boards:
        raise outcome.game_error  # Standings without that board would mislead.
    _publish(config, registry, plan.config.out, still_open or open_reason(config, registry))
    info(f"Anyone can check it with:  {format_command('verify', plan.config.out)}")
    if outcome.game_error:
        raise outcome.game_error


def _publish(config: "Competition", registry: "Registry", folder: Path, doubt: str | None) -> None:
    from arena.competition import standings as tables
    from arena.config.layout import SITE
    from arena.report.final_standings import SHEET, save_standings
    from arena.report.site import write_site
    from arena.store.reader import read

    with read(folder) as store:
        table = tables.standings(config, registry.teams(), store, provisional=bool(doubt))
        save_standings(folder, tables.as_overall(table, config.title), tables.as_csv(table))
        print(f"\n{tables.as_table(table)}", flush=True)
        if doubt:
            info(f"These are provisional. {doubt}")
        front_page = write_site(store, folder / SITE)
    info(f"\nThe standings:   {folder / SHEET}")
    info(f"The site:        {front_page.resolve().as_uri()}")


def standings(
    file: File = None,
    out: options.Out = None,
    format: Annotated[StandingsFormat, Option(case_sensitive=False)] = StandingsFormat.TABLE,
) -> None:
    """List every team, with its rank on each board and its points overall.

    They are the final's, or until that has been played, the ladder's. They are marked as
    provisional while they may still change.

    Example: arena standings competition.toml --format csv
    """
    from arena.competition import standings as tables
    from arena.competition.final import find_competition, provisional_reason
    from arena.config.layout import FINAL
    from arena.report.final_standings import read_standings
    from arena.store.reader import read

    config, registry = find_competition(file, out)
    decided = read_standings(config.out / FINAL)
    doubt: str | None = "They are from the ladder, and `arena final` decides."
    if decided:
        doubt = provisional_reason(config, registry, decided)
    with read(config.out / FINAL if decided else config.out) as store:
        table = tables.standings(config, registry.teams(), store, provisional=bool(doubt))
    if format is StandingsFormat.CSV:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        print(tables.as_csv(table), flush=True)
        for note in table.notes:
            info(note)
    else:
        print(tables.as_table(table), flush=True)
    if doubt:
        info(f"These are provisional. {doubt}")
    elif tables.as_overall(table, config.title) != decided:
        info("The final's site and standings.csv say otherwise. `arena final` writes them again.")

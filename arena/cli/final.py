"""The commands `arena final` and `arena standings`."""

import sys
from enum import StrEnum
from functools import partial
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
    fresh: Annotated[bool, Option("--fresh", help="Set an earlier final aside first.")] = False,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Play a competition's final among the last qualified versions, on fresh deals.

    Its results, site and standings.csv go to DIR/final. Run it again to carry on: only what is
    missing is played.

    Example: arena final competition.toml
    """
    from arena.cli.run import play_and_show
    from arena.competition.final import final_settings, find_competition, open_reason, plan_final
    from arena.config.layout import ARCHIVES
    from arena.packages.archive import ArchiveStore
    from arena.packages.resolve import BotResolver
    from arena.report.final_standings import delete_standings
    from arena.store.versions import resolve_version
    from arena.store.writer import write

    config, registry = find_competition(file, out, info)
    if (still_open := open_reason(config, registry)) and not now:
        raise BadInput(f"{still_open} Wait, or add --now.")
    entrants = registry.entrants()
    plans = plan_final(config, entrants, matches)
    terms = options.with_flags(final_settings(config), workers=workers, ray_address=ray_address)
    delete_standings(terms.out)
    resolver = BotResolver(
        ArchiveStore(config.out / ARCHIVES), partial(resolve_version, config.out)
    )
    if terms.out.exists():  # A team may have been disqualified since the last sitting.
        with write(terms.out) as store:
            store.withdraw({team.name for team in registry.teams()} - entrants.keys())
    play_and_show(terms, plans, resolver, fresh)
    _publish(config, registry, terms.out, still_open or open_reason(config, registry))
    info(f"Anyone's check:  {format_command('verify', terms.out)}")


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

    config, registry = find_competition(file, out, info)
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
        info("The final's site and standings.csv say otherwise. `arena final` writes them anew.")

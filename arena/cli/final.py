"""The commands `arena final` and `arena standings`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import command, say

File = Annotated[
    Path | None,
    Argument(metavar="[FILE.toml]", help="The competition file.  [default: as last served]"),
]


class StandingsForm(StrEnum):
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

    Its results go to DIR/final. Run it again to carry on: only what is missing is played.

    Example: arena final competition.toml
    """
    from arena.cli.run import play_and_show
    from arena.competition.final import check_closed, final_contests, final_terms, find_competition
    from arena.competition.registry import Note
    from arena.packages.archive import Shelf
    from arena.packages.sources import Sources
    from arena.store.kept import find_kept
    from arena.store.layout import ARCHIVES
    from arena.store.writer import write

    config, registry = find_competition(file, out)
    if not now:
        check_closed(config, registry)
    entrants = registry.entrants()
    contests = final_contests(config, entrants, matches)
    terms = options.with_flags(final_terms(config), workers=workers, ray_address=ray_address)
    registry.keep_note(Note.FINAL_IS_OVER, False)
    sources = Sources(Shelf(config.out / ARCHIVES), partial(find_kept, config.out))
    if terms.out.exists():  # A team may have been disqualified since the last sitting.
        with write(terms.out) as store:
            store.withdraw({team.name for team in registry.teams()} - entrants.keys())
    play_and_show(terms, contests, sources, fresh)
    registry.keep_note(Note.FINAL_IS_OVER, True)
    say(f"\nThe standings:   {command('standings', *filter(None, [file]), '--out', config.out)}")
    say(f"Anyone's check:  {command('verify', terms.out)}")


def standings(
    file: File = None,
    out: options.Out = None,
    format: Annotated[StandingsForm, Option(case_sensitive=False)] = StandingsForm.TABLE,
) -> None:
    """List every team, with its rank on each board and its points overall.

    They are the final's, or until that has been played, the ladder's.

    Example: arena standings competition.toml --format csv
    """
    from arena.competition import standings as tables
    from arena.competition.final import find_competition
    from arena.competition.registry import Note
    from arena.store.layout import FINAL
    from arena.store.reader import read

    config, registry = find_competition(file, out)
    is_over = registry.note(Note.FINAL_IS_OVER)
    with read(config.out / FINAL if is_over else config.out) as store:
        table = tables.standings(config, registry.teams(), store)
    boards = [board.name for board in config.boards]
    if format is StandingsForm.CSV:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print((tables.as_csv if format is StandingsForm.CSV else tables.as_table)(table, boards))
    played = {each.team: each.version for each in table}
    late = [name for name, bot in registry.entrants().items() if bot.version != played.get(name)]
    if not is_over:
        say("These are provisional, from the ladder. `arena final` decides.")
    elif late:
        say(f"The final was played without the last version of: {', '.join(late)}. Run it again.")

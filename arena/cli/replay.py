"""The command `arena replay`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import harmless
from engine.errors import BadInput, Failure

if TYPE_CHECKING:
    from arena.store.reader import Reader
    from arena.store.records import StoredMatch


def replay(
    match: Annotated[str, Option(metavar="ID", help="From an export, a report or `arena faults`.")],
    folder: options.Folder = options.RESULTS,
    seat: Annotated[int | None, Option(metavar="N", help="Tell only what this seat saw.")] = None,
    ask: Annotated[
        int | None,
        Option(metavar="SEAT", help="Put this seat's decisions to its bot again, up to its fault."),
    ] = None,
    bot: Annotated[
        str | None, Option("--bot", metavar="BOT", help="With --ask, ask this bot in its place.")
    ] = None,
    sandbox: options.Sandbox = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write it as one web page, with a viewer.")
    ] = None,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Tell a stored match in words, or make a page to watch it on.

    Example: arena replay results --match 5c0ffee15bad1dea-12-0
    """
    from arena.inquiry.retell import retell
    from arena.lineups import MatchId
    from arena.store.reader import read
    from engine.replay import BrokenReplay

    if bot is not None and ask is None:
        raise BadInput("--bot goes with --ask SEAT, which says whose decisions it is to be asked.")
    if html and (seat, ask) != (None, None):
        raise BadInput("--html goes without --seat and --ask: its page has a switch for each seat.")
    if server is not None:
        from arena.cli import afar

        afar.refuse_flags(html=html, sandbox=sandbox)
        afar.replay(server, ca, match, seat, ask, bot)
        return
    with read(folder) as store:
        stored = store.match(MatchId.parse(match))
        for number in (seat, ask):
            if number is not None and not 0 <= number < len(stored.seats):
                raise BadInput(f"This match has seats 0 to {len(stored.seats) - 1}, not {number}.")
        try:
            if html:
                _write_page(store, stored, html)
            elif ask is not None:
                _ask(store, stored, ask, bot, sandbox)
            else:
                faults = [each.fault for each in store.faults(stored.id)]
                print(harmless("\n".join(retell(stored, store.replay(stored), faults, seat))))
        except BrokenReplay as error:
            raise Failure(
                f"The replay is broken: {error}. Check the folder with: arena verify"
            ) from None


def _write_page(store: "Reader", stored: "StoredMatch", file: Path) -> None:
    from arena.report.screening import is_rated, screen
    from leaderboards.site.pages import lone_replay

    if not is_rated(store, stored):
        raise BadInput(
            "The rest of this match's group is still to be played, and a page would give its deal "
            "away. Finish the run first, or leave out --html to read the match here."
        )
    page = lone_replay(screen(store, stored))
    try:
        file.write_bytes(page)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f'Cannot write "{file}": {error.strerror}. Name another file.') from None
    print(harmless(str(file)))


def _ask(
    store: "Reader", stored: "StoredMatch", seat: int, bot: str | None, sandbox: bool | None
) -> None:
    import asyncio

    from arena.authoring.again import ask_again
    from arena.packages.sources import open_sources
    from arena.store.kept import find_kept
    from arena.tournament.terms import stored_conditions

    played = store.versions()[f"{stored.seats[seat].bot}@{stored.seats[seat].version}"]
    if played.remote and bot is None:
        raise BadInput(f"{played.package.name} played from afar. Name a copy of it with --bot.")
    conditions = stored_conditions(store, sandbox)
    faults = {each.fault.seat: each.fault.decision for each in store.faults(stored.id)}
    with open_sources(partial(find_kept, store.folder)) as sources:
        package, shelf = (
            (sources.pack(bot), sources.shelf) if bot else (played.package, store.shelf)
        )
        asking = ask_again(conditions, shelf, package, store.replay(stored), seat, faults.get(seat))
        passed, verdict = asyncio.run(asking)
    print(harmless(verdict))
    sys.exit(0 if passed else 1)

"""The command `arena replay`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import harmless
from engine.errors import BadInput, Failure

if TYPE_CHECKING:
    from arena.store.reader import Reader
    from arena.store.records import StoredMatch


def replay(
    match: Annotated[str, Option(metavar="ID", help="As in the first column of `arena export`.")],
    folder: options.Folder = options.RESULTS,
    seat: Annotated[int | None, Option(metavar="N", help="Tell only what this seat saw.")] = None,
    ask: Annotated[
        int | None,
        Option(metavar="SEAT", help="Put this seat's decisions to its bot again, up to its fault."),
    ] = None,
    bot: Annotated[
        str | None, Option("--bot", metavar="BOT", help="With --ask, ask this bot in its place.")
    ] = None,
) -> None:
    """Tell a stored match in words.

    Example: arena replay results --match 5c0ffee15bad1dea-12-0
    """
    from arena.inquiry.retell import retell
    from arena.lineups import MatchId
    from arena.store.reader import read
    from engine.replay import BrokenReplay

    if bot is not None and ask is None:
        raise BadInput("--bot goes with --ask SEAT, which says whose decisions it is to be asked.")
    with read(folder) as store:
        stored = store.match(MatchId.parse(match))
        for number in (seat, ask):
            if number is not None and not 0 <= number < len(stored.seats):
                raise BadInput(f"This match has seats 0 to {len(stored.seats) - 1}, not {number}.")
        try:
            if ask is not None:
                _ask(store, stored, ask, bot)
            else:
                faults = [each.fault for each in store.faults(stored.id)]
                print(harmless("\n".join(retell(stored, store.replay(stored), faults, seat))))
        except BrokenReplay as error:
            raise Failure(
                f"The replay is broken: {error}. Check the folder with: arena verify"
            ) from None


def _ask(store: "Reader", stored: "StoredMatch", seat: int, bot: str | None) -> None:
    import asyncio

    from arena.authoring.again import ask_again
    from arena.hosting.settings import Hosting
    from arena.packages.sources import open_sources
    from arena.play.orders import Conditions
    from arena.store.kept import find_kept
    from arena.tournament.terms import stored_limits

    played = store.versions()[f"{stored.seats[seat].bot}@{stored.seats[seat].version}"]
    if played.remote and bot is None:
        raise BadInput(f"{played.package.name} played from afar. Name a copy of it with --bot.")
    # A stranger's bot that was trusted only to the sandbox is not let out of it here.
    terms = {key: store.settings()[key] for key in ("sandbox", "memory", "processes", "disk")}
    hosting = Hosting().model_copy(update=terms if bot is None else {"memory": terms["memory"]})
    conditions = Conditions(b"", stored_limits(store), hosting)
    faults = {each.fault.seat: each.fault.decision for each in store.faults(stored.id)}
    with open_sources(partial(find_kept, store.folder)) as sources:
        package, shelf = (
            (sources.pack(bot), sources.shelf) if bot else (played.package, store.shelf)
        )
        asking = ask_again(conditions, shelf, package, store.replay(stored), seat, faults.get(seat))
        passed, verdict = asyncio.run(asking)
    print(harmless(verdict))
    sys.exit(0 if passed else 1)

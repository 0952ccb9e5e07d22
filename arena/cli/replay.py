"""The command `arena replay`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import strip_control_codes
from engine.catalog import parse_board
from engine.errors import ArenaError, BadInput
from engine.game import Board

if TYPE_CHECKING:
    from arena.store.reader import ResultsReader
    from arena.store.records import StoredMatch


def replay(
    match: Annotated[
        str | None, Option(metavar="ID", help="From `arena matches` or a report.")
    ] = None,
    folder: options.Folder = options.RESULTS,
    seat: Annotated[int | None, Option(metavar="N", help="Show only what this seat saw.")] = None,
    ask: Annotated[
        int | None,
        Option(metavar="SEAT", help="Ask this seat's bot its decisions again, up to its fault."),
    ] = None,
    bot: Annotated[
        str | None, Option("--bot", metavar="BOT", help="With --ask, ask this bot instead.")
    ] = None,
    env: options.Variables = None,
    sandbox: options.Sandbox = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write it as one web page, with a viewer.")
    ] = None,
    game_fault: Annotated[
        Path | None,
        Option(metavar="FILE", help="Repeat a game's fault that `match` or `check` has saved."),
    ] = None,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Describe a stored match in words, or make a web page that shows it.

    Example: arena replay results --match 5c0ffee15bad1dea-12-0
    """
    from arena.lineups import MatchId
    from arena.report.transcript import transcript
    from arena.store import game_faults
    from arena.store.reader import read
    from engine.replay import BrokenReplay

    if game_fault:
        _repeat(*game_faults.load(game_fault))
        return
    if match is None:
        raise BadInput("Name the match with --match ID. List the ids with: arena matches")
    if bot is not None and ask is None:
        raise BadInput("--bot needs --ask SEAT, which says which seat's decisions to ask it.")
    if env and ask is None:
        raise BadInput("--env needs --ask SEAT, because no bot runs without it.")
    if html and (seat, ask) != (None, None):
        raise BadInput("Use --html without --seat and --ask. The page can show each seat's view.")
    if server is not None:
        from arena.cli import remote

        remote.refuse_flags(html=html, sandbox=sandbox)
        remote.replay(server, ca, match, seat, ask, bot, env or [])
        return
    with read(folder) as store:
        id = MatchId.parse(match)
        for fault in (failed.fault for failed in store.game_faults() if failed.match == id):
            _repeat(parse_board(fault.board), fault.deal, fault.choices)
            return
        stored = store.match(id)
        for number in (seat, ask):
            if number is not None and not 0 <= number < len(stored.seats):
                raise BadInput(f"This match has seats 0 to {len(stored.seats) - 1}, not {number}.")
        try:
            if html:
                _write_page(store, stored, html)
            elif ask is not None:
                _ask(store, stored, ask, bot, env or [], sandbox)
            else:
                faults = [found.fault for found in store.faults(stored.id)]
                print(
                    strip_control_codes(
                        "\n".join(
                            transcript(
                                stored, store.replay(stored, range(len(stored.seats))), faults, seat
                            )
                        )
                    )
                )
        except BrokenReplay as error:
            raise ArenaError(
                f"The replay is broken: {error}. Check the folder with: arena verify"
            ) from None


def _repeat(board: Board, deal: bytes, choices: bytes) -> None:
    from arena.store.game_faults import describe
    from engine.game_faults import repeat

    if fault := repeat(board, deal, choices):
        raise ArenaError(describe(fault))
    print(f"The game {board} does not fail in this match now.")


def _write_page(store: "ResultsReader", stored: "StoredMatch", file: Path) -> None:
    from arena.report.replay_page import replay_page
    from leaderboards.site.pages import lone_replay

    if not store.is_rated(stored):
        raise BadInput(
            "The rest of this match's group is still to be played, and a page would give its deal "
            "away. Finish the run first, or leave out --html to read the match here."
        )
    page = lone_replay(replay_page(store, stored))
    try:
        file.write_bytes(page)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f'Cannot write "{file}": {error.strerror}. Name another file.') from None
    print(strip_control_codes(str(file)))


def _ask(
    store: "ResultsReader",
    stored: "StoredMatch",
    seat: int,
    bot: str | None,
    env: list[str],
    sandbox: bool | None,
) -> None:
    import asyncio

    from arena.devtools.reproduce import reproduce_fault
    from arena.packages.resolve import open_resolver
    from arena.packages.variables import with_variables
    from arena.store.settings import stored_worker_settings
    from arena.store.versions import resolve_version

    played = store.versions()[f"{stored.seats[seat].bot}@{stored.seats[seat].version}"]
    if played.remote and bot is None:
        raise BadInput(f"{played.package.name} played remotely. Name a copy of it with --bot.")
    worker_settings = stored_worker_settings(store, sandbox)
    faults = {found.fault.seat: found.fault.decision for found in store.faults(stored.id)}
    with open_resolver(partial(resolve_version, store.folder)) as resolver:
        package, archives = (
            (resolver.pack(bot), resolver.archives) if bot else (played.package, store.archives)
        )
        (package,) = with_variables([package], env)
        asking = reproduce_fault(
            worker_settings, archives, package, store.replay(stored), seat, faults.get(seat)
        )
        passed, verdict = asyncio.run(asking)
    print(strip_control_codes(verdict))
    sys.exit(0 if passed else 1)

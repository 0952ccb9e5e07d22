"""The command `arena replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli import options
from arena.cli.console import show
from engine.errors import ArenaError, BadInput
from engine.game import Board

if TYPE_CHECKING:
    from arena.devtools.reproduce import Questioning
    from arena.store.reader import ResultsReader
    from arena.store.records import StoredMatch


def replay(
    match: Annotated[
        str | None, Option(metavar="ID", help="From `arena matches` or a report.")
    ] = None,
    folder: options.Folder = options.RESULTS,
    seat: Annotated[int | None, Option(metavar="N", help="Show only what this seat saw.")] = None,
    decisions: Annotated[
        bool, Option("--decisions", help="Show the position and the options of each decision.")
    ] = False,
    notes: options.ShowNotes = None,
    ask: Annotated[
        int | None,
        Option(metavar="SEAT", help="Ask this seat's decisions again, and show what differs."),
    ] = None,
    bot: Annotated[
        str | None, Option("--bot", metavar="BOT", help="With --ask, ask this bot instead.")
    ] = None,
    param: options.Params = None,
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
    from arena.devtools.reproduce import Questioning
    from arena.lineups import MatchId
    from arena.report.text.transcript import transcript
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
    if param and bot is None:
        raise BadInput("--param needs --ask SEAT and --bot BOT, which names the bot to ask.")
    if env and ask is None:
        raise BadInput("--env needs --ask SEAT, because no bot runs without it.")
    if html and (decisions or (seat, ask) != (None, None)):
        raise BadInput(
            "Use --html without --seat, --ask and --decisions. The page can show each seat's view."
        )
    if server is not None:
        from arena.cli import remote

        remote.refuse_flags(html=html, notes=notes)
        remote.replay(server, ca, match, seat, decisions, ask, bot, param or [], env or [], sandbox)
        return
    with read(folder) as store:
        id = MatchId.parse(match)
        for fault in (failed.fault for failed in store.game_faults() if failed.match == id):
            _repeat(store.board_of(id), fault.deal, fault.choices)
            return
        stored = store.match(id)
        for number in (seat, ask):
            if number is not None and not 0 <= number < len(stored.seats):
                raise BadInput(f"This match has seats 0 to {len(stored.seats) - 1}, not {number}.")
        try:
            notes_of = range(len(stored.seats) * options.shows_notes(folder, notes))
            if html:
                _write_page(store, stored, html, notes_of)
                return
            played, faults = store.replay(stored, notes_of), [f.fault for f in store.faults(id)]
            if ask is None:
                show("\n".join(transcript(stored, played, faults, seat, decisions=decisions)))
                return
            faulted = {fault.seat: fault.decision for fault in faults}
            _ask(
                store,
                stored,
                Questioning(played, ask, faulted, decisions, show),
                bot,
                param,
                env,
                sandbox,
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


def _write_page(store: "ResultsReader", stored: "StoredMatch", file: Path, notes_of: range) -> None:
    from arena.report.site.replay_page import replay_page
    from leaderboards.site.pages import lone_replay

    if not store.is_rated(stored):
        raise BadInput(
            "The rest of this match's group is still to be played, and a page would give its deal "
            "away. Finish the run first, or leave out --html to read the match here."
        )
    page = lone_replay(replay_page(store, stored, notes_of=notes_of))
    try:
        file.write_bytes(page)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f'Cannot write "{file}": {error.strerror}. Name another file.') from None
    show(str(file))


def _ask(
    store: "ResultsReader",
    stored: "StoredMatch",
    asked: "Questioning",
    bot: str | None,
    param: list[str] | None,
    env: list[str] | None,
    sandbox: bool | None,
) -> None:
    import asyncio

    from arena.devtools.reproduce import ask_again
    from arena.packages.variables import with_variables
    from arena.store.settings import stored_worker_settings
    from arena.store.versions import open_resolver, versions_to_run

    played = versions_to_run(store)[stored.seats[asked.seat].key]
    if played.remote and bot is None:
        raise BadInput(f"{played.package.name} played remotely. Name a copy of it with --bot.")
    worker_settings = stored_worker_settings(store, sandbox)
    with open_resolver(store.folder) as resolver:
        package, archives = (
            (resolver.pack(bot), resolver.archives) if bot else (played.package, store.archives)
        )
        (package,) = with_variables(
            resolver.with_params([package], param) if param else [package], env or []
        )
        passed = asyncio.run(ask_again(worker_settings, archives, package, asked))
    sys.exit(0 if passed else 1)

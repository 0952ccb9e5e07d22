"""The command `arena check`."""

import sys
from functools import partial
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import harmless, say
from engine.errors import BadInput


def check(
    bot: Annotated[str, Argument(metavar="BOT", help="A .py file, or a folder with bot.toml.")],
    game: Annotated[
        list[str] | None, Option(metavar="BOARD", help="Only this board. It can be repeated.")
    ] = None,
    param: options.Params = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    strict: Annotated[
        bool, Option("--strict", help="Fail a bot that is not reproducible, too.")
    ] = False,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Build a bot, and try it in each role of each game that it plays. It needs no Ray.

    It exits with status 0 if the bot played with no fault, and otherwise with 1.

    Example: arena check my-bot
    """
    if server is not None:
        from arena.cli import afar

        afar.refuse_flags(param=param, move_time=move_time, time_bank=time_bank)
        afar.refuse_flags(
            start_time=start_time, sandbox=sandbox, fetch=fetch, strict=strict or None
        )
        afar.check(server, ca, bot, game or [])
    import asyncio

    from arena.authoring.checkup import Checkup, check_bot
    from arena.authoring.findings import findings
    from arena.packages.sources import open_sources
    from arena.play.orders import Conditions
    from arena.play.stage import open_stage
    from arena.store.kept import find_kept
    from arena.tournament.config import Venue
    from arena.tournament.field import boards_for
    from engine.catalog import parse_board

    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    venue = options.with_flags(Venue(), **limits).with_sandbox(sandbox, fetch)
    conditions = Conditions(b"", venue.limits, venue.hosting)
    with open_sources(partial(find_kept, options.RESULTS)) as sources:
        (package,) = sources.with_params([sources.pack(bot)], param or [])
        try:
            for declared in package.manifest.games:
                parse_board(declared)
        except BadInput as error:
            raise BadInput(f"{package.name}: games: {error}") from None
        boards = [parse_board(name) for name in game] if game else boards_for([package])

        async def examine() -> Checkup:
            async with open_stage(conditions, sources.shelf.path) as stage:
                return await check_bot(stage, package, boards, say)

        if package.manifest.build or package.manifest.requirements:
            say(f"Building {package.name}")
        checkup = asyncio.run(examine())
    print(harmless("\n".join(findings(checkup, package, conditions))))
    if strict and not all(board.reproducible for board in checkup.boards):
        say("With --strict, a bot that is not reproducible fails.")
        sys.exit(1)
    sys.exit(0 if checkup.passed else 1)

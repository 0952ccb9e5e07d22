"""The command `arena check`."""

import sys
from functools import partial
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, strip_control_codes
from engine.errors import BadInput
from engine.game_faults import GameError


def check(
    bot: Annotated[str, Argument(metavar="BOT", help="A .py file, or a folder with bot.toml.")],
    game: Annotated[
        list[str] | None, Option(metavar="BOARD", help="Only this board. It can be repeated.")
    ] = None,
    param: options.Params = None,
    env: options.Variables = None,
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
        from arena.cli import remote

        remote.refuse_flags(param=param, env=env, move_time=move_time, time_bank=time_bank)
        remote.refuse_flags(
            start_time=start_time, sandbox=sandbox, fetch=fetch, strict=strict or None
        )
        remote.check(server, ca, bot, game or [])
    import asyncio

    from arena.config.settings import RunSettings, WorkerSettings
    from arena.devtools.check import CheckResult, check_bot
    from arena.devtools.check_report import format_check
    from arena.packages.resolve import open_resolver
    from arena.packages.variables import with_variables
    from arena.store.versions import resolve_version
    from arena.tournament.entrants import boards_for
    from arena.worker.match_runner import open_runner
    from engine.catalog import parse_board

    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    settings = options.settings_from_flags(
        RunSettings, None, hosting={"sandbox": sandbox, "fetch": fetch}, **limits
    )
    worker_settings = WorkerSettings(b"", settings.limits, settings.hosting)
    with open_resolver(partial(resolve_version, options.RESULTS)) as resolver:
        (package,) = with_variables(
            resolver.with_params([resolver.pack(bot)], param or []), env or []
        )
        try:
            for declared in package.manifest.games:
                parse_board(declared)
        except BadInput as error:
            raise BadInput(f"{package.name}: games: {error}") from None
        boards = [parse_board(name) for name in game] if game else boards_for([package])

        async def examine() -> CheckResult:
            async with open_runner(worker_settings, resolver.archives.path) as runner:
                return await check_bot(runner, package, boards, info)

        if package.manifest.build or package.manifest.requirements:
            info(f"Building {package.name}")
        check_result = asyncio.run(examine())
    print(strip_control_codes("\n".join(format_check(check_result, package, worker_settings))))
    for board_check in check_result.boards:
        if board_check.game_faults:
            raise GameError(board_check.game_faults[0])
    if strict and not all(board.reproducible for board in check_result.boards):
        info("With --strict, a bot that is not reproducible fails.")
        sys.exit(1)
    sys.exit(0 if check_result.passed else 1)

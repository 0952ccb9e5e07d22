"""The command `arena check`."""

import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, show
from engine.errors import BadInput
from engine.game_faults import GameError

if TYPE_CHECKING:
    from arena.config.settings import RunSettings

_NAME_THE_FOLDER = "\nFor a game that is a program, name its folder with --game."


def check(
    bot: Annotated[
        str, Argument(metavar="BOT", help="A .py file, or a folder with bot.toml or game.toml.")
    ],
    game: Annotated[
        list[str] | None, Option(metavar="BOARD", help="Only this board. It can be repeated.")
    ] = None,
    param: options.Params = None,
    env: options.Variables = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    clock: options.Clock = None,
    openings: options.Openings = None,
    maps: options.Maps = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    strict: Annotated[
        bool, Option("--strict", help="Fail a bot that is not reproducible, too.")
    ] = False,
    server: options.Server = None,
    ca: options.Ca = None,
) -> None:
    """Build a bot, and try it in each role of each game that it plays. It needs no Ray.

    Given a game's folder, it plays that game twice at random, to see that it is reproducible.
    It exits with status 0 if the bot played with no fault, and otherwise with 1.

    Example: arena check my-bot
    """
    if server is not None:
        from arena.cli import remote

        remote.refuse_flags(param=param, env=env, move_time=move_time, time_bank=time_bank)
        remote.refuse_flags(
            start_time=start_time, sandbox=sandbox, fetch=fetch, strict=strict or None
        )
        remote.refuse_flags(clock=clock, openings=openings, maps=maps)
        remote.check(server, ca, bot, game or [])
    import asyncio

    from arena.config.game_folders import names_a_game
    from arena.config.settings import RunSettings
    from arena.devtools.check import CheckResult, check_bot
    from arena.devtools.check_report import format_check
    from arena.packages.origin import hosting_for
    from arena.programs.games import open_boards
    from arena.store.versions import open_resolver
    from arena.tournament.entrants import boards_for
    from arena.worker.match_runner import open_runner
    from engine.catalog import parse_board

    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    terms = {"clock": clock, "openings": openings, "maps": maps}
    settings = options.settings_from_flags(
        RunSettings, None, hosting={"sandbox": sandbox, "fetch": fetch}, **limits, **terms
    )
    if names_a_game(bot):
        _check_game(bot, game or [], settings, strict=strict)
    boards = open_boards(game or [], settings.hosting)
    with open_resolver() as resolver:
        (package,) = resolver.with_params([resolver.pack(bot)], param or [], env or [])
        try:
            for declared in () if boards else package.manifest.games:
                parse_board(declared)
        except BadInput as error:
            raise BadInput(f"{package.name}: games: {error}{_NAME_THE_FOLDER}") from None
        boards = boards or boards_for([package])
        if not boards:
            raise BadInput(f"{package.name} plays no installed game.{_NAME_THE_FOLDER}")
        settings = settings.model_copy(update={"hosting": hosting_for([package], settings.hosting)})
        worker_settings = settings.outside_results(boards)

        async def examine() -> CheckResult:
            async with open_runner(worker_settings, resolver.archives.path) as runner:
                return await check_bot(runner, package, boards, info)

        if package.manifest.build or package.manifest.requirements:
            info(f"Building {package.name}")
        check_result = asyncio.run(examine())
    show("\n".join(format_check(check_result, package, worker_settings)))
    for board_check in check_result.boards:
        if board_check.game_faults:
            raise GameError(board_check.game_faults[0])
    if strict and not all(board.reproducible for board in check_result.boards):
        info("With --strict, a bot that is not reproducible fails.")
        sys.exit(1)
    sys.exit(0 if check_result.passed else 1)


def _check_game(
    folder: str, named: list[str], settings: "RunSettings", *, strict: bool
) -> NoReturn:
    from arena.devtools.check_game import boards_to_check, check_game, format_game_check

    result = check_game(boards_to_check(folder, named, settings), info)
    passed = not (result.problems or (strict and result.warnings))
    verdict = "Passed." if passed else "Failed."
    show("\n".join([*format_game_check(result), "", verdict]))
    sys.exit(0 if passed else 1)

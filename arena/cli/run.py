"""The command `arena run`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info, pluralize
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.config.tournament import Tournament
    from arena.lineups import MatchId
    from arena.packages.resolve import BotResolver
    from arena.tournament.entrants import BoardPlan

    _Example = tuple[str, MatchId]


def run(
    file: Annotated[
        Path | None, Argument(metavar="FILE.toml", help="A tournament file. Flags override it.")
    ] = None,
    game: Annotated[
        list[str] | None, Option(metavar="BOARD", help="A board to play. It can be repeated.")
    ] = None,
    bot: Annotated[
        list[str] | None,
        Option("--bot", metavar="[NAME=]BOT", help="A built-in, a .py file or a folder."),
    ] = None,
    param: options.Params = None,
    matches: Annotated[int | None, Option(metavar="N", help="The total for each board.")] = None,
    seed: options.Seed = None,
    out: options.Out = None,
    fresh: options.Fresh = False,
    schedule: Annotated[
        str | None, Option(metavar="NAME", help="round-robin (the default), gauntlet or adaptive.")
    ] = None,
    challenger: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A bot that runs the gauntlet.  [default: the first]"),
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="ELO", help="Stop an adaptive run at this 95% margin.")
    ] = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
    max_time: Annotated[
        str | None, Option(metavar="DURATION", help="Stop cleanly within this, such as 90s or 2h.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be played, and its worst-case cost.")
    ] = False,
) -> None:
    """Play a tournament on Ray, and print its leaderboards.

    With no bot it plays the built-ins, and a lone bot meets them. With no board it plays every
    game. Run it again to carry on: only what is missing is played.

    Example: arena run --bot my_bot.py --bot expert --matches 2000
    """
    from arena.cli.sitting import suggest_new_folder
    from arena.config.toml import read_toml
    from arena.config.tournament import Tournament
    from arena.packages.resolve import open_resolver
    from arena.store.versions import resolve_version
    from arena.tournament.entrants import pack_entries, plan_boards

    if file and file.suffix.lower() != ".toml" and (file.suffix == ".py" or not file.is_file()):
        flag = "--bot" if file.suffix == ".py" or file.is_dir() else "--game"
        raise BadInput(f'"{file}" is no tournament file. Try: {format_command("run", flag, file)}')
    config = read_toml(file, Tournament).relative_to(file.parent) if file else Tournament()
    config = options.with_flags(
        config,
        games=game,
        bots=bot,
        matches=matches,
        seed=seed,
        out=out,
        schedule=schedule,
        challengers=challenger,
        precision=precision,
        move_time=move_time,
        time_bank=time_bank,
        start_time=start_time,
        sandbox=sandbox,
        workers=workers,
        ray_address=ray_address,
        max_time=max_time,
    )
    config = config.with_sandbox(config.sandbox, fetch)
    with (
        open_resolver(partial(resolve_version, config.out)) as resolver,
        suggest_new_folder(config.out),
    ):
        given = pack_entries(resolver, config.bots, None if bot else file)
        plans = plan_boards(config, given, resolver, param or [], info)
        if dry_run:
            _forecast(config, plans, fresh)
        else:
            example = play_and_show(config, plans, resolver, fresh)
            _write_report(config.out)
            if example:
                _suggest(config.out, *example)


def _forecast(config: "Tournament", plans: list["BoardPlan"], fresh: bool) -> None:
    from arena.store.reader import read_if_any
    from arena.store.settings import check_settings
    from arena.store.writer import check_folder
    from arena.tournament.dry_run import describe_plan

    check_folder(config.out)
    with read_if_any(config.out) as store:
        if store and not fresh:
            check_settings(store, config, [plan.board for plan in plans])
        print(*describe_plan(None if fresh else store, config, plans), sep="\n")


def play_and_show(
    config: "Tournament", plans: list["BoardPlan"], resolver: "BotResolver", fresh: bool
) -> "_Example | None":
    """Plays what is missing and prints the leaderboards. Returns a rated match, if there is one."""
    from arena.cli.sitting import format_throughput, sitting
    from arena.tournament.runner import play_tournament
    from arena.tournament.session import validate_settings

    validate_settings(config)
    boards = [plan.board for plan in plans]
    entered = {bot.key: bot for plan in plans for bot in plan.bots}
    opening = sitting(config, boards, config.schedule, fresh=fresh, max_time=config.max_time)
    with opening as (session, progress):
        session.store.enter(list(entered.values()), resolver.archives, resolver.kept)
        if config.precision:
            progress.status = f"until every margin is within ±{config.precision:g} Elo"
        play_tournament(session, config, plans, progress.warn)
    example = _show(config.out, [board.name for board in boards], format_throughput(session))
    if session.out_of_time:
        info("The time is up. Run the same command again to carry on.")
    return example


def _show(folder: Path, boards: list[str], rate: str) -> "_Example | None":
    from arena.cli.faults import summarise_faults
    from arena.store.columns import rate_board, read_columns
    from arena.store.reader import read
    from leaderboards.tables import render

    with read(folder) as store:
        leaderboards, example = [], None
        for board in boards:
            columns = read_columns(store, board)
            leaderboards.append(rate_board(store, columns))
            if example is None and len(columns.counter):
                example = board, columns.match_id(0)
        print(render(leaderboards, "table"), flush=True)
        info()
        for line in summarise_faults(store):
            info(line)
    total = pluralize(sum(each.matches for each in leaderboards), "rated match", "rated matches")
    info(f'{rate} "{folder}" holds {total} of these boards.')
    return example


def _suggest(folder: Path, board: str, match: "MatchId") -> None:
    info("\nTry next:")
    info(f"  {format_command('leaderboard', folder, '--game', board, '--head-to-head')}")
    info(f"  {format_command('replay', folder, '--match', match)}")
    if not Path("my-bot").exists():
        info(f"  {format_command('new', 'my-bot', '--language', 'python')}")


def _write_report(folder: Path) -> None:
    from arena.config.layout import SITE
    from arena.report.site import write_site
    from arena.store.reader import read

    try:
        with read(folder) as store:
            front_page = write_site(store, folder / SITE)
    except Exception as error:  # The matches are stored and rated, so the run has not failed.
        info(f"The report was not written: {error}")
        info(f"To try again: {format_command('report', folder)}")
    else:
        info(f"The report, with replays to watch: {front_page.resolve().as_uri()}")

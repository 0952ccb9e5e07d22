"""The command `arena run`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import format_command, info
from engine.errors import BadInput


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
    env: options.Variables = None,
    matches: Annotated[int | None, Option(metavar="N", help="The total for each board.")] = None,
    seed: options.Seed = None,
    out: options.Out = None,
    fresh: options.Fresh = False,
    schedule: Annotated[
        str | None,
        Option(
            metavar="NAME", help="round-robin (default), gauntlet, adaptive, swiss or knockout."
        ),
    ] = None,
    challenger: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A bot that runs the gauntlet.  [default: the first]"),
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="ELO", help="Stop an adaptive run at this 95% margin.")
    ] = None,
    best_of: Annotated[
        int | None, Option(metavar="N", help="The groups in each tie of a bracket.")
    ] = None,
    elimination: Annotated[
        str | None, Option(metavar="KIND", help="For a knockout: single (default) or double.")
    ] = None,
    swiss_rounds: Annotated[
        int | None, Option(metavar="N", help="The rounds of a Swiss tournament.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="Only the highest seeds enter the bracket.")
    ] = None,
    ratings: Annotated[
        Path | None, Option(metavar="DIR", help="Seed the bracket from this results folder.")
    ] = None,
    hidden: Annotated[
        bool, Option("--hidden", help="Keep the bracket's results secret until you reveal them.")
    ] = False,
    notes: options.Notes = None,
    budget: options.Budget = None,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    clock: options.Clock = None,
    adjudicate: options.Adjudicate = None,
    openings: options.Openings = None,
    maps: options.Maps = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
    max_time: Annotated[
        str | None, Option(metavar="DURATION", help="Stop cleanly within this, such as 90s or 2h.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be played, and how long it would take.")
    ] = False,
) -> None:
    """Play a tournament, and print its leaderboards.

    With no bot it plays the built-ins, and a lone bot meets them. With no board it plays every
    game. Run it again to resume: only what is missing is played.

    Example: arena run --bot my_bot.py --bot expert --matches 2000
    """
    from arena.cli.playing import play_and_show, suggest_new_folder
    from arena.config.tournament import Tournament
    from arena.tournament.play import plan_tournament

    if file and file.suffix.lower() != ".toml" and (file.suffix == ".py" or not file.is_file()):
        flag = "--bot" if file.suffix == ".py" or file.is_dir() else "--game"
        instead = format_command("run", flag, file)
        raise BadInput(f'"{file}" is not a tournament file. Try: {instead}')
    config = options.settings_from_flags(
        Tournament,
        file,
        games=game,
        bots=bot,
        matches=matches,
        seed=seed,
        out=out,
        notes=notes,
        budget=options.parse_budget(budget),
        schedule=schedule,
        challengers=challenger,
        precision=precision,
        best_of=best_of,
        elimination=elimination,
        swiss_rounds=swiss_rounds,
        top=top,
        ratings=ratings and ratings.absolute(),
        hidden=hidden or None,
        move_time=move_time,
        time_bank=time_bank,
        start_time=start_time,
        clock=clock,
        adjudicate=adjudicate,
        openings=openings,
        maps=maps,
        sandbox=sandbox,
        hosting={"fetch": fetch},
        workers=workers,
        ray_address=ray_address,
        max_time=max_time,
    )
    planning = plan_tournament(config, None if bot else file, param or [], env or [], fresh=fresh)
    with planning as plan, suggest_new_folder(config.out):
        if dry_run:
            from arena.tournament.dry_run import describe_plan

            print(*describe_plan(plan, fresh=fresh), sep="\n")
            return
        outcome = play_and_show(plan, fresh)
    _write_report(config.out)
    if outcome.game_error:
        raise outcome.game_error
    if not config.schedule.has_bracket:
        _suggest_next(config.out, plan.boards[0].board.name)


def _suggest_next(folder: Path, board: str) -> None:
    from arena.api import open_results

    with closing(open_results(folder).matches(board=board)) as matches:
        if (example := next(matches, None)) is None:
            return
    info("\nTry next:")
    info(f"  {format_command('leaderboard', folder, '--game', board, '--head-to-head')}")
    info(f"  {format_command('replay', folder, '--match', example.id)}")
    if not Path("my-bot").exists():
        info(f"  {format_command('new', 'my-bot', '--language', 'python')}")


def _write_report(folder: Path) -> None:
    from arena.config.layout import SITE
    from arena.report.site.results_site import write_site
    from arena.store.reader import read

    try:
        with read(folder) as store:
            front_page = write_site(store, folder / SITE)
    except Exception as error:  # The matches are stored and rated, so the run has not failed.
        info(f"The report was not written: {error}")
        info(f"To try again: {format_command('report', folder)}")
    else:
        info(f"The report, with replays to watch: {front_page.resolve().as_uri()}")

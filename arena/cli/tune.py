"""The command `arena tune`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, show


class TuneFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def tune(
    board: options.BoardName,
    bot: Annotated[str, Argument(metavar="BOT", help="The bot to tune.")],
    ranges: Annotated[
        list[str],
        Option(
            "--range",
            metavar="KEY=LOW..HIGH",
            help="Such as depth=1..8, weight=0.0..2.5 or style=bold,safe. It can be repeated.",
        ),
    ],
    against: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="An opponent. It can be repeated.  [default: each other]"),
    ] = None,
    matches: Annotated[
        int | None,
        Option(metavar="N", help="The most to play.  [default: 20000, or all that fit --max-time]"),
    ] = None,
    max_time: Annotated[
        str | None, Option(metavar="DURATION", help="End within this, such as 90s or 2h.")
    ] = None,
    format: Annotated[TuneFormat, Option(help="How to print the result.")] = TuneFormat.TEXT,
    param: options.Params = None,
    env: options.Variables = None,
    seed: options.Seed = None,
    out: options.Out = None,
    fresh: Annotated[bool, Option("--fresh", help="Rename the old searches first.")] = False,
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
) -> None:
    """Search for the best values of a bot's parameters.

    It ends with a duel against the untuned bot on fresh deals, and reports the gain in that duel.

    Example: arena tune GAME my-bot --range depth=1..8 --range weight=0.0..2.5
    """
    from arena.cli.playing import (
        format_throughput,
        show_faults,
        showing_progress,
        suggest_new_folder,
    )
    from arena.config.layout import TUNING
    from arena.config.tournament import TuneSettings
    from arena.tuning.ranges import parse_ranges
    from arena.tuning.text import as_json, as_report
    from arena.tuning.tune import tune_bot

    config = options.settings_from_flags(
        TuneSettings,
        board=board,
        bots=[bot, *(against or ())],
        matches=matches,
        max_time=max_time,
        seed=seed,
        out=out,
        move_time=move_time,
        time_bank=time_bank,
        start_time=start_time,
        clock=clock,
        adjudicate=adjudicate,
        openings=openings,
        maps=maps,
        hosting={"sandbox": sandbox, "fetch": fetch},
        workers=workers,
        ray_address=ray_address,
    )
    parsed = parse_ranges(ranges)
    with suggest_new_folder(config.out), showing_progress() as progress:
        outcome = tune_bot(
            config, parsed, progress, params=param or [], variables=env or [], fresh=fresh
        )
    show_faults(config.out / TUNING)
    info(format_throughput(outcome.stats))
    show(as_json(outcome) if format is TuneFormat.JSON else as_report(outcome))
    if outcome.game_error:
        raise outcome.game_error

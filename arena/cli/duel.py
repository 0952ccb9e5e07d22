"""The command `arena duel`."""

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, pluralize, strip_control_codes
from engine.errors import ArenaError, BadInput

if TYPE_CHECKING:
    from arena.packages.resolve import BotResolver
    from arena.packages.version import BotVersion
    from leaderboards.sprt import SPRT

NOT_BETTER = 3
UNDECIDED = 4
_SUSPENDED = "was suspended for faulting in match after match"


def duel(
    board: options.BoardName,
    new: Annotated[str, Argument(metavar="NEW", help="The bot that should be better.")],
    old: Annotated[str, Argument(metavar="OLD", help="Another bot, the same, or NAME@previous.")],
    elo0: Annotated[float, Option(metavar="ELO", help="A gain that isn't worth having.")] = 0,
    elo1: Annotated[float, Option(metavar="ELO", help="A gain that should be noticed.")] = 20,
    matches: Annotated[
        int, Option(metavar="N", min=2, max=10**9, help="The most to play.")
    ] = 20_000,
    param: options.Params = None,
    seed: options.Seed = None,
    out: options.Out = None,
    fresh: Annotated[bool, Option("--fresh", help="Set the old duels aside first.")] = False,
    move_time: options.MoveTime = None,
    time_bank: options.TimeBank = None,
    start_time: options.StartTime = None,
    sandbox: options.Sandbox = None,
    fetch: options.Fetch = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Find out whether NEW is better than OLD, in as few matches as it takes.

    It exits with status 0 if NEW is better, 3 if it is not, and 4 if the matches ran out first.
    In --param, `new` and `old` stand for the bots' names.

    Example: arena duel GAME my-bot my-bot@previous
    """
    from arena.cli.faults import summarise_faults
    from arena.cli.sitting import format_throughput, sitting, suggest_new_folder
    from arena.config.layout import DUELS
    from arena.config.settings import RunSettings
    from arena.lineups import Lineup
    from arena.packages.resolve import open_resolver
    from arena.store.versions import resolve_version, set_rejected
    from arena.store.writer import check_folder
    from arena.tournament.duel import play_duel
    from arena.tournament.session import validate_settings
    from engine.catalog import parse_board
    from leaderboards.sprt import SPRT, Verdict

    playing = parse_board(board)
    try:
        test = SPRT(elo0, elo1)
    except ValueError as error:
        raise BadInput(str(error).replace("elo", "--elo")) from None
    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    cluster = {"workers": workers, "ray_address": ray_address}
    settings = options.with_flags(RunSettings(), out=out, seed=seed, **limits, **cluster)
    folder = settings.out
    settings = settings.with_sandbox(sandbox, fetch).model_copy(update={"out": folder / DUELS})
    with open_resolver(partial(resolve_version, folder)) as resolver, suggest_new_folder(folder):
        pair = _pair(resolver, new, old, param or [])
        for bot in pair:
            if reason := bot.unfit(playing.game.id):
                raise BadInput(reason)
        check_folder(folder)
        validate_settings(settings)
        with sitting(settings, [playing], "duel", fresh=fresh, max_time=None) as (
            session,
            progress,
        ):

            def show(test: SPRT) -> None:
                progress.status = _progress(test)

            show(test)
            # One after the other, so that NEW counts as the newest.
            session.store.enter(pair[1:], resolver.archives, resolver.kept)
            session.store.enter(pair[:1], resolver.archives, resolver.kept)
            is_an_edit = pair[0].name == pair[1].name and resolver.kept == {pair[1].key}
            if is_an_edit:  # Until it has passed, so that an interrupted duel sets no baseline.
                set_rejected(session.store, pair[0].key, True)
            left_out = session.qualify({playing.name: pair})
            if any((playing.name, bot.key) in left_out for bot in pair):
                raise ArenaError("There is no duel, since a bot did not qualify.")
            lineup = Lineup.of(playing.name, [bot.key for bot in pair])
            play_duel(session, lineup, pair[0].key, test, matches // 2, show)
            if is_an_edit and test.verdict is Verdict.ELO1:
                set_rejected(session.store, pair[0].key, False)
            remarks = [*summarise_faults(session.store), format_throughput(session)]
            out_of_it = {
                each.bot for each in session.store.exclusions() if each.board == playing.name
            }
    info("\n".join(remarks))
    new, old = (bot.key if pair[0].name == pair[1].name else bot.name for bot in pair)
    status, verdict = _verdict(test, new, old)
    if status == UNDECIDED and pair[0].key in out_of_it:
        status, verdict = NOT_BETTER, f"{new} is not better than {old}: it {_SUSPENDED}."
    elif status == UNDECIDED and pair[1].key in out_of_it:
        raise ArenaError(f"The duel can't go on, since {old} {_SUSPENDED}. Name another as OLD.")
    print(strip_control_codes(verdict))
    sys.exit(status)


def _pair(resolver: "BotResolver", new: str, old: str, settings: list[str]) -> list["BotVersion"]:
    from arena.config.tournament import BotEntry
    from arena.packages.resolve import parse_params, set_params
    from arena.tournament.entrants import pack_entries

    packed = pack_entries(resolver, [BotEntry(bot=new), BotEntry(bot=old)], None)
    params = parse_params(settings, [*(bot.name for bot in packed), "new", "old"])
    pair = [
        set_params(bot, ({} if bot.key in resolver.kept else params[bot.name]) | params[alias])
        for alias, bot in zip(("new", "old"), packed, strict=True)
    ]
    if pair[0].key == pair[1].key:
        info("NEW and OLD are the same version of the same bot.")
        pair[1] = replace(pair[1], name=f"copy of {pair[1].name}"[:64])
    return pair


def _progress(test: "SPRT") -> str:
    return f"evidence {test.llr:+.2f} of ±{test.bounds[1]:.2f}"


def _verdict(test: "SPRT", new: str, old: str) -> tuple[int, str]:
    from leaderboards.scale import Bound
    from leaderboards.sprt import Verdict

    played = pluralize(2 * test.groups, "match", "matches")
    if test.verdict is Verdict.ELO1:
        claim = "is better than" if test.elo0 >= 0 else "is no worse than"
        status, words = 0, f"{new} {claim} {old}: its gain is above {test.elo0:g} Elo."
    elif test.verdict is Verdict.ELO0:
        status, words = NOT_BETTER, f"{new} is not better than {old} by {test.elo1:g} Elo or more."
    else:
        status, words = UNDECIDED, f"Undecided between {new} and {old}. Raise --matches to go on."
    if (gap := test.estimate()) is None:
        return status, words
    size = {
        Bound.LOWER: f"at least {gap.low:+z.0f} Elo",
        Bound.UPPER: f"at most {gap.high:+z.0f} Elo",
        None: f"{gap.elo:+z.0f} Elo (95% interval {gap.low:+z.0f} to {gap.high:+z.0f})",
    }[gap.bound]
    return status, f"{words}\nIn the first {played} the difference is {size}: {_progress(test)}."

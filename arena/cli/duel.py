"""The command `arena duel`."""

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import counted, harmless, say
from engine.errors import BadInput, Failure

if TYPE_CHECKING:
    from arena.packages.package import Package
    from arena.packages.sources import Sources
    from leaderboards.sequential import SequentialTest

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
    from arena.cli.sitting import describe_rate, offering_a_way_out, sitting
    from arena.lineups import Lineup
    from arena.packages.sources import open_sources
    from arena.store.kept import find_kept, set_rejected
    from arena.store.layout import DUELS
    from arena.store.writer import check_folder
    from arena.tournament.config import Venue
    from arena.tournament.duel import play_duel
    from arena.tournament.session import check_venue
    from engine.catalog import parse_board
    from leaderboards.sequential import SequentialTest, Verdict

    playing = parse_board(board)
    try:
        test = SequentialTest(elo0, elo1)
    except ValueError as error:
        raise BadInput(str(error).replace("elo", "--elo")) from None
    limits = {"move_time": move_time, "time_bank": time_bank, "start_time": start_time}
    cluster = {"workers": workers, "ray_address": ray_address}
    venue = options.with_flags(Venue(), out=out, seed=seed, **limits, **cluster)
    folder = venue.out
    venue = venue.with_sandbox(sandbox, fetch).model_copy(update={"out": folder / DUELS})
    with open_sources(partial(find_kept, folder)) as sources, offering_a_way_out(folder):
        pair = _pair(sources, new, old, param or [])
        for bot in pair:
            if not bot.plays(playing.game.id):
                raise BadInput(f"{bot.name} doesn't play {playing.game.id}.")
        check_folder(folder)
        check_venue(venue)
        with sitting(venue, [playing], "duel", fresh=fresh, max_time=None) as (session, meter):

            def show(test: SequentialTest) -> None:
                meter.status = _progress(test)

            show(test)
            # One after the other, so that NEW counts as the newest.
            session.store.enter(pair[1:], sources.shelf, sources.kept)
            session.store.enter(pair[:1], sources.shelf, sources.kept)
            is_an_edit = pair[0].name == pair[1].name and sources.kept == {pair[1].key}
            if is_an_edit:  # Until it has passed, so that an interrupted duel sets no baseline.
                set_rejected(session.store, pair[0].key, True)
            left_out = session.qualify({playing.name: pair})
            if any((playing.name, bot.key) in left_out for bot in pair):
                raise Failure("There is no duel, since a bot did not qualify.")
            lineup = Lineup.of(playing.name, [bot.key for bot in pair])
            play_duel(session, lineup, pair[0].key, test, matches // 2, show)
            if is_an_edit and test.verdict is Verdict.ELO1:
                set_rejected(session.store, pair[0].key, False)
            remarks = [*summarise_faults(session.store), describe_rate(session)]
            out_of_it = {
                each.bot for each in session.store.exclusions() if each.board == playing.name
            }
    say("\n".join(remarks))
    new, old = (bot.key if pair[0].name == pair[1].name else bot.name for bot in pair)
    status, verdict = _verdict(test, new, old)
    if status == UNDECIDED and pair[0].key in out_of_it:
        status, verdict = NOT_BETTER, f"{new} is not better than {old}: it {_SUSPENDED}."
    elif status == UNDECIDED and pair[1].key in out_of_it:
        raise Failure(f"The duel can't go on, since {old} {_SUSPENDED}. Name another as OLD.")
    print(harmless(verdict))
    sys.exit(status)


def _pair(sources: "Sources", new: str, old: str, settings: list[str]) -> list["Package"]:
    from arena.packages.sources import parse_params, set_params
    from arena.tournament.config import Entry
    from arena.tournament.field import pack_entries

    packed = pack_entries(sources, [Entry(bot=new), Entry(bot=old)], None)
    params = parse_params(settings, [*(bot.name for bot in packed), "new", "old"])
    pair = [
        set_params(bot, ({} if bot.key in sources.kept else params[bot.name]) | params[alias])
        for alias, bot in zip(("new", "old"), packed, strict=True)
    ]
    if pair[0].key == pair[1].key:
        say("NEW and OLD are the same version of the same bot.")
        pair[1] = replace(pair[1], name=f"copy of {pair[1].name}"[:64])
    return pair


def _progress(test: "SequentialTest") -> str:
    return f"evidence {test.llr:+.2f} of ±{test.bounds[1]:.2f}"


def _verdict(test: "SequentialTest", new: str, old: str) -> tuple[int, str]:
    from leaderboards.scale import Bound
    from leaderboards.sequential import Verdict

    played = counted(2 * test.groups, "match", "matches")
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

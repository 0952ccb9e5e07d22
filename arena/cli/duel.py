"""The command `arena duel`."""

import sys
from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info, show
from leaderboards.output.words import counted

if TYPE_CHECKING:
    from arena.tournament.duel import DuelOutcome

_STATUS = {True: 0, False: 3, None: 4}
"""The exit status, by whether NEW is better."""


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
    env: options.Variables = None,
    seed: options.Seed = None,
    out: options.Out = None,
    fresh: Annotated[bool, Option("--fresh", help="Rename the old duels first.")] = False,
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
) -> None:
    """Find out whether NEW is better than OLD, in as few matches as it takes.

    It exits with status 0 if NEW is better, 3 if it is not, and 4 if that stays undecided.
    In --param and --env, `new` and `old` stand for the bots' names.

    Example: arena duel GAME my-bot my-bot@previous
    """
    from arena.cli.playing import (
        format_throughput,
        show_faults,
        showing_progress,
        suggest_new_folder,
    )
    from arena.config.layout import DUELS
    from arena.config.tournament import DuelSettings
    from arena.tournament.duel import play_duel

    config = options.settings_from_flags(
        DuelSettings,
        board=board,
        bots=[new, old],
        elo0=elo0,
        elo1=elo1,
        matches=matches,
        seed=seed,
        out=out,
        notes=notes,
        budget=options.parse_budget(budget),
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
    with suggest_new_folder(config.out), showing_progress() as progress:
        outcome = play_duel(config, progress, params=param or [], variables=env or [], fresh=fresh)
    show_faults(config.out / DUELS)
    info(format_throughput(outcome.stats))
    show("\n".join([_describe(outcome), *_details(outcome)]))
    if outcome.game_error:
        raise outcome.game_error
    sys.exit(_STATUS[outcome.is_better])


def _details(outcome: "DuelOutcome") -> Iterator[str]:
    from tabulate import tabulate

    from arena.report.queries.matches import MatchResult

    if outcome.new.partition("@")[0] == outcome.old.partition("@")[0]:
        yield f"NEW is {outcome.new}, and OLD is {outcome.old}."
    rows = [
        [role, bot, *(f"{results[result]:,}" for result in MatchResult)]
        + ([f"{fmean(scores):z.4g}"] if scores else [])
        for role, bot, results, scores in outcome.records
    ]
    if rows:
        headers = ["role", "bot", *MatchResult, "mean score"][: len(rows[0])]
        alignment = ["left", "left", *["right"] * (len(headers) - 2)]
        yield "\n" + tabulate(rows, headers, colalign=alignment, disable_numparse=True)
    if outcome.different_params:
        yield "\nThe parameters that differ:"
    for key, values in outcome.different_params.items():
        new, old = ("not set" if value is None else f'"{value}"' for value in values)
        yield f"  {key} is {new} in {outcome.new}, and {old} in {outcome.old}."


def _describe(outcome: "DuelOutcome") -> str:
    from arena.tournament.duel import SUSPENDED, format_evidence
    from leaderboards.rating.repeats import NEGLIGIBLE
    from leaderboards.rating.scale import Bound

    test, new, old = outcome.test, outcome.new, outcome.old
    least, most = (f"{test.lead_at(elo):z.4g} {test.unit}" for elo in (test.elo0, test.elo1))
    if outcome.is_better:
        claim = "is better than" if test.elo0 >= 0 else "is no worse than"
        words = f"{new} {claim} {old}: its gain is above {least}."
    elif outcome.is_better is None and test.repeats.is_spent:
        return (
            f"Undecided between {new} and {old}: they only repeat the same games, so their "
            f"{test.repeats.matches:,} matches count as {test.repeats.evidence:,.0f}. "
            "More openings or maps would give them different ones."
        )
    elif outcome.is_better is None and outcome.is_cut_short:
        words = f"Undecided between {new} and {old}, since some matches are not played yet."
    elif outcome.is_better is None:
        words = f"Undecided between {new} and {old}. Raise --matches to go on."
    elif test.verdict is None:
        return f"{new} is not better than {old}: it {SUSPENDED}."
    else:
        words = f"{new} is not better than {old} by {most} or more."
    if (gap := test.estimate()) is None:
        return words
    lead, low, high = map(test.format, (gap.value, gap.low, gap.high))
    size = {
        Bound.LOWER: f"at least {low} {test.unit}",
        Bound.UPPER: f"at most {high} {test.unit}",
        None: f"{lead} {test.unit} (95% interval {low} to {high})",
    }[gap.bound]
    played = counted(2 * test.groups, "match", "matches")
    if test.repeats.weight <= NEGLIGIBLE:
        played += f", which count as {test.repeats.evidence:,.0f} because games were repeated,"
    return f"{words}\nIn the first {played} the difference is {size}: {format_evidence(test)}."

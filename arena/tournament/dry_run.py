"""Says what a tournament would play, and what it could cost at worst."""

import os
from collections.abc import Iterator, Sequence
from statistics import mean

from arena.config.tournament import ScheduleName, Tournament
from arena.config.units import format_duration, format_size
from arena.dispatch.missing import count_missing
from arena.lineups import make_secret
from arena.store.reader import ResultsReader
from arena.tournament.entrants import BoardPlan
from arena.tournament.runner import fixed_quota
from engine.chance import Chance, deal_from_seed
from engine.game import Board
from engine.match import Match, random_choices

_SAMPLE = 30


def describe_plan(
    store: ResultsReader | None, config: Tournament, plans: Sequence[BoardPlan]
) -> Iterator[str]:
    from tabulate import tabulate

    # With no seed the run will sample other line-ups, and about as many.
    secret = store.secret() if store else make_secret(config.seed)
    rows, seconds, to_play = [], 0.0, 0
    for plan in plans:
        quota = fixed_quota(store, plan, secret)
        matches = sum(groups * lineup.rotations for lineup, groups in quota.items())
        missing = count_missing(store, quota) if store else matches
        decisions = _decisions_in_a_match(plan.board)
        bank = plan.board.seats * config.time_bank if decisions else 0
        seconds += missing * (decisions * config.move_time + bank)
        to_play += missing
        rows.append([plan.board, len(plan.bots), len(quota), matches, missing, decisions])
    headers = ["board", "bots", "line-ups", "matches", "to play", "decisions a match"]
    yield tabulate(rows, headers, floatfmt=".0f", intfmt=",")
    yield ""
    if config.schedule is ScheduleName.ADAPTIVE:
        yield "The adaptive schedule chooses its line-ups as it goes, and may stop sooner."
    workers = config.workers or os.cpu_count() or 1
    on = f"{workers} worker{'s' * (workers != 1)}"
    yield (
        f"{to_play:,} matches to play. At worst, with every move at its limit and every bank "
        f"spent, they take {format_duration(seconds / workers)} on {on}."
    )
    if config.max_time:
        yield f"--max-time stops it after {format_duration(config.max_time)}."
    # A worker stops adding processes once it is over its budget, but one match must always fit.
    match = max(
        plan.board.seats * max(config.hosting.memory_for(bot.manifest.memory) for bot in plan.bots)
        for plan in plans
    )
    memory = workers * (config.worker_memory + match)
    yield (
        f"At worst the bots take {format_size(memory)} of memory: "
        f"for each worker, its budget of {format_size(config.worker_memory)} and the seats of one "
        f"more match at their limits ({format_size(match)})."
    )
    yield f"Decisions are the mean of {_SAMPLE} matches of random play. Nothing was stored."


def _decisions_in_a_match(board: Board) -> float:
    counts = []
    for seed in range(_SAMPLE):
        deal = deal_from_seed(seed)
        match, chance, count = Match(board, deal), Chance(deal), 0
        while match.waiting:
            seat, question = next(iter(match.waiting.items()))
            match.answer(seat, random_choices(question, chance, "random play"))
            count += 1
        counts.append(count)
    return mean(counts)

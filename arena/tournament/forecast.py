"""Says what a tournament would play, and what it could cost at worst."""

import os
from collections.abc import Iterator, Sequence
from statistics import mean

from arena.lineups import make_secret
from arena.store.reader import Reader
from arena.tournament.config import Schedule, Tournament
from arena.tournament.field import Contest
from arena.tournament.missing import count_missing
from arena.tournament.runner import fixed_quota
from arena.units import show_duration, show_size
from engine.chance import Chance, deal_from_seed
from engine.game import Board
from engine.match import Match, random_choices

_SAMPLE = 30


def forecast(
    store: Reader | None, config: Tournament, contests: Sequence[Contest]
) -> Iterator[str]:
    from tabulate import tabulate

    # With no seed the run will sample other line-ups, and about as many.
    secret = store.secret() if store else make_secret(config.seed)
    rows, seconds, to_play = [], 0.0, 0
    for contest in contests:
        quota = fixed_quota(store, contest, secret)
        matches = sum(groups * lineup.rotations for lineup, groups in quota.items())
        missing = count_missing(store, quota) if store else matches
        decisions = _decisions_in_a_match(contest.board)
        bank = contest.board.seats * config.time_bank if decisions else 0
        seconds += missing * (decisions * config.move_time + bank)
        to_play += missing
        rows.append([contest.board, len(contest.bots), len(quota), matches, missing, decisions])
    headers = ["board", "bots", "line-ups", "matches", "to play", "decisions a match"]
    yield tabulate(rows, headers, floatfmt=".0f", intfmt=",")
    yield ""
    if config.schedule is Schedule.ADAPTIVE:
        yield "The adaptive schedule chooses its line-ups as it goes, and may stop sooner."
    workers = config.workers or os.cpu_count() or 1
    on = f"{workers} worker{'s' * (workers != 1)}"
    yield (
        f"{to_play:,} matches to play. At worst, with every move at its limit and every bank "
        f"spent, they take {show_duration(seconds / workers)} on {on}."
    )
    if config.max_time:
        yield f"--max-time stops it after {show_duration(config.max_time)}."
    # A worker stops adding processes once it is over its budget, but one match must always fit.
    match = max(
        contest.board.seats * max(config.hosting.memory_for(bot.manifest) for bot in contest.bots)
        for contest in contests
    )
    yield (
        f"At worst the bots take {show_size(workers * (config.worker_memory + match))} of memory: "
        f"for each worker, its budget of {show_size(config.worker_memory)} and the seats of one "
        f"more match at their limits ({show_size(match)})."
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

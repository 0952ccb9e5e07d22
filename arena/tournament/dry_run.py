"""Says what a tournament would play, and about how long it would take."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from arena.config.settings import usable_cpus
from arena.config.tournament import ScheduleName, Tournament
from arena.config.units import format_duration, format_size
from arena.schedules.base import Groups
from arena.schedules.round_robin import RoundRobin
from arena.starts.pool import NO_POOL, Pool, Pools
from arena.store.reader import ResultsReader, read_if_any
from arena.store.settings import check_settings, load_pools, save_or_check_settings
from arena.store.writer import check_folder, write
from arena.tournament.brackets import describe_brackets
from arena.tournament.play import TournamentPlan
from copsarena.v1.referee_pb2 import RefereeMessage
from engine.chance import Chance, deal_from_seed
from engine.game import Board
from engine.game_faults import RULES_ERRORS, GameError, GameFault
from engine.hangs import calls_rules, watch_for_hangs
from engine.match import Match, random_choices
from engine.messages import SeatMessages
from engine.referee.clock import ClockControl

_SAMPLE_MATCHES, _SAMPLE_BLOCKS = 30, 40
_STACK_FACTOR = 3.0
"""A match takes about this many times as long with its bots and gRPC as its rules do alone."""
_START_SECONDS, _MESSAGE_SECONDS = 0.1, 0.002
"""About what it takes to start a Python bot, and to exchange a message with one."""


@dataclass(frozen=True)
class _MatchCost:
    decisions: float
    seconds: float
    """The CPU time of its rules and messages."""
    rounds: float
    """About how many messages a process needs for a batch, however few its matches are."""


@dataclass(frozen=True)
class BoardWork:
    """What is still to be played on a board."""

    matches: int
    decisions: float
    """In one match."""
    seconds: float
    """What all of it takes on one worker, with Python bots that answer at once."""
    most_thinking: float
    """The seconds of one match in which every move uses its limit and every bank is spent."""


def work_left(plan: TournamentPlan, *, fresh: bool) -> list[BoardWork]:
    limits, pools, work = plan.config.limits, _pools(plan), []
    for_a_move = limits.increment if isinstance(limits, ClockControl) else limits.move_time
    with _results(plan, pools, fresh) as results:
        for board_plan in plan.boards:
            board, field = board_plan.board, [bot.key for bot in board_plan.bots]
            schedule = RoundRobin(board, field, board_plan.matches, board_plan.challengers)
            groups = schedule.next_groups(results)
            assert groups is not None
            cost = _sample_matches(board, pools.get(board.name, NO_POOL))
            bank = board.seats * limits.time_bank if cost.decisions else 0
            seconds = groups.matches * cost.seconds * _STACK_FACTOR
            seconds += _processes(groups) * (_START_SECONDS + cost.rounds * _MESSAGE_SECONDS)
            most = cost.decisions * for_a_move + bank
            work.append(BoardWork(groups.matches, cost.decisions, seconds, most))
    return work


def _pools(plan: TournamentPlan) -> Pools:
    boards = [board_plan.board for board_plan in plan.boards]
    return load_pools(plan.config, boards) if plan.pools is None else plan.pools


def describe_plan(plan: TournamentPlan, *, fresh: bool) -> Iterator[str]:
    from tabulate import tabulate

    config, pools, work = plan.config, _pools(plan), work_left(plan, fresh=fresh)
    to_play, usual = sum(each.matches for each in work), sum(each.seconds for each in work)
    worst = sum(each.matches * each.most_thinking for each in work)
    rows = [
        [entry.board, len(entry.bots), entry.matches, each.matches, each.decisions]
        for entry, each in zip(plan.boards, work, strict=True)
    ]
    headers = ["board", "bots", "matches", "to play", "decisions a match"]
    yield tabulate(rows, headers, floatfmt=".0f", intfmt=",")
    yield ""
    yield from (f"{name} is played with {pool}." for name, pool in pools.items())
    if config.schedule is ScheduleName.ADAPTIVE:
        yield "The adaptive schedule chooses its line-ups as it goes, and may stop sooner."
    if config.schedule.has_bracket:
        yield from describe_brackets(config, plan.boards)
    workers = config.workers or usable_cpus()
    yield (
        f"{to_play:,} matches to play. With Python bots that answer at once, they take about "
        f"{format_duration(usual / workers)} on {workers} worker{'' if workers == 1 else 's'}. "
        f"If every move used its limit and every bank was spent, they would take "
        f"{format_duration(worst / workers)}."
    )
    if config.max_time:
        yield f"--max-time stops it after {format_duration(config.max_time)}."
    yield _describe_memory(plan, config, workers)
    yield f"The figures come from {_SAMPLE_MATCHES} matches of random play. Nothing was stored."


@contextmanager
def _results(plan: TournamentPlan, pools: Pools, fresh: bool) -> Iterator[ResultsReader]:
    """The folder's results, or else empty ones with the tournament's seed."""
    config, boards = plan.config, [board_plan.board for board_plan in plan.boards]
    check_folder(config.out)
    with read_if_any(config.out) as stored:
        if stored and not fresh:
            check_settings(stored, config, boards, pools)
            yield stored
            return
    with tempfile.TemporaryDirectory() as folder, write(Path(folder)) as empty:
        save_or_check_settings(empty, config, boards, pools)
        yield empty


def _describe_memory(plan: TournamentPlan, config: Tournament, workers: int) -> str:
    # A worker stops adding processes once it is over its budget, but one match must always fit.
    match = max(
        board_plan.board.seats * config.hosting.memory_for(bot.manifest.memory)
        for board_plan in plan.boards
        for bot in board_plan.bots
    )
    return (
        f"At worst the bots take {format_size(workers * (config.worker_memory + match))} of "
        f"memory: for each worker, its budget of {format_size(config.worker_memory)} and the "
        f"seats of one more match at their limits ({format_size(match)})."
    )


def _processes(groups: Groups) -> float:
    """Adds up the processes of the first blocks, and assumes that the others are alike."""
    processes = matches = 0
    for block in islice(groups.blocks, _SAMPLE_BLOCKS):
        processes += len(block.bots) * len(block.rotations)
        matches += block.matches
    return processes * groups.matches / matches if matches else 0


@calls_rules
def _sample_matches(plain: Board, pool: Pool) -> _MatchCost:
    watch_for_hangs()
    began, decisions = time.process_time(), Counter[int]()
    for seed in range(_SAMPLE_MATCHES):
        deal = deal_from_seed(seed)
        match, chance, board = None, Chance(deal), pool.for_deal(plain, deal)
        try:
            match = Match(board, deal)
            seats = [SeatMessages(match, seat) for seat in range(board.seats)]
            while match.waiting:
                seat, question = next(iter(match.waiting.items()))
                seats[seat].add_decision(RefereeMessage(), 1, 1)
                seats[seat].answer(random_choices(question, chance, "random play"))
                decisions[seed] += 1
        except RULES_ERRORS as error:
            raise GameError(GameFault.of(board, deal, match, error)) from None
    seconds = time.process_time() - began
    # A round of messages moves each match on by about two decisions.
    rounds = max(decisions.values(), default=0) / 2
    return _MatchCost(decisions.total() / _SAMPLE_MATCHES, seconds / _SAMPLE_MATCHES, rounds)

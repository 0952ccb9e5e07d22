"""A bot for any game that defines `imagine`: Monte Carlo search with determinization.

It knows no game's strategy. It tries each answer in the same imagined worlds, with the same dice
and the same random play to follow, so that luck cancels out of the comparison. After each round it
drops the worse half of the answers (sequential halving), so the close choices get most playouts.
In an open decision it compares only the listed options.
"""

from dataclasses import dataclass, field
from math import ceil, log2
from random import Random
from statistics import fmean, pstdev
from typing import Any

from bots import Bot, Turn, param
from bots.simulate.determinize import Determinizer
from bots.simulate.rivals import rivals, win_margin
from engine import Outcome, Question, State
from engine.match import pool

BUDGET = 10_000
"""The approximate work for one decision. Each step counts as 1, and so does each move."""
WORK_PER_PLAYOUT = 20
PLANS = 16
"""How many plans are drawn and compared, since there are too many to list."""
DISCOUNT = 0.995
"""A result is multiplied by this for each step, since a distant one depends more on luck."""


@dataclass
class Candidate:
    choices: list[int]
    results: list[float] = field(default_factory=list)
    margins: list[float] = field(default_factory=list)
    refutation: list[Any] | None = None
    """The reply that won immediately last time. It is tried again until it fails."""


class Search(Bot):
    """Its work is counted in steps and not in time, so it plays the same on every machine."""

    def __init__(self) -> None:
        self.budget = param("budget", BUDGET)

    def decide(self, turn: Turn) -> list[int]:
        worlds, left = Determinizer(turn), self.budget
        running = _candidates(turn)
        while len(running) > 1 and left > 0:
            goal = left - left / ceil(log2(len(running)))
            while left > goal:
                world = turn.random.randbytes(16)
                for tried, candidate in enumerate(running):
                    if left <= 0 and (tried > 1 or candidate.results):
                        break
                    left -= _play_out(worlds, world, turn.seat.number, candidate)
            running = _best_first(running)[: ceil(len(running) / 2)]
        return running[0].choices


def _candidates(turn: Turn) -> list[Candidate]:
    """The answers to compare, in a random order, which breaks ties."""
    random, limits = turn.random, turn.limits
    if turn.picks == 1:
        return [Candidate([index]) for index in random.sample(range(len(limits)), len(limits))]
    plans = (random.sample(range(len(limits)), turn.picks, counts=limits) for _ in range(PLANS))
    return [Candidate(list(plan)) for plan in dict.fromkeys(tuple(sorted(p)) for p in plans)]


def _play_out(worlds: Determinizer, world: bytes, seat: int, candidate: Candidate) -> int:
    """Plays the candidate and then random moves, records the result, and returns the work done."""
    state, random = worlds.draw(world), Random(world)
    state.play(
        [
            [question.options[index] for index in candidate.choices]
            if question.seat == seat
            else _random_moves(question, random)
            for question in state.ask()
        ]
    )
    _reply(state, random, seat, candidate)
    steps = moves = 0
    while state.outcome is None:
        answers = []
        for question in state.ask():
            answers.append(_random_moves(question, random))
            moves += question.picks
        state.play(answers)
        steps += 1
    candidate.results.append(win_margin(state.outcome, seat) * DISCOUNT**steps)
    candidate.margins.append(_score_margin(state.outcome, seat))
    return WORK_PER_PLAYOUT + steps + moves


def _reply(state: State[Any], random: Random, seat: int, candidate: Candidate) -> None:
    """Plays the next move. Random play would usually miss one that wins immediately."""
    questions = state.ask() if state.outcome is None else ()
    if len(questions) != 1 or questions[0].picks != 1 or questions[0].seat == seat:
        return
    (question,) = questions
    answer = _random_moves(question, random)
    if candidate.refutation and candidate.refutation[0] in question.options:
        answer = candidate.refutation
    state.play([answer])
    won = state.outcome is not None and win_margin(state.outcome, question.seat) > 0
    candidate.refutation = answer if won else None


def _random_moves(question: Question[Any], random: Random) -> list[Any]:
    options = question.options
    if question.picks == 1:
        return [options[int(random.random() * len(options))]]
    return [options[index] for index in sorted(random.sample(pool(question), question.picks))]


def _score_margin(outcome: Outcome, seat: int) -> float:
    """The lead in score, which tells more than who won when playouts are few."""
    if (scores := outcome.scores) is None:
        return 0
    return scores[seat] - fmean([scores[rival] for rival in rivals(outcome, seat)] or [0])


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    """Sorts the candidates that were tried, by their results in the worlds that all played."""
    tried = [candidate for candidate in candidates if candidate.results]
    worlds = min(len(candidate.results) for candidate in tried)
    # Each measure counts in units of its own spread, since a score may have any scale.
    result_unit = pstdev(x for candidate in tried for x in candidate.results) or 1
    margin_unit = pstdev(x for candidate in tried for x in candidate.margins) or 1

    def worth(candidate: Candidate) -> float:
        results, margins = candidate.results[:worlds], candidate.margins[:worlds]
        return sum(results) / result_unit + sum(margins) / margin_unit

    return sorted(tried, key=worth, reverse=True)

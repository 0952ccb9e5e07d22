"""Plays a seeded match at random, checks the shape of each step, and records what happened."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from math import isfinite
from typing import Any

from engine.chance import Chance, deal_from_seed
from engine.conformance.open_actions import accepted_moves
from engine.conformance.violation import Rule, at, blame, require, require_type
from engine.game import Board
from engine.hangs import calls_rules, watch_for_hangs
from engine.limits import check_events, check_option_count
from engine.match import random_choices
from engine.state import Outcome, Question, State

MAX_STEPS = 50_000
_MUTATIONS_FOR_AN_ANSWER = 4

Answers = Sequence[Sequence[Any]]
Told = tuple[bytes, tuple[int, ...] | None]


@dataclass(frozen=True)
class Step:
    questions: list[Question[Any]]
    answers: Answers
    told: list[Told]


@dataclass(frozen=True)
class Trajectory:
    board: Board
    seed: int
    opening: list[Told]
    steps: list[Step]
    outcome: Outcome

    @property
    def deal(self) -> bytes:
        return deal_from_seed(self.seed)

    def start(self) -> State[Any]:
        return deal(self.board, Chance(self.deal))


@calls_rules
def deal(board: Board, chance: Chance) -> State[Any]:
    watch_for_hangs()
    with blame(Rule.FACTS, "Setting up a match"):
        state = board.game.state(board, chance)
    require(hasattr(state, "log"), Rule.FACTS, "__init__() must call super().__init__().")
    return state


def clone(state: State[Any]) -> State[Any]:
    with blame(Rule.CLONES, "clone()"):
        twin = state.clone()
    require_type(twin, State, Rule.CLONES, "What clone() returns")
    return twin


def record(board: Board, seed: int) -> Trajectory:
    state = deal(board, Chance(deal_from_seed(seed)))
    opening = told(state)
    steps = play_on(state, Chance(deal_from_seed(f"answers/{seed}")))
    assert state.outcome is not None
    with blame(Rule.MESSAGES, "Reading the events"):
        check_events(state)
    return Trajectory(board, seed, opening, steps, state.outcome)


def play_on(state: State[Any], chance: Chance, steps: int | None = None) -> list[Step]:
    """Random play, to the end or for a number of steps."""
    taken: list[Step] = []
    while state.outcome is None and len(taken) != steps:
        require(len(taken) < MAX_STEPS, Rule.ENDS, f"Random play took over {MAX_STEPS} steps.")
        with at(f"step {len(taken)}"):
            questions = ask(state)
            answers = [random_answer(state, question, chance) for question in questions]
            taken.append(Step(questions, answers, play(state, answers)))
    if state.outcome is not None:
        require_type(state.outcome, Outcome, Rule.OUTCOME, "The outcome that play() sets")
        with blame(Rule.OUTCOME, f"Reading {state.outcome}"):
            _check_outcome(state.board, state.outcome)
    return taken


def random_answer(state: State[Any], question: Question[Any], chance: Chance) -> list[Any]:
    """Half of the answers to an open question try a move that need not be listed."""
    if question.open and chance.below("answers", 2):
        for move in accepted_moves(state, question, chance, _MUTATIONS_FOR_AN_ANSWER):
            return [move]
    # In ascending order, as a match gives them to the rules.
    return [question.options[i] for i in sorted(random_choices(question, chance, "answers"))]


@calls_rules
def ask(state: State[Any]) -> list[Question[Any]]:
    """The state's questions, as copies that later steps can't change."""
    with blame(Rule.QUESTIONS, "ask()"):
        asked = [replace(q, options=tuple(q.options), limits=tuple(q.limits)) for q in state.ask()]
        for question in asked:
            check_option_count(question.seat, len(question.options))
            problem = _problem(question, state.board.seats)
            require(not problem, Rule.QUESTIONS, f"The question to seat {question.seat} {problem}.")
    seats = {question.seat for question in asked}
    require(len(seats) == len(asked), Rule.QUESTIONS, "A seat has two questions in one step.")
    return asked


def _problem(question: Question[Any], seats: int) -> str:
    options, limits = question.options, question.limits
    room = sum(limits) or len(options)
    if question.seat not in range(seats):
        return "is for a seat that the board does not have"
    if len(set(options)) < len(options):
        return "lists a move twice"
    if limits and (len(limits) != len(options) or min(limits) < 1):
        return "needs a limit of 1 or more for each option, or no limits"
    if question.open and not (options and question.picks == 1):
        return "is open, so it must list at least one option and have one pick"
    if not 0 <= question.picks <= room:
        return f"asks for {question.picks} picks, and its options allow {room}"
    return ""


@calls_rules
def play(state: State[Any], answers: Answers) -> list[Told]:
    """Takes a step, and returns its events."""
    since = len(state.log)
    with blame(Rule.ACCEPTS, f"play({answers})"):
        state.play([list(answer) for answer in answers])
    return told(state, since)


def told(state: State[Any], since: int = 0) -> list[Told]:
    return [(event, _audience(to)) for event, to in state.log[since:]]


def _audience(seats: Collection[int] | None) -> tuple[int, ...] | None:
    if seats is None:
        return None
    require_type(seats, Collection, Rule.MESSAGES, "The `to` of tell()")
    return tuple(sorted(seats))


def _check_outcome(board: Board, outcome: Outcome) -> None:
    def holds(condition: object, problem: str) -> None:
        require(condition, Rule.OUTCOME, f"{outcome} {problem}.")

    sides, ranks = outcome.sides, outcome.ranks
    lists = [sides, ranks, ranks if outcome.scores is None else outcome.scores]
    holds(all(len(values) == board.seats for values in lists), "needs an entry for each seat")
    holds(min(ranks) == 1 and max(ranks) <= board.seats, "must rank from 1 down")
    holds(all(map(isfinite, outcome.scores or ())), "has a score that is not a finite number")
    if board.scoring:
        holds(outcome.scores is not None, "has no scores, but the game declares `scoring`")
        lowest = board.scoring.lowest
        holds(min(outcome.scores or ()) >= lowest, f"has a score below the lowest, {lowest}")
    holds(outcome.turns >= 0, "has a negative number of turns")
    holds(len(set(zip(sides, ranks, strict=True))) == len(set(sides)), "gives a side two ranks")
    for slot in board.slots:
        holds(len({sides[seat] for seat in slot}) == 1, f"splits the fixed side of seats {slot}")
    for side in sides:
        require(side in board.game.sides, Rule.FACTS, f'The side "{side}" is not declared.')


def fingerprint(board: Board, matches: int) -> str:
    """A hash of the options, events and outcomes of some random matches, without narration."""
    action, digest = board.game.state.action, blake2b(digest_size=8)
    for seed in range(matches):
        match = record(board, seed)
        end = match.outcome
        facts: list[object] = [match.opening]
        for step in match.steps:
            for question in step.questions:
                options = [action(move).SerializeToString() for move in question.options]
                facts.append((question.seat, options, question.picks, question.limits))
            facts += step.told
        facts += [list(map(str, values)) for values in (end.sides, end.ranks, end.scores or ())]
        digest.update(repr((facts, end.turns)).encode())
    return digest.hexdigest()

"""Steps one match through its rules: checks answers, plays forced ones, and keeps the record."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import Any

from engine.chance import Chance, uint64_stream
from engine.game import Board, Game
from engine.state import Question, State


class IllegalAnswer(ValueError):
    """An answer that the question does not allow. The message tells the bot's author why."""


class _Actions(dict[Hashable, bytes]):
    """A game's moves as bytes, each encoded when it is first met."""

    _MAX_SIZE = 100_000

    def __init__(self, game: Game) -> None:
        self._action = game.state.action

    def __missing__(self, move: Hashable) -> bytes:
        if len(self) >= self._MAX_SIZE:
            self.clear()
        data = self[move] = self._action(move).SerializeToString()
        return data


_actions = cache(_Actions)


class Match:
    """A match that stops whenever a seat has something to decide."""

    def __init__(self, board: Board, deal: bytes, state: State[Any] | None = None) -> None:
        """Starts from the deal, or goes on from `state`."""
        self.board = board
        self.state = state or board.game.state(board, Chance(deal))
        self.waiting: dict[int, Question[Any]] = {}
        """The questions that have yet to be answered, by seat. Empty once the match is over."""
        self.choices: list[int] = []
        """The choices of every step so far, in the order of its questions: the replay."""
        self._encode = _actions(board.game).__getitem__
        self._deal = deal
        self._questions: Sequence[Question[Any]] = ()
        self._given: dict[int, Sequence[int]] = {}
        self._advance()

    def options(self, seat: int) -> list[bytes]:
        return list(map(self._encode, self.waiting[seat].options))

    def view(self, seat: int) -> bytes:
        return self.state.view(seat).SerializeToString()

    def events(self, seat: int, since: int = 0) -> list[bytes]:
        """What the seat saw of the events from `state.log[since]` on."""
        return [event for event, to in self.state.log[since:] if to is None or seat in to]

    def seeds(self, seat: int) -> Iterator[int]:
        """The seed for each of the seat's decisions, from its first."""
        return uint64_stream(self._deal, f"seed for bot {seat}")

    def answer(self, seat: int, choices: Sequence[int]) -> None:
        """Takes a waiting seat's choices, and plays on if no other seat is still to answer."""
        question = self.waiting[seat]
        if len(choices) == question.picks == 1 and 0 <= choices[0] < len(question.options):
            if len(self._questions) == 1:  # Nearly every decision, so it has a short way.
                self.waiting.clear()
                self.choices.append(choices[0])
                self._step(((question.options[choices[0]],),))
                self._advance()
                return
        else:
            check(question, choices)
        self._given[seat] = sorted(choices)
        del self.waiting[seat]
        if not self.waiting:
            self._step([self._moves(question) for question in self._questions])
            self._advance()

    def _moves(self, question: Question[Any]) -> list[Any]:
        choices = self._given.pop(question.seat, None)
        if choices is None:
            return _only_answer(question)
        self.choices += choices
        return [question.options[choice] for choice in choices]

    def _step(self, answers: Sequence[Sequence[Any]]) -> None:
        self.state.play(answers)

    def _advance(self) -> None:
        state, waiting = self.state, self.waiting
        while state.outcome is None:
            self._questions = questions = state.ask()
            for question in questions:
                if len(question.options) > 1 and (question.picks == 1 or has_choice(question)):
                    waiting[question.seat] = question
            if waiting:
                return
            self._step([_only_answer(question) for question in questions])


def pool(question: Question[Any]) -> list[int]:
    """Each option's index, as often as it may be picked."""
    limits = question.limits or [1] * len(question.options)
    return [index for index, limit in enumerate(limits) for _ in range(limit)]


def has_choice(question: Question[Any]) -> bool:
    """Whether the question has more than one answer, and so is put to its seat."""
    count = len(question.options)
    return count > 1 and 0 < question.picks < (sum(question.limits) or count)


def _only_answer(question: Question[Any]) -> list[Any]:
    if question.picks == 1:
        return [question.options[0]]
    return [question.options[index] for index in pool(question)[: question.picks]]


def check(question: Question[Any], choices: Sequence[int]) -> None:
    """Raises IllegalAnswer unless the choices answer the question."""
    if len(choices) != question.picks:
        raise IllegalAnswer(f"made {len(choices)} choices where {question.picks} were asked for")
    for choice, times in Counter(choices).items():
        if not 0 <= choice < len(question.options):
            last = len(question.options) - 1
            raise IllegalAnswer(f"chose option {choice}, but the options are 0 to {last}")
        limit = question.limits[choice] if question.limits else 1
        if times > limit:
            raise IllegalAnswer(f"chose option {choice} {times} times, but its limit is {limit}")


def random_choices(question: Question[Any], chance: Chance, stream: str) -> list[int]:
    """Random play: each option with equal chance, and several picks without replacement."""
    if question.picks == 1:
        return [chance.below(stream, len(question.options))]
    left = pool(question)
    return [left.pop(chance.below(stream, len(left))) for _ in range(question.picks)]


def play_randomly(match: Match, chance: Chance) -> Match:
    """Finishes the match with random play in every seat."""
    while match.waiting:
        seat, question = next(iter(match.waiting.items()))
        match.answer(seat, random_choices(question, chance, "random play"))
    return match

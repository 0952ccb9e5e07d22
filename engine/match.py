"""Steps a match through its rules: checks answers, plays forced moves, and records choices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from google.protobuf.message import DecodeError, EncodeError

from engine.chance import Chance, uint64_stream
from engine.game import Board, Game
from engine.hangs import RulesHang
from engine.rulings import Ground, Ruling
from engine.state import IllegalAction, Question, State, seen_by
from engine.words import counted

MAX_ACTION_BYTES = 16 << 10
"""The largest Action that answers an open question."""
_MAX_REASON_CHARS = 500

Answer = Sequence[int] | bytes
"""Indexes into a question's options, or a serialised Action if the question is open."""
Choice = int | bytes
"""One entry of a replay: an index into the options, a serialised Action, or a ruling's code."""


class Resignation(tuple[int, ...]):
    """An answer with no choices that the referee can tell from an illegal one."""


RESIGN: Answer = Resignation()


class IllegalAnswer(ValueError):
    """An answer that the question does not allow. The message tells the bot's author why."""


class _Actions(dict[Hashable, bytes]):
    """A game's moves as bytes, each encoded the first time that it is needed."""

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

    rulings: tuple[Ruling, ...] = ()

    def __init__(
        self,
        board: Board,
        deal: bytes,
        state: State[Any] | None = None,
        watch: Callable[[State[Any]], None] | None = None,
    ) -> None:
        """Begins with the deal and the board's start, or continues from `state`.

        `watch` is shown the state now and after each step.
        """
        self.board = board
        self.state = state or board.game.state(board, Chance(deal))
        self.waiting: dict[int, Question[Any]] = {}
        """The questions that are not answered yet, by seat. Empty once the match is over."""
        self.choices: list[Choice] = []
        """The replay: the choices of every step so far, in the order of its questions."""
        self.encode = _actions(board.game).__getitem__
        """Gives a move as a serialised Action."""
        self._deal = deal
        self._play = _watched(self.state, watch) if watch else self.state.play
        self._questions: Sequence[Question[Any]] = ()
        self._given: dict[int, tuple[Sequence[Choice], Sequence[Any]]] = {}
        """For each seat that has answered in this step, its choices and their moves."""
        self._advance()
        if board.start.moves and not state:
            self._open(board.start.moves)

    def clone(self) -> Match:
        """A match at the same position, with the answers that this step already has."""
        twin = Match(self.board, self._deal, self.state.clone())
        twin.choices, twin._given = self.choices.copy(), self._given.copy()
        for seat in self._given:
            del twin.waiting[seat]
        return twin

    def options(self, seat: int) -> list[bytes]:
        return list(map(self.encode, self.waiting[seat].options))

    def events(self, seat: int, since: int = 0) -> list[bytes]:
        """The events that the seat saw, starting at `state.log[since]`."""
        return seen_by(seat, self.state.log[since:])

    def seeds(self, seat: int) -> Iterator[int]:
        """The seeds of the seat's decisions, starting with its first decision."""
        return uint64_stream(self._deal, f"seed for bot {seat}")

    def answer(self, seat: int, answer: Answer) -> None:
        """Takes a waiting seat's answer, and plays on once no other seat has to answer.

        An answer that is not allowed raises IllegalAnswer and changes nothing.
        """
        question = self.waiting[seat]
        if (
            type(answer) is not bytes
            and len(answer) == question.picks == len(self._questions) == 1
            and 0 <= (choice := answer[0]) < len(question.options)
        ):  # Nearly every decision is one seat's pick of one option, so that has a fast path.
            self.waiting.clear()
            self.choices.append(choice)
            self._play(((question.options[choice],),))
            self._advance()
            return
        self._given[seat] = self.check(seat, answer)
        del self.waiting[seat]
        if not self.waiting:
            self._play([self._moves(question) for question in self._questions])
            self._advance()

    def rule(self, ruling: Ruling) -> None:
        """Records the ruling, and ends the match if the board allows that.

        Otherwise the seat is still asked, and the caller plays at random for it.
        """
        self.rulings += (ruling,)
        self.choices.append(ruling.code)
        if self.board.can_stop:
            ranks = [1, 1]
            if ruling.ground is not Ground.JUDGED_DRAWN:
                ranks[ruling.seat] = 2
            self.state.outcome = self.state._stopped(ranks)
            self.waiting.clear()

    @property
    def resigned(self) -> list[int]:
        return [seat for ground, seat in self.rulings if ground is Ground.RESIGNED]

    def check(self, seat: int, answer: Answer) -> tuple[Sequence[Choice], Sequence[Any]]:
        """The answer's choices and moves, without playing them. It may raise IllegalAnswer."""
        question = self.waiting[seat]
        if isinstance(answer, bytes):
            data, move = accept_action(self.state, question, answer)
            return [data], [move]
        if not (len(answer) == question.picks == 1 and 0 <= answer[0] < len(question.options)):
            check_choices(question, answer)
        choices = sorted(answer)
        return choices, [question.options[choice] for choice in choices]

    def _open(self, moves: Sequence[int]) -> None:
        """Plays an opening. Its moves are nobody's decisions, so the replay leaves them out."""
        while self.waiting and len(self.choices) < len(moves):
            left = iter(moves[len(self.choices) :])
            for seat, question in list(self.waiting.items()):
                self.answer(seat, list(islice(left, question.picks)))
        self.choices.clear()

    def _moves(self, question: Question[Any]) -> Sequence[Any]:
        if question.seat not in self._given:
            return _only_answer(question)
        choices, moves = self._given.pop(question.seat)
        self.choices += choices
        return moves

    def _advance(self) -> None:
        state, waiting = self.state, self.waiting
        while state.outcome is None:
            self._questions = questions = state.ask()
            for question in questions:
                # This equals has_choice(question), but avoids the call for nearly every question.
                if (
                    len(question.options) > 1 and (question.picks == 1 or has_choice(question))
                ) or question.open:
                    waiting[question.seat] = question
            if waiting:
                return
            self._play(list(map(_only_answer, questions)) if questions else [])


def _watched(
    state: State[Any], watch: Callable[[State[Any]], None]
) -> Callable[[Sequence[Sequence[Any]]], None]:
    def play(answers: Sequence[Sequence[Any]]) -> None:
        state.play(answers)
        watch(state)

    watch(state)
    return play


def pool(question: Question[Any]) -> list[int]:
    """Each option's index, repeated as often as the option may be picked."""
    limits = question.limits or [1] * len(question.options)
    return [index for index, limit in enumerate(limits) for _ in range(limit)]


def has_choice(question: Question[Any]) -> bool:
    """Whether the question is sent to its seat. One with a single possible answer is not."""
    count = len(question.options)
    return (count > 1 and 0 < question.picks < (sum(question.limits) or count)) or question.open


def _only_answer(question: Question[Any]) -> list[Any]:
    if question.picks == 1:
        return [question.options[0]]
    return [question.options[index] for index in pool(question)[: question.picks]]


def check_choices(question: Question[Any], choices: Sequence[int]) -> None:
    """Raises IllegalAnswer unless the choices answer the question."""
    if len(choices) != question.picks:
        raise IllegalAnswer(f"made {counted(len(choices), 'choice')} instead of {question.picks}")
    for choice, times in Counter(choices).items():
        if not 0 <= choice < len(question.options):
            last = len(question.options) - 1
            raise IllegalAnswer(f"chose option {choice}, but the options are 0 to {last}")
        limit = question.limits[choice] if question.limits else 1
        if times > limit:
            raise IllegalAnswer(f"chose option {choice} {times} times, but its limit is {limit}")


def accept_action(state: State[Any], question: Question[Any], data: bytes) -> tuple[bytes, Any]:
    """The Action as the replay stores it, and its move. Any other bytes raise IllegalAnswer."""
    if not question.open:
        raise IllegalAnswer("sent an action, but this decision takes only a listed option")
    _check_size(data)
    try:
        action = state.board.game.decode("Action", data)
        # The rules can't check unknown fields, so those must not reach an event or the replay.
        action.DiscardUnknownFields()
        data = action.SerializeToString(deterministic=True)
    except (DecodeError, EncodeError):
        raise IllegalAnswer("sent an action whose bytes are not a valid Action") from None
    _check_size(data)  # It may have grown, and the replay must pass the same check.
    try:
        return data, state.accept(question.seat, action)
    except (Exception, RulesHang) as error:
        # Any exception counts as a refusal. Otherwise a bot that is losing could stop its match
        # with an Action that the game's author did not expect.
        reason = str(error) if isinstance(error, IllegalAction) else f"they raised {error!r}"
        reason = reason[:_MAX_REASON_CHARS].rstrip(".")
        raise IllegalAnswer(f"sent an action that the rules refused: {reason}") from error


def _check_size(data: bytes) -> None:
    if len(data) > MAX_ACTION_BYTES:
        raise IllegalAnswer(
            f"sent an action of {len(data):,} bytes, over the limit of {MAX_ACTION_BYTES:,}"
        )


def random_choices(question: Question[Any], chance: Chance, stream: str) -> list[int]:
    """A uniformly random answer. Several picks are drawn without replacement."""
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

"""The base class of every game's rules, and the values that the rules return."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import getattr_static
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from google.protobuf.message import Message

from engine.chance import Chance

if TYPE_CHECKING:
    from engine.game import Board

Move = TypeVar("Move", bound=Hashable)
T = TypeVar("T")

Audience = Collection[int] | None
"""The seats that saw an event, or None if all of them did."""


class IllegalAction(ValueError):
    """`State.accept` raises this to refuse an Action. The bot's author reads the message."""


@dataclass(slots=True)
class Question(Generic[Move]):
    """What one seat must decide: `picks` of the `options`, each at most as often as its limit."""

    seat: int
    options: Sequence[Move]
    picks: int = 1
    limits: Sequence[int] = ()
    """How often each option may be picked. Empty means once each."""
    open: bool = False
    """Whether the seat may also answer with an Action that is not listed: see `State.accept`.

    An open question lists at least one option, and has one pick.
    """


@dataclass(slots=True)
class Outcome:
    """How a match ended. Each sequence has an entry for each seat."""

    sides: Sequence[str]
    ranks: Sequence[int]
    """1 is best, and the seats of one side share a rank."""
    turns: int
    scores: Sequence[float] | None = None
    """More is better, and fractions are allowed. `Game.scoring` says whether they rank bots."""


class Refusal(NamedTuple):
    """Why a seat forfeits for an answer that could be judged only after it was played."""

    detail: str
    """Words that follow the bot's name."""
    answer: str | None
    """The start of the answer, in quotes."""
    was_listed: bool
    """Whether the rules themselves had listed the answer as an option."""
    is_failure: bool
    """Whether the rules failed on it, and did not just call it illegal."""


@dataclass(frozen=True, slots=True)
class Seen:
    """Everything that one seat has been sent, up to a decision that it has not answered yet."""

    board: Board
    seat: int
    setup: Any
    events: Sequence[Any]
    view: Any


class State(ABC, Generic[Move]):
    """One match of a game, between two steps. It does no I/O and reads no clock.

    A step is `ask`, then `play`. A move is any hashable value that suits the rules, and moves that
    compare equal must mean the same. A seat learns about the match only through `setup`, `view`,
    `tell`, `role`, the options of its questions and the refusals of `accept`.
    """

    _refusals: Mapping[int, Refusal] = {}
    """The seats that forfeit for their last answer. Only a game that is a program has any."""

    def __init__(self, board: Board, chance: Chance) -> None:
        self.board = board
        self.chance = chance
        self.outcome: Outcome | None = None
        """Set by the step that ends the match."""
        self.log: list[tuple[bytes, Audience]] = []
        """Each event so far, with the seats that saw it, or None if all did."""

    def tell(self, event: Message, to: Collection[int] | None = None) -> None:
        """Records one of the game's Events. The seats in `to` see it, or all seats by default."""
        self.log.append((event.SerializeToString(), to))

    @abstractmethod
    def role(self, seat: int) -> str:
        """The role that the seat was dealt. Nothing that happens in play changes it."""

    @abstractmethod
    def setup(self, seat: int) -> Message:
        """The game's Setup, as the seat may know it. It does not change during the match."""

    @abstractmethod
    def view(self, seat: int | None) -> Message:
        """The game's View, built from what the seat may know. For None, nothing is hidden."""

    def _encoded_view(self, seat: int | None) -> bytes:
        """The bytes of `view`. A built-in game may make them directly, and parse them in `view`."""
        return self.view(seat).SerializeToString()

    def _partial_view(self, seat: int, fields: Collection[str]) -> bytes:
        """The bytes of `view` for a bot that reads only these fields. Others may be left out."""
        return self._encoded_view(seat)

    def _watched_view(self, seat: int | None) -> bytes:
        """The bytes of `view` for a replay. What no person or picture reads may be left out."""
        return self._encoded_view(seat)

    def _story(self, seat: int | None, since: int) -> Mapping[int, str] | None:
        """Replaces `transcript.story`, for rules whose log does not say who saw each event."""
        return None

    def _ending(self, seat: int | None = None) -> str:
        """Why the match ended, as the seat may know it, if its last event does not say so."""
        return self.board.game.narrator.ending(self.setup(seat or 0), self.view(seat))

    def _partial_options(self, question: Question[Move], fields: Collection[str]) -> Iterable[Move]:
        """The options for a bot that reads only these fields of an Action."""
        return question.options

    @abstractmethod
    def ask(self) -> Sequence[Question[Move]]:
        """The questions of the next step, at most one for each seat. It must not change the state.

        Several seats decide at once and in secret. A step with no question is still played.
        """

    @abstractmethod
    def play(self, answers: Sequence[Sequence[Move]]) -> None:
        """Takes the step, given the moves picked for each question. They are known to be legal."""

    @staticmethod
    @abstractmethod
    def action(move: Move) -> Message:
        """The move as one of the game's Actions."""

    def _stopped(self, ranks: Sequence[int]) -> Outcome:
        """The outcome if the match ends now with these ranks. Only if `Board.can_stop`."""
        raise NotImplementedError

    def accept(self, seat: int, action: Any) -> Move:
        """The move that an Action stands for, when the seat answers an open question with it.

        Raises IllegalAction with the reason if the rules do not allow it. It must not change the
        state, and may depend only on what the seat knows. Only games with open questions need it.
        """
        raise NotImplementedError(f"{type(self).__name__} does not define accept()")

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        """A state that agrees with everything in `seen`, with hidden parts drawn from `chance`.

        It is optional. A game without it has no `search` bot and no `bots.simulate.imagine`.
        """
        raise NotImplementedError(f"{cls.__name__} does not define imagine()")

    def disguise(self, seat: int, chance: Chance) -> Self:
        """A clone in which everything that the seat may not know is drawn again from `chance`.

        The conformance kit compares the two to find leaks, so write it from the rule book and not
        from `view`. The clone keeps its own `chance`. A game with no secrets need not define it.
        """
        return self.clone()

    def clone(self) -> Self:
        """A copy that shares nothing that can change."""
        return copy.deepcopy(self, {id(self.board): self.board, id(self.log): self.log.copy()})

    def _close(self) -> None:
        """Frees what a match holds outside this process, because it will not be finished."""


def seen_by(seat: int, log: Iterable[tuple[T, Audience]]) -> list[T]:
    """The events of a log that the seat may see. This is the only place that decides it."""
    return [event for event, audience in log if audience is None or seat in audience]


def seen_indexes(state: State[Any], seat: int | None, since: int = 0) -> list[int]:
    """The indexes into `state.log`, from `since`, of what the seat may see. None sees all."""
    log = [(index, state.log[index][1]) for index in range(since, len(state.log))]
    return [index for index, _ in log] if seat is None else seen_by(seat, log)


def can_imagine(rules: type[State[Any]]) -> bool:
    """Whether the rules define the optional method `imagine`."""
    return getattr_static(rules, "imagine") is not getattr_static(State, "imagine")

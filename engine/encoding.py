"""The base class with which a game describes itself in numbers, for reinforcement learning."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from engine.state import Seen

if TYPE_CHECKING:
    from engine.game import Board, Game

Parts = Mapping[str, Any]
"""The parts of an observation, by name. Each is a NumPy array."""
Shapes = Mapping[str, int | tuple[int, ...]]


class Encoding(ABC):
    """The action ids and the observations of one board.

    It is given only what one seat has been sent, so an observation can't hold a secret. A trained
    model depends on every id and every place in the arrays, so avoid changing them.
    """

    def __init__(self, board: Board) -> None:
        self.board = board

    @abstractmethod
    def actions(self) -> Sequence[Message]:
        """Every Action that can be listed as an option, once each. Its index here is its id."""

    @abstractmethod
    def shapes(self) -> Shapes:
        """The name and the shape of each part of an observation."""

    @abstractmethod
    def observe(self, seen: Seen, parts: Parts) -> None:
        """Writes numbers from 0 to 1 into the parts, which are full of zeros.

        It is also called for a seat that has nothing to decide, and at the end of the match.
        """

    def observe_plan(self, picked: Sequence[Any], left: int, parts: Parts) -> None:  # noqa: B027
        """Adds the Actions that the deciding seat has picked so far, and how many picks are left.

        It is called after `observe`. Only a game that asks for several picks at once needs it.
        """


class LazyEvents(Sequence[Any]):
    """A seat's events. They are decoded only when they are read, since few encodings read them."""

    def __init__(self, game: Game, events: Sequence[bytes]) -> None:
        self._game, self._events = game, events

    def __len__(self) -> int:
        return len(self._events)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._game.decode("Event", event) for event in self._events[index]]
        return self._game.decode("Event", self._events[index])

"""What the commentary on a game of OpenSpiel provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, ClassVar, NamedTuple

import pyspiel

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.state import Audience

CHANCE = int(pyspiel.PlayerId.CHANCE)
COLOURS = ("Black", "White")
"""By seat. OpenSpiel makes Black player 0 in chess too, although White moves first."""


class Remark(NamedTuple):
    """A move in words, with the seats that the game's rules show it to."""

    sentence: str
    audience: Audience = None


class Commentary(ABC):
    """Tells the matches of one board, in which the seats take turns."""

    script: ClassVar[str]
    """The name of the picture's file, in this folder."""
    unless: ClassVar[tuple[str, ...]] = ()
    """A board that sets any of these parameters has no commentary."""

    def __init__(self, spiel_game: Any) -> None:
        self.seats: int = spiel_game.num_players()
        self.parameters: dict[str, Any] = spiel_game.get_parameters()

    @property
    def picture(self) -> Traversable:
        return files(__package__) / self.script

    def remarks(self, moves: Sequence[OpenSpiel.Move], since: int) -> Iterator[Remark]:
        """One for each move from `moves[since]` on."""
        return (Remark(self.sentence(moves[index])) for index in range(since, len(moves)))

    def sentence(self, move: OpenSpiel.Move) -> str:
        """The words for a move that every seat sees, if they don't depend on earlier moves."""
        raise NotImplementedError

    @abstractmethod
    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        """Why the rules ended the match."""


def winner_of(spiel_state: Any) -> int | None:
    """In a game of two seats."""
    return next((seat for seat, gain in enumerate(spiel_state.returns()) if gain > 0), None)

"""Plays many matches at once among a pool of players, one of which thinks at a time."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from engine.game import Board
from engine.referee.player import MOST_DECISIONS, Player
from engine.referee.table import Table

Key = TypeVar("Key")


class Fixture(NamedTuple, Generic[Key]):
    """A match to play."""

    key: Key
    """The caller's name for it."""
    deal: bytes
    players: Sequence[Player | None]
    """For each seat a player, to which the deal must be new, or None for random play."""


class Batch(Generic[Key]):
    def __init__(
        self, board: Board, fixtures: Iterable[Fixture[Key]], done: Callable[[Key, Table], None]
    ) -> None:
        """`done` is called with each match as it ends."""
        self.begun = 0
        self.live = 0
        self._board = board
        self._done = done
        self._fixtures = iter(fixtures)
        self._next = next(self._fixtures, None)
        self._players: dict[Player, None] = {}

    async def play(self) -> None:
        while await self.play_round():
            pass

    async def play_round(self, may_begin: Callable[[], bool] = lambda: True) -> bool:
        """Begins the next matches that fit, and sends each player at most one message.

        Says whether there was anything to do.
        """
        while self._next and self._has_room(self._next) and may_begin():
            self._begin(self._next)
            self._next = next(self._fixtures, None)
        if not self.live:
            return False
        for player in self._players:
            if player.due:
                await player.take_turn(rival.connection for rival in self._players)
        return True

    def _has_room(self, fixture: Fixture[Key]) -> bool:
        return self.live < MOST_DECISIONS and all(
            each.has_room() for each in fixture.players if each
        )

    def _begin(self, fixture: Fixture[Key]) -> None:
        self.begun += 1
        self.live += 1
        for player in fixture.players:
            if player and player not in self._players:
                self._players[player] = None
                player.begin_batch()
        done = partial(self._finish, fixture.key)
        Table(self._board, fixture.deal, fixture.players, done).move_on()

    def _finish(self, key: Key, table: Table) -> None:
        self.live -= 1
        self._done(key, table)

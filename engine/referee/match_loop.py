"""Plays many matches at once among a set of bots. Only one bot thinks at a time."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from engine.game import Board
from engine.referee.live_match import LiveMatch
from engine.referee.session import MAX_DECISIONS, BotSession

Key = TypeVar("Key")

_LIVE_MATCHES_FOR_A_BOT = 32
"""Many bots need more matches at once than a few, or else their messages would be small."""


class MatchSpec(NamedTuple, Generic[Key]):
    """A match to play."""

    key: Key
    """The caller's name for it."""
    deal: bytes
    sessions: Sequence[BotSession | None]
    """For each seat, a session that has never seen the deal, or None for random play."""


class MatchLoop(Generic[Key]):
    def __init__(
        self, board: Board, specs: Iterable[MatchSpec[Key]], done: Callable[[Key, LiveMatch], None]
    ) -> None:
        """`done` is called with each match as it ends."""
        self.begun = 0
        self.live = 0
        self._board = board
        self._done = done
        self._specs = iter(specs)
        self._next = next(self._specs, None)
        self._sessions: dict[BotSession, None] = {}

    async def play(self) -> None:
        while await self.play_round():
            pass

    def begin_matches(self, may_begin: Callable[[], bool]) -> None:
        while self._next and self._has_room(self._next) and may_begin():
            self._begin(self._next)
            self._next = next(self._specs, None)

    async def play_round(self, may_begin: Callable[[], bool] = lambda: True) -> bool:
        """Begins the next matches that fit, and sends each bot at most one message.

        Returns whether there was anything to do.
        """
        self.begin_matches(may_begin)
        if not self.live:
            return False
        for session in self._sessions:
            if session.due:
                await session.take_turn()
        return True

    def _has_room(self, spec: MatchSpec[Key]) -> bool:
        sessions = filter(None, spec.sessions)
        most = max(MAX_DECISIONS, _LIVE_MATCHES_FOR_A_BOT * len(self._sessions))
        return self.live < most and all(session.has_room() for session in sessions)

    def _begin(self, spec: MatchSpec[Key]) -> None:
        self.begun += 1
        self.live += 1
        for session in spec.sessions:
            if session and session not in self._sessions:
                self._sessions[session] = None
                session.begin_batch()
        done = partial(self._finish, spec.key)
        LiveMatch(self._board, spec.deal, spec.sessions, done).advance()

    def _finish(self, key: Key, live_match: LiveMatch) -> None:
        self.live -= 1
        self._done(key, live_match)

"""Plays many matches at once among a set of bots. Only one bot thinks at a time."""

import asyncio
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from engine.game import Board
from engine.game_faults import GameError, GameFault
from engine.referee.live_match import LiveMatch, Outage
from engine.referee.session import MAX_DECISIONS, BotSession
from engine.referee.waiting import WaitingSession
from engine.scoresheet import Adjudication
from engine.start import Start

Key = TypeVar("Key")

_LIVE_MATCHES_FOR_A_BOT = 64
"""Many bots need more matches at once than a few, or else their messages would be small."""
_MAX_HANGS = 3
"""Each hang takes seconds, so the matches that began after the third that hung are dropped."""


class MatchSpec(NamedTuple, Generic[Key]):
    """A match to play."""

    key: Key
    """The caller's name for it."""
    deal: bytes
    sessions: Sequence[BotSession | None]
    """For each seat, a session that has never seen the deal, or None for random play."""
    start: Start | None = None


class MatchLoop(Generic[Key]):
    def __init__(
        self,
        board: Board,
        specs: Iterable[MatchSpec[Key]],
        done: Callable[[Key, LiveMatch], None],
        adjudication: Adjudication | None = None,
    ) -> None:
        """`done` is called with each match as it ends with a result."""
        self.game_faults: dict[Key, GameFault] = {}
        """The matches that have no result because their rules failed."""
        self.outages: dict[Key, Outage] = {}
        """The matches that have no result because a bot was unavailable."""
        self.begun = 0
        self.live = 0
        self._board = board
        self._done = done
        self._adjudication = adjudication
        self._specs = iter(specs)
        self._next = next(self._specs, None)
        self._sessions: dict[BotSession, None] = {}
        self._playing: dict[int, LiveMatch] = {}
        """The live matches, by their place in the order in which they began."""
        self._hangs: list[int] = []
        self._max_matches = sys.maxsize
        self._waiting: dict[WaitingSession, asyncio.Task[None] | None] = {}
        """The sessions of bots that wait, each with its turn if that is in progress."""
        self._cpu = asyncio.Lock()
        """If any bot waits, a session holds this while its bot thinks or its answers are played."""

    @property
    def is_filling(self) -> bool:
        """Whether a bot that waits still lacks some of its first matches, which cost no time."""
        has_ended = any(session.has_ended_a_match for session in self._waiting)
        return not has_ended and any(session.has_room() for session in self._waiting)

    @property
    def settled(self) -> int:
        """How many matches from the start were not dropped. In the end, all of them are over."""
        return min(self.begun, self._max_matches)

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
        if not (self.live or any(self._waiting.values())):
            return False
        if self._waiting:
            try:
                await self._play_shared_round()
            except BaseException:
                await self._cancel_turns()
                raise
            return True
        for session in self._sessions:
            if session.due:
                await session.take_turn()
        return True

    async def _play_shared_round(self) -> None:
        """Bots that wait take their turns in tasks, which may outlast the round."""
        thinkers = [other for other in self._sessions if other.due and other not in self._waiting]
        for session, turn in self._waiting.items():
            if turn is None and session.due and (not thinkers or session.should_send()):
                self._waiting[session] = asyncio.create_task(session.take_shared_turn(self._cpu))
        # The new turns get the lock first, so their bots have started before the round ends.
        await asyncio.sleep(0)
        for thinker in thinkers:
            async with self._cpu:
                if thinker.due:
                    await thinker.take_turn()
        async with self._cpu:
            turns = list(filter(None, self._waiting.values()))
        if turns and not thinkers:
            await asyncio.wait(turns, return_when=asyncio.FIRST_COMPLETED)
        for session, turn in self._waiting.items():
            if turn and turn.done():
                self._waiting[session] = None
                turn.result()

    async def _cancel_turns(self) -> None:
        turns = list(filter(None, self._waiting.values()))
        for turn in turns:
            turn.cancel()
        await asyncio.gather(*turns, return_exceptions=True)

    def _has_room(self, spec: MatchSpec[Key]) -> bool:
        sessions = filter(None, spec.sessions)
        most = max(MAX_DECISIONS, _LIVE_MATCHES_FOR_A_BOT * len(self._sessions))
        if self.begun >= self._max_matches or self.live >= self._board.game._max_live_matches():
            return False
        latency = 0.0
        if self._waiting:
            latency = max((s.latency for s in self._waiting if s in spec.sessions), default=0.0)
        return self.live < most and all(session.has_room(latency) for session in sessions)

    def _begin(self, spec: MatchSpec[Key]) -> None:
        place = self.begun
        self.begun += 1
        for session in spec.sessions:
            if session and session not in self._sessions:
                self._sessions[session] = None
                session.begin_batch()
                if isinstance(session, WaitingSession):
                    self._waiting[session] = None
        done = partial(self._finish, place, spec.key)
        board = self._board.starting(spec.start) if spec.start else self._board
        try:
            live_match = LiveMatch(board, spec.deal, spec.sessions, done, self._adjudication)
        except GameError as error:
            self._record_fault(place, spec.key, error.fault)
            return
        self.live += 1
        self._playing[place] = live_match
        live_match.advance()

    def _finish(self, place: int, key: Key, live_match: LiveMatch) -> None:
        self.live -= 1
        del self._playing[place]
        if live_match.game_fault:
            self._record_fault(place, key, live_match.game_fault)
        elif live_match.outage:
            self.outages[key] = live_match.outage
        elif not live_match.is_abandoned:
            self._done(key, live_match)

    def _record_fault(self, place: int, key: Key, fault: GameFault) -> None:
        self.game_faults[key] = fault
        if fault.is_hang:
            self._hangs.append(place)
            if len(self._hangs) >= _MAX_HANGS:
                self._max_matches = sorted(self._hangs)[_MAX_HANGS - 1] + 1
                for later in [other for other in self._playing if other >= self._max_matches]:
                    self._playing[later].abandon()

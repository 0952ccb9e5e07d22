"""One match under the referee: who sits where, whose turn it is, and who has forfeited."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from engine.chance import Chance
from engine.faults import Fault, forfeiting, stand_in_stream, with_forfeits
from engine.game import Board
from engine.match import Match, random_choices
from engine.messages import SeatMessages
from engine.state import Outcome

if TYPE_CHECKING:
    from engine.referee.session import BotSession


class SeatState(SeatMessages):
    """A seat of a live match, with its bot's session and its clock."""

    __slots__ = (
        "bank",
        "due",
        "live_match",
        "number",
        "retried",
        "session",
        "slowest",
        "thinking",
    )

    def __init__(self, live_match: LiveMatch, seat: int, session: BotSession) -> None:
        super().__init__(live_match.match, seat)
        self.live_match = live_match
        self.session = session
        session.seats_held += 1
        self.number = 0
        """The match's number on the bot's stream."""
        self.due = False
        """Whether the bot owes an answer for this seat."""
        self.retried = False
        """Whether it has used its one retry after a failure that another match may have caused."""
        self.bank = session.limits.time_bank
        self.thinking = 0.0
        """The total time in seconds. The decisions of one message share its time equally."""
        self.slowest = 0.0


class LiveMatch:
    outcome: Outcome
    """The outcome with forfeits ranked last. It is set when the match is over."""

    def __init__(
        self,
        board: Board,
        deal: bytes,
        sessions: Sequence[BotSession | None],
        done: Callable[[LiveMatch], None],
    ) -> None:
        """A seat with no session is played at random."""
        self.deal = deal
        self.match = Match(board, deal)
        self.seat_states = {
            seat: SeatState(self, seat, session) for seat, session in enumerate(sessions) if session
        }
        self.faults: list[Fault] = []
        self._done = done
        self._absent = set(range(board.seats)) - self.seat_states.keys()
        self._stand_in = Chance(deal)

    def advance(self) -> None:
        """Queues each waiting question with its bot, or ends the match if there is none."""
        waiting = self.match.waiting
        if self._absent:
            self._play_for_absent()
        for seat in waiting:
            seat_state = self.seat_states[seat]
            if not seat_state.due:
                seat_state.due = True
                seat_state.session.due.append(seat_state)
        if not waiting:
            self._end()

    def forfeit(self, fault: Fault) -> None:
        self.faults.append(fault)
        self.play_randomly_for(forfeiting(self.match.board, [fault.seat]))

    def play_randomly_for(self, seats: Iterable[int]) -> None:
        """Plays these seats at random for the rest of the match."""
        for seat in seats:
            self._absent.add(seat)
            seat_state = self.seat_states.get(seat)
            if seat_state and seat_state.due:
                seat_state.due = False
                if seat_state in seat_state.session.due:
                    seat_state.session.due.remove(seat_state)
        self.advance()

    def _play_for_absent(self) -> None:
        waiting = self.match.waiting
        while absent := self._absent & waiting.keys():
            seat = min(absent)
            choices = random_choices(waiting[seat], self._stand_in, stand_in_stream(seat))
            self.match.answer(seat, choices)

    def _end(self) -> None:
        outcome = self.match.state.outcome
        assert outcome is not None
        faults = {fault.seat: f"{fault.kind}: {fault.detail}" for fault in self.faults}
        self.outcome = with_forfeits(self.match.board, outcome, faults) if faults else outcome
        for seat_state in self.seat_states.values():
            seat_state.session.leave(seat_state, faults.get(seat_state.seat, ""))
            # Without this reference cycle, the match is freed as soon as its last user drops it.
            del seat_state.live_match
        self._done(self)

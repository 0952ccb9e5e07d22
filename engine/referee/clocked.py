"""Asks a bot its decisions under a clock such as 10+0.1: one at a time, each timed by itself."""

import time
from collections.abc import Sequence

from copsarena.v1.referee_pb2 import RefereeMessage
from engine.match import Answer
from engine.referee.clock import Clock, ClockControl
from engine.referee.game_clock import DecisionClock, GameClock, tell_clocks
from engine.referee.live_match import SeatState
from engine.referee.outgoing import Failures
from engine.referee.session import BotSession


class ClockedSession(BotSession):
    """With a `move_time` of 0, no message has room for a second decision."""

    limits: ClockControl
    _decision_clock: DecisionClock

    def _game_clock(self, seat_state: SeatState) -> GameClock:
        return seat_state.live_match.clocks(self.limits)[seat_state.seat]

    def _compose(
        self, seat_states: Sequence[SeatState], first_id: int
    ) -> tuple[RefereeMessage, Failures]:
        message, failures = super()._compose(seat_states, first_id)
        if failures:
            return message, failures
        (seat_state,), (decision,) = seat_states, message.decisions
        left_ms = [clock.left_ms for clock in seat_state.live_match.clocks(self.limits)]
        tell_clocks(decision, seat_state.match.board.game, seat_state.seat, left_ms, self.limits)
        return message, failures

    def _start_clock(self, seat_states: Sequence[SeatState], max_delay: float) -> Clock:
        connection, game_clock = self.connection, self._game_clock(seat_states[0])
        connection.begin_turn()
        self._decision_clock = DecisionClock(
            connection.network_margin, game_clock, connection.process, time.monotonic, max_delay
        )
        return self._decision_clock

    def _allowed(self, seat_states: Sequence[SeatState]) -> str:
        return f"the {self._game_clock(seat_states[0]).left:.3g} s left on its clock"

    def _play(self, seat_states: Sequence[SeatState], answers: Sequence[Answer]) -> None:
        for seat_state in seat_states:  # There is none if the game has failed.
            self._decision_clock.press()
            left = self._game_clock(seat_state).left_ms
            seat_state.live_match.sheet().clocks[seat_state.seat][seat_state.answered] = left
        super()._play(seat_states, answers)

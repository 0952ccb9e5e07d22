"""Examines and takes back a message that is unusually large, or that a game could not fill."""

from collections.abc import Sequence

from copsarena.v1.referee_pb2 import RefereeMessage
from engine import limits
from engine.limits import OverLimit
from engine.referee.live_match import SeatState
from engine.state import seen_indexes

MAX_SENT_BYTES = 4 << 20
"""What a gRPC client accepts by default."""

Failures = dict[SeatState, BaseException]


def over_limits(message: RefereeMessage, seat_states: Sequence[SeatState]) -> Failures:
    """The seats whose part of the message is over one of the limits of a game."""
    setups = {start.match: start.setup for start in message.started}
    failures: Failures = {}
    for seat_state, decision in zip(seat_states, message.decisions, strict=True):
        try:
            limits.check_setup(seat_state.seat, setups.get(decision.match, b""))
            limits.check_options(seat_state.seat, decision.options)
            limits.check_events(seat_state.match.state)
        except OverLimit as error:
            failures[seat_state] = error
    return failures


def unsend_events(message: RefereeMessage, seat_states: Sequence[SeatState]) -> None:
    """Makes the next decision of each seat hold the events that this message would have sent."""
    for seat_state, decision in zip(seat_states, message.decisions, strict=False):
        if count := len(decision.events):
            seat_state.events_sent = seen_indexes(seat_state.match.state, seat_state.seat)[-count]

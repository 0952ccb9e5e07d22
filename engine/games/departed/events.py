"""The game's Actions, and its Events as entries for the log. Each is encoded only once."""

from functools import cache
from typing import Any

from copsarena.v1.departed_pb2 import Departed
from engine.games.departed.pieces import Ending, Equipment, Identity, Injury, Move, Spot, Verb
from engine.games.wire_format import LogEntry

SECRET_VERBS = (Verb.PASS, Verb.KEEP)


def _event(seat: int, **what: Any) -> LogEntry:
    return log_entry(Departed.Event(seat=seat, **what))


def log_entry(event: Departed.Event) -> LogEntry:
    return event.SerializeToString(), (event.seat,) if _is_secret(event) else None


def _is_secret(event: Departed.Event) -> bool:
    """Whether only the event's own seat sees it."""
    return event.WhichOneof("what") in ("saw", "received") or int(event.moved.verb) in SECRET_VERBS


def action(move: Move) -> Departed.Action:
    fields: dict[str, Any] = move._asdict() | {"spots": [spot._asdict() for spot in move.spots]}
    return Departed.Action(**fields)


@cache
def began_turn(seat: int, number: int) -> LogEntry:
    return _event(seat, began_turn=number)


@cache
def moved(seat: int, move: Move) -> LogEntry:
    return _event(seat, moved=action(move))


@cache
def saw(seat: int, spot: Spot, identity: Identity) -> LogEntry:
    return _event(seat, saw={"spot": spot._asdict(), "identity": identity})


@cache
def revealed(spot: Spot, identity: Identity) -> LogEntry:
    return _event(spot.seat, revealed={"spot": spot._asdict(), "identity": identity})


@cache
def detected(seat: int, spot: Spot) -> LogEntry:
    return _event(seat, detected=spot._asdict())


@cache
def received(seat: int, card: Equipment) -> LogEntry:
    return _event(seat, received=card)


@cache
def discarded(seat: int) -> LogEntry:
    return _event(seat, discarded={})


@cache
def hit(seat: int, injury: Injury) -> LogEntry:
    return _event(seat, hit=injury)


@cache
def holds_wounded(seat: int, leader: Identity) -> LogEntry:
    return _event(seat, holds_wounded=leader)


@cache
def ended(seat: int, ending: Ending) -> LogEntry:
    return _event(seat, ended=ending._asdict())

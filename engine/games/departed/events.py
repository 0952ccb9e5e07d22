"""The game's Events and Actions as messages. The same few recur, so each is built once."""

from functools import cache, lru_cache
from typing import Any

from copsarena.v1.departed_pb2 import Departed
from engine.games.departed.pieces import Ending, Equipment, Identity, Injury, Move, Spot, Verb

SECRET_VERBS = (Verb.PASS, Verb.KEEP)


def _event(seat: int, **what: Any) -> Departed.Event:
    return Departed.Event(seat=seat, **what)


def is_secret(event: Departed.Event) -> bool:
    """Whether the event is for its own seat alone."""
    return event.WhichOneof("what") in ("saw", "received") or int(event.moved.verb) in SECRET_VERBS


def action(move: Move) -> Departed.Action:
    fields: dict[str, Any] = move._asdict() | {"spots": [spot._asdict() for spot in move.spots]}
    return Departed.Action(**fields)


@lru_cache(maxsize=4096)
def began_turn(seat: int, number: int) -> Departed.Event:
    return _event(seat, began_turn=number)


@cache
def moved(seat: int, move: Move) -> Departed.Event:
    return _event(seat, moved=action(move))


@cache
def saw(seat: int, spot: Spot, identity: Identity) -> Departed.Event:
    return _event(seat, saw={"spot": spot._asdict(), "identity": identity})


@cache
def revealed(spot: Spot, identity: Identity) -> Departed.Event:
    return _event(spot.seat, revealed={"spot": spot._asdict(), "identity": identity})


@cache
def detected(seat: int, spot: Spot) -> Departed.Event:
    return _event(seat, detected=spot._asdict())


@cache
def received(seat: int, card: Equipment) -> Departed.Event:
    return _event(seat, received=card)


@cache
def discarded(seat: int) -> Departed.Event:
    return _event(seat, discarded={})


@cache
def hit(seat: int, injury: Injury) -> Departed.Event:
    return _event(seat, hit=injury)


@cache
def holds_wounded(seat: int, leader: Identity) -> Departed.Event:
    return _event(seat, holds_wounded=leader)


@cache
def ended(seat: int, ending: Ending) -> Departed.Event:
    return _event(seat, ended=ending._asdict())

"""The events of `corner`. Each is built once and cached, so callers must not change it."""

from functools import cache

from copsarena.v1.corner_pb2 import Corner


@cache
def threw(seat: int, first: int, second: int, purpose: Corner.Purpose.ValueType) -> Corner.Event:
    return Corner.Event(threw=Corner.Throw(seat=seat, dice=(first, second), purpose=purpose))


@cache
def began(seat: int) -> Corner.Event:
    return Corner.Event(began=seat)


@cache
def moved(seat: int, position: int, distance: int) -> Corner.Event:
    return Corner.Event(moved=Corner.Move(seat=seat, position=position, distance=distance))


@cache
def drew(seat: int, card: Corner.Card.ValueType) -> Corner.Event:
    return Corner.Event(drew=Corner.Draw(seat=seat, card=card))


@cache
def spun(seat: int, sector: Corner.Sector.ValueType) -> Corner.Event:
    return Corner.Event(spun=Corner.Spin(seat=seat, sector=sector))


@cache
def coins(seat: int, by: int, now: int) -> Corner.Event:
    return Corner.Event(coins=Corner.Change(seat=seat, by=by, now=now))


@cache
def rank(seat: int, by: int, now: int) -> Corner.Event:
    return Corner.Event(rank=Corner.Change(seat=seat, by=by, now=now))


@cache
def took_duty(seat: int, duty: Corner.Space.ValueType) -> Corner.Event:
    return Corner.Event(took_duty=Corner.Duty(seat=seat, duty=duty))

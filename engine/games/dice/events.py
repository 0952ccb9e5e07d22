"""The events of `dice`. Each is built once and cached, so callers must not change it."""

from functools import cache

from copsarena.v1.dice_pb2 import Dice


@cache
def threw(seat: int, die: int, purpose: Dice.Purpose.ValueType) -> Dice.Event:
    return Dice.Event(threw=Dice.Throw(seat=seat, die=die, purpose=purpose))


@cache
def kept(seat: int) -> Dice.Event:
    return Dice.Event(kept=seat)


@cache
def wasted(seat: int) -> Dice.Event:
    return Dice.Event(wasted=seat)


@cache
def deducted(seat: int, points: int) -> Dice.Event:
    return Dice.Event(deducted=Dice.Deduction(seat=seat, points=points))


@cache
def missed(seat: int) -> Dice.Event:
    return Dice.Event(missed=seat)

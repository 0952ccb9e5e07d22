"""The sixteen chance cards, and what each does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from copsarena.v1.abcs_pb2 import Abcs
from engine.games.abcs.pieces import Cops, Gang

Card: TypeAlias = Abcs.Card.ValueType


@dataclass(frozen=True, kw_only=True)
class Effect:
    returns_loot: bool = False
    frees: bool = False
    jails: bool = False
    needs_prisoner: bool = False
    """Whether it jails a robber only if his gang already has someone in jail."""
    cop_misses: int = 0
    """How many turns one cop misses."""
    jails_cop: bool = False
    hires: int = 0


CARDS = {
    Abcs.CARD_ALARM: Effect(returns_loot=True),
    Abcs.CARD_LOOT_FOUND_IN_A_CAR: Effect(returns_loot=True),
    Abcs.CARD_LOOT_DROPPED: Effect(returns_loot=True),
    Abcs.CARD_RIGHTS_NOT_READ: Effect(frees=True),
    Abcs.CARD_ESCAPE_IN_TRANSIT: Effect(frees=True),
    Abcs.CARD_WITNESS_RECANTS: Effect(frees=True),
    Abcs.CARD_ATTORNEY_WINS: Effect(frees=True),
    Abcs.CARD_BAIL: Effect(frees=True),
    Abcs.CARD_GUARD_DOG: Effect(jails=True),
    Abcs.CARD_EYEWITNESS: Effect(jails=True),
    Abcs.CARD_A_PRISONER_TALKS: Effect(jails=True, needs_prisoner=True),
    Abcs.CARD_SALE_TO_AN_UNDERCOVER_COP: Effect(jails=True, returns_loot=True),
    Abcs.CARD_COP_SHOT: Effect(cop_misses=2),
    Abcs.CARD_COP_INJURED: Effect(cop_misses=1),
    Abcs.CARD_CORRUPT_COP: Effect(jails_cop=True),
    Abcs.CARD_CITY_HIRES: Effect(hires=2),
}


def play_card(card: Card, turn: int, cops: Cops, gangs: Sequence[Gang]) -> Abcs.Draw:
    """Applies each part of the card that is possible, and returns what happened."""
    effect, draw = CARDS[card], Abcs.Draw(card=card)
    for gang in gangs:
        if effect.frees and gang.jailed:
            gang.free_one()
            draw.freed.append(gang.seat)
        if effect.jails and gang.free and (gang.jailed or not effect.needs_prisoner):
            gang.jail(1)
            draw.jailed.append(gang.seat)
        if effect.returns_loot and gang.den:
            draw.recoveries.append(gang.give_back())
    if effect.cop_misses:
        cops.hurt_one(back_on=turn + effect.cop_misses + 1)
    if effect.jails_cop:
        cops.jail_one()
    cops.available += effect.hires
    return draw

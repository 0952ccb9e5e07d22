"""The pieces and moves of the game. Each enum has the same numbers as in departed.proto."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

HONEST_CARDS = {4: 5, 5: 7, 6: 8, 7: 10, 8: 11}
"""How many Honest cards there are for each seat count. There are as many Crooked cards."""
GUNS = {4: 2, 5: 3, 6: 3, 7: 4, 8: 4}
MAX_SEATS = max(GUNS)
HAND_SIZE = 3
MAX_TURNS = 1000


class Identity(IntEnum):
    HONEST = 1
    CROOKED = 2
    DETECTIVE = 3
    MASTERMIND = 4


LEADERS = (Identity.DETECTIVE, Identity.MASTERMIND)


class Side(IntEnum):
    POLICE = 1
    GANG = 2
    SOLO = 3

    @property
    def word(self) -> str:
        return self.name.lower()


class Equipment(IntEnum):
    BLACKMAIL = 1
    COFFEE = 2
    DEFIBRILLATOR = 3
    EVIDENCE_BAG = 4
    FLASHBANG = 5
    K9_UNIT = 6
    METAL_DETECTOR = 7
    PLANTED_EVIDENCE = 8
    POLYGRAPH = 9
    REPORT_AUDIT = 10
    RESTRAINING_ORDER = 11
    SMOKE_GRENADE = 12
    SURVEILLANCE_CAMERA = 13
    TASER = 14
    TRUTH_SERUM = 15
    WIRETAP = 16


class Phase(IntEnum):
    ACT = 1
    LOOK_WINDOW = 2
    SHOT_WINDOW = 3
    AIM = 4
    END_WINDOW = 5


class Verb(IntEnum):
    PASS = 1
    INVESTIGATE = 2
    EQUIP = 3
    ARM = 4
    SHOOT = 5
    AIM = 6
    REVEAL = 7
    KEEP = 8
    USE = 9


class Injury(IntEnum):
    WOUND = 1
    DEATH = 2


class Spot(NamedTuple):
    """Where an identity card lies."""

    seat: int
    position: int


class Move(NamedTuple):
    verb: Verb
    equipment: Equipment | None = None
    seat: int | None = None
    spots: tuple[Spot, ...] = ()

    @property
    def target(self) -> int:
        """The seat that the move is aimed at. Only some moves have one."""
        assert self.seat is not None
        return self.seat


shared_move = cache(Move)
"""Makes a Move, or returns the one made before. A dictionary finds the same object faster."""


class Duty(NamedTuple):
    """Something that a seat must do before the turn goes on."""

    seat: int
    verb: Verb


class Ending(NamedTuple):
    winner: Side | None
    seat: int | None = None
    """The seat that won alone."""


def followers(seats: int) -> list[Identity]:
    """The identity cards other than the leaders."""
    return [Identity.HONEST, Identity.CROOKED] * HONEST_CARDS[seats]


def equipment_for(seats: int) -> list[Equipment]:
    min_seats = {Equipment.DEFIBRILLATOR: 5, Equipment.REPORT_AUDIT: 6}
    return [card for card in Equipment if seats >= min_seats.get(card, 0)]


def side_of(identities: list[Identity], planted: bool = False) -> Side:
    """The side of a seat that holds these cards."""
    if Identity.DETECTIVE in identities:
        return Side.SOLO if Identity.MASTERMIND in identities else Side.POLICE
    if Identity.MASTERMIND in identities:
        return Side.GANG
    honest = identities.count(Identity.CROOKED if planted else Identity.HONEST)
    return Side.POLICE if 2 * honest > len(identities) else Side.GANG

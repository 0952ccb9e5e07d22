"""The pieces of Cop's Corner: the track, the spinner, the cards and the ranks."""

from typing import TypeAlias

from copsarena.v1.corner_pb2 import Corner

Space: TypeAlias = Corner.Space.ValueType

_POSITIONS = {
    Corner.SPACE_START: (0,),
    Corner.SPACE_GOLD_BADGE: (8, 16, 24),
    Corner.SPACE_DISPATCH: (1, 5, 10, 17, 23, 29),
    Corner.SPACE_CAR_STOP: (3, 9, 14, 21, 27, 31),
    Corner.SPACE_SPECIAL_ASSIGNMENT: (2, 7, 13, 18, 25, 30),
    Corner.SPACE_VEHICLE_PURSUIT: (6, 22),
    Corner.SPACE_TRAINING: (4,),
    Corner.SPACE_CRIME_SCENE: (12,),
    Corner.SPACE_JAIL: (20,),
    Corner.SPACE_COURT: (28,),
    Corner.SPACE_SWAT: (11,),
    Corner.SPACE_OFFICER_INJURY: (15,),
    Corner.SPACE_BOMB_SQUAD: (19,),
    Corner.SPACE_INTERNAL_AFFAIRS: (26,),
}
_SPACES = {position: space for space, positions in _POSITIONS.items() for position in positions}
TRACK = tuple(_SPACES[position] for position in range(len(_SPACES)))
START = TRACK.index(Corner.SPACE_START)

DUTIES = {
    Corner.SECTOR_TRAINING: Corner.SPACE_TRAINING,
    Corner.SECTOR_CRIME_SCENE: Corner.SPACE_CRIME_SCENE,
    Corner.SECTOR_JAIL: Corner.SPACE_JAIL,
    Corner.SECTOR_COURT: Corner.SPACE_COURT,
}
"""The space of each duty, by its sector of the spinner."""

SPINNER = (*[Corner.SECTOR_GUN, Corner.SECTOR_HANDCUFFS, Corner.SECTOR_GOLD_BADGE] * 2, *DUTIES)

DISPATCH_CARDS = (Corner.CARD_GUN, Corner.CARD_HANDCUFFS)
CAR_STOP_CARDS = (Corner.CARD_WARNING, Corner.CARD_TICKET, Corner.CARD_ARREST)
MATCHING_SECTOR = {
    Corner.CARD_GUN: Corner.SECTOR_GUN,
    Corner.CARD_HANDCUFFS: Corner.SECTOR_HANDCUFFS,
}

RANKS = (
    "Officer",
    "Corporal",
    "Detective",
    "Sergeant",
    "Lieutenant",
    "Captain",
    "Assistant Chief",
    "Chief of Police",
)
CHIEF = len(RANKS) - 1

"""The Setup, and the View built from what one seat may know.

Encoded messages merge when they are joined, so a view is parsed from cached, encoded parts. That is
several times quicker than setting its fields one by one.
"""

from functools import cache, lru_cache
from typing import Any

from copsarena.v1.departed_pb2 import Departed
from engine.game import Board
from engine.games.departed.hands import EVERYONE, Card
from engine.games.departed.pieces import (
    GUNS,
    HONEST_CARDS,
    MAX_SEATS,
    Duty,
    Ending,
    Equipment,
    Identity,
    Phase,
    Spot,
    equipment_for,
    side_of,
)
from engine.games.departed.table import DepartedTable

_CACHED = 1 << 14
_PLAYER_OF_LENGTH = [bytes([Departed.View.PLAYERS_FIELD_NUMBER << 3 | 2, n]) for n in range(128)]
"""What comes before an encoded Player in a View: its tag and its length."""


def setup(board: Board) -> Departed.Setup:
    equipment: list[Any] = equipment_for(board.seats)
    return Departed.Setup(
        seats=board.seats,
        honest_cards=HONEST_CARDS[board.seats],
        guns=GUNS[board.seats],
        equipment=equipment,
        max_turns=board.options["max_turns"],
    )


def view(table: DepartedTable, seat: int | None) -> Departed.View:
    eyes = EVERYONE if seat is None else 1 << seat
    hands = table.hands
    parts: list[bytes] = []
    for owner, player in enumerate(table.players):
        shuffled = hands.shuffled[owner]
        encoded = _hand(eyes, hands.spots[owner], hands.cards[owner], player.planted) + _status(
            shuffled.get(seat, ()) if shuffled and seat is not None else (),
            player.wounded,
            player.dead,
            player.armed,
            player.aim,
            player.equipment is not None,
            player.equipment if player.equipment_seen_by & eyes else None,
        )
        parts += _PLAYER_OF_LENGTH[len(encoded)], encoded
    parts.append(_turn(seat, table.active, table.phase, table.guns, table.anticlockwise))
    drawn = table.drawn if eyes >> table.active & 1 else None
    parts.append(
        _pending(
            table.reversing, table.next, table.investigated, drawn, table.ending, *table.duties
        )
    )
    if seat is None:
        parts.append(_encode(Departed.View, deck=table.deck))
    message = Departed.View.FromString(b"".join(parts))
    message.turn = table.turn
    return message


def _encode(kind: Any, **fields: object) -> bytes:
    data: bytes = kind(**fields).SerializeToString()
    return data


@cache
def _turn(seat: int | None, active: int, phase: Phase, guns: int, anticlockwise: bool) -> bytes:
    return _encode(
        Departed.View, seat=seat, active=active, phase=phase, guns=guns, anticlockwise=anticlockwise
    )


@lru_cache(maxsize=_CACHED)
def _pending(
    reversing: bool,
    next: int | None,
    investigated: Spot | None,
    drawn: Equipment | None,
    ending: Ending | None,
    *duties: Duty,
) -> bytes:
    return _encode(
        Departed.View,
        reversing=reversing,
        next=next,
        investigated=investigated and investigated._asdict(),
        drawn=drawn,
        ending=ending and ending._asdict(),
        duties=[duty._asdict() for duty in duties],
    )


@lru_cache(maxsize=_CACHED)
def _hand(eyes: int, spots: tuple[Spot, ...], cards: tuple[Card, ...], planted: bool) -> bytes:
    """Of a Player's cards, only those that `eyes` have seen show."""
    encoded = b""
    known = []
    for place, (identity, seen_by, face_up) in enumerate(cards):
        shown = identity if seen_by & eyes else None
        known.append(shown)
        encoded += _card(spots[place].position, shown, seen_by, face_up)
    return encoded + _side(planted, *known)


@cache
def _side(planted: bool, *identities: Identity | None) -> bytes:
    known = [identity for identity in identities if identity]
    side = side_of(known, planted) if len(known) == len(identities) else None
    return _encode(Departed.Player, side=side, planted=planted)


@cache
def _card(position: int, identity: Identity | None, seen_by: int, face_up: bool) -> bytes:
    onlookers = [] if face_up else [seat for seat in range(MAX_SEATS) if seen_by >> seat & 1]
    card = {"position": position, "identity": identity, "face_up": face_up, "seen_by": onlookers}
    return _encode(Departed.Player, cards=[card])


@lru_cache(maxsize=_CACHED)
def _status(
    shuffled: tuple[Identity, ...],
    wounded: Identity | None,
    dead: bool,
    armed: bool,
    aim: int | None,
    equipped: bool,
    equipment: Equipment | None,
) -> bytes:
    return _encode(
        Departed.Player,
        shuffled=shuffled,
        wounded=wounded,
        dead=dead,
        armed=armed,
        aim=aim,
        equipped=equipped,
        equipment=equipment,
    )

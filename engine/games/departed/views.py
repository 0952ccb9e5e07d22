"""The Setup, and the encoded View, which is built from what one seat may know."""

from functools import cache, lru_cache
from typing import Any

from copsarena.v1.departed_pb2 import Departed
from engine.game import Board
from engine.games.departed.hands import EVERYONE, Hands
from engine.games.departed.pieces import (
    GUNS,
    HONEST_CARDS,
    MAX_SEATS,
    MAX_TURNS,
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
from engine.games.wire_format import encode, encode_values, headers

_PLAYER_HEADER = headers(Departed.View, "players")
_TURN = encode_values(Departed.View, "turn", range(MAX_TURNS + 1))
_SEAT = encode_values(Departed.View, "seat", (None, *range(MAX_SEATS)))


@cache
def setup(board: Board) -> Departed.Setup:
    equipment: list[Any] = equipment_for(board.seats)
    return Departed.Setup(
        seats=board.seats,
        honest_cards=HONEST_CARDS[board.seats],
        guns=GUNS[board.seats],
        equipment=equipment,
        max_turns=board.options["max_turns"],
    )


def view(table: DepartedTable, seat: int | None) -> bytes:
    """The encoded View of one seat, or for None the view in which everything is known."""
    viewers = EVERYONE if seat is None else 1 << seat
    hands = table.hands
    parts: list[bytes] = []
    for owner, player in enumerate(table.players):
        # Planted Evidence changes the side that a hand shows, so it is part of the key.
        known, key = hands.encoded[owner], -viewers if player.planted else viewers
        hand = known.get(key)
        if hand is None:
            hand = known[key] = _hand(hands, owner, seat, player.planted)
        status = _status(
            player.wounded,
            player.dead,
            player.armed,
            player.aim,
            player.planted,
            player.equipment is not None,
            player.equipment if player.equipment_seen_by & viewers else None,
        )
        parts += _PLAYER_HEADER[len(hand) + len(status)], hand, status
    drawn = table.drawn if viewers >> table.active & 1 else None
    parts += (
        _SEAT[seat],
        _TURN[table.turn],
        _progress(table.active, table.phase, *table.duties),
        _middle(table.guns, table.anticlockwise, table.reversing, table.next),
    )
    if table.investigated or drawn or table.ending or seat is None:
        deck = table.deck if seat is None else ()
        parts.append(_rest(table.investigated, drawn, tuple(deck), table.ending))
    return b"".join(parts)


def _hand(hands: Hands, owner: int, seat: int | None, planted: bool) -> bytes:
    """The first fields of a Player. A card's identity shows only if `seat` has seen it."""
    spots, shuffled = hands.spots[owner], hands.shuffled[owner]
    encoded = b""
    known = []
    for place, (identity, seen_by, face_up) in enumerate(hands.cards[owner]):
        if seat is None or seen_by >> seat & 1:
            known.append(identity)
            encoded += _card(spots[place].position, identity, seen_by, face_up)
        else:
            encoded += _card(spots[place].position, None, seen_by, face_up)
    if seat is not None and seat in shuffled:
        encoded += _shuffled(shuffled[seat])
    if len(known) == len(spots):
        encoded += _side(planted, *known)
    return encoded


@cache
def _card(position: int, identity: Identity | None, seen_by: int, face_up: bool) -> bytes:
    observers = [] if face_up else [seat for seat in range(MAX_SEATS) if seen_by >> seat & 1]
    card = {"position": position, "identity": identity, "face_up": face_up, "seen_by": observers}
    return encode(Departed.Player, cards=[card])


@cache
def _shuffled(identities: tuple[Identity, ...]) -> bytes:
    return encode(Departed.Player, shuffled=identities)


@cache
def _side(planted: bool, *identities: Identity) -> bytes:
    return encode(Departed.Player, side=side_of(list(identities), planted))


@cache
def _status(
    wounded: Identity | None,
    dead: bool,
    armed: bool,
    aim: int | None,
    planted: bool,
    equipped: bool,
    equipment: Equipment | None,
) -> bytes:
    return encode(
        Departed.Player,
        wounded=wounded,
        dead=dead,
        armed=armed,
        aim=aim,
        planted=planted,
        equipped=equipped,
        equipment=equipment,
    )


@lru_cache(maxsize=1 << 12)
def _progress(active: int, phase: Phase, *duties: Duty) -> bytes:
    return encode(
        Departed.View, active=active, phase=phase, duties=[duty._asdict() for duty in duties]
    )


@cache
def _middle(guns: int, anticlockwise: bool, reversing: bool, next: int | None) -> bytes:
    return encode(
        Departed.View, guns=guns, anticlockwise=anticlockwise, reversing=reversing, next=next
    )


@lru_cache(maxsize=1 << 10)
def _rest(
    investigated: Spot | None,
    drawn: Equipment | None,
    deck: tuple[Equipment, ...],
    ending: Ending | None,
) -> bytes:
    return encode(
        Departed.View,
        investigated=investigated and investigated._asdict(),
        drawn=drawn,
        deck=deck,
        ending=ending and ending._asdict(),
    )

"""The identity cards on the table, and what each seat has learnt of them."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from engine.games.departed.pieces import HAND_SIZE, MAX_SEATS, Identity, Spot

EVERYONE = (1 << MAX_SEATS) - 1
_SPOTS = [tuple(Spot(seat, position) for position in range(HAND_SIZE)) for seat in range(MAX_SEATS)]


class Card(NamedTuple):
    identity: Identity
    seen_by: int
    """A bit for each seat that knows which card this is."""
    face_up: bool = False


_card = cache(Card)
"""Makes a Card. There are few different cards, and looking one up is faster than making it."""


class Hands:
    """Each list has an entry for each seat. Entries are replaced and never changed, so views can
    be cached by them and clones can share them."""

    __slots__ = ("cards", "encoded", "face_down", "shuffled", "spots")

    def __init__(self, dealt: Sequence[Sequence[Identity]]) -> None:
        self.spots = _SPOTS[: len(dealt)]
        """Where the seat has cards."""
        self.face_down = self.spots.copy()
        self.cards = [
            tuple([_card(identity, 1 << seat) for identity in hand])
            for seat, hand in enumerate(dealt)
        ]
        """In the order of `spots`."""
        self.shuffled: list[Mapping[int, tuple[Identity, ...]]] = [{}] * len(dealt)
        """For each onlooker, the cards that it knows the seat to hold, but no longer where."""
        self.encoded: list[dict[Hashable, bytes]] = [{} for _ in dealt]
        """A cache for views. The seat gets a new, empty one whenever its other entries change."""

    def __getitem__(self, spot: Spot) -> Card:
        return self.cards[spot.seat][self.spots[spot.seat].index(spot)]

    def identities(self, seat: int) -> list[Identity]:
        return [card.identity for card in self.cards[seat]]

    def show(self, spot: Spot, onlooker: int) -> Identity:
        """Lets the onlooker see a card, and returns what it sees."""
        identity, seen_by, _ = self[spot]
        if not seen_by >> onlooker & 1:
            self._place(spot, _card(identity, seen_by | 1 << onlooker))
            if onlooker in self.shuffled[spot.seat]:
                self._cross_off(spot.seat, onlooker, identity)
        return identity

    def turn_up(self, spot: Spot) -> None:
        seat = spot.seat
        for onlooker in self.shuffled[seat]:
            self.show(spot, onlooker)
        self._place(spot, _card(self[spot].identity, EVERYONE, True))
        self.face_down[seat] = tuple([other for other in self.face_down[seat] if other != spot])

    def swap(self, one: Spot, other: Spot) -> None:
        """The cards keep their facing, and each new owner sees its card."""
        self.show(one, other.seat)
        self.show(other, one.seat)
        for spot, leaving, arriving in (
            (one, self[one], self[other]),
            (other, self[other], self[one]),
        ):
            seat = spot.seat
            for onlooker in self.shuffled[seat]:
                if not leaving.seen_by >> onlooker & 1:
                    self._cross_off(seat, onlooker, *Identity)  # It may have been any of them.
            self._place(spot, arriving)
            self.face_down[seat] = tuple([at for at in self.spots[seat] if not self[at].face_up])

    def rearrange(self, seat: int, order: Sequence[Identity]) -> None:
        """Lays the seat's cards face down in an order that only it knows."""
        remembered = {}
        for onlooker in range(len(self.cards)):
            seen = [card.identity for card in self.cards[seat] if card.seen_by >> onlooker & 1]
            seen += self.shuffled[seat].get(onlooker, ())
            if seen and onlooker != seat:
                remembered[onlooker] = tuple(sorted(seen))
        self.shuffled[seat] = remembered
        self.cards[seat] = tuple([_card(identity, 1 << seat) for identity in order])
        self.face_down[seat] = self.spots[seat]
        self.encoded[seat] = {}

    def keep_only(self, spot: Spot) -> None:
        """The other cards of a seat whose cards are all face up leave the game."""
        self.cards[spot.seat] = (self[spot],)
        self.spots[spot.seat] = (spot,)
        self.encoded[spot.seat] = {}

    def clone(self) -> Hands:
        twin = copy.copy(self)
        for name in self.__slots__:
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def _place(self, spot: Spot, card: Card) -> None:
        seat = spot.seat
        cards = list(self.cards[seat])
        cards[self.spots[seat].index(spot)] = card
        self.cards[seat] = tuple(cards)
        self.encoded[seat] = {}

    def _cross_off(self, seat: int, onlooker: int, *identities: Identity) -> None:
        left = list(self.shuffled[seat][onlooker])
        for identity in identities:
            if identity in left:
                left.remove(identity)
        self.shuffled[seat] = {**self.shuffled[seat], onlooker: tuple(left)}
        self.encoded[seat] = {}

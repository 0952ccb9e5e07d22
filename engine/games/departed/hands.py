"""The identity cards on the table, and what each seat has learned about them."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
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
    """Each list has an entry for each seat.

    A change replaces an entry with a new object, so clones can share the entries.
    """

    __slots__ = ("cards", "encoded", "face_down", "shuffled", "spots")

    def __init__(self, dealt: Sequence[Sequence[Identity]]) -> None:
        self.spots = _SPOTS[: len(dealt)]
        """The spots at which the seat has cards."""
        self.face_down = self.spots.copy()
        self.cards = [
            tuple([_card(identity, 1 << seat) for identity in hand])
            for seat, hand in enumerate(dealt)
        ]
        """The seat's cards, in the order of `spots`: three, or one after a Defibrillator."""
        self.shuffled: list[Mapping[int, tuple[Identity, ...]]] = [{}] * len(dealt)
        """For each observer, the cards that it saw in this hand before the hand was shuffled."""
        self.encoded: list[dict[int, bytes]] = [{} for _ in dealt]
        """A cache for views. The seat gets a new, empty one whenever its other entries change."""

    def __getitem__(self, spot: Spot) -> Card:
        seat, position = spot
        cards = self.cards[seat]
        return cards[position if len(cards) == HAND_SIZE else 0]

    def identities(self, seat: int) -> list[Identity]:
        return [card.identity for card in self.cards[seat]]

    def show(self, spot: Spot, observer: int) -> Identity:
        """Lets the observer see a card, and returns what it sees."""
        identity, seen_by, _ = self[spot]
        if not seen_by >> observer & 1:
            self._place(spot, _card(identity, seen_by | 1 << observer))
            if observer in self.shuffled[spot.seat]:
                self._forget_shuffled(spot.seat, observer, identity)
        return identity

    def turn_up(self, spot: Spot) -> None:
        seat = spot.seat
        for observer in self.shuffled[seat]:
            self.show(spot, observer)
        self._place(spot, _card(self[spot].identity, EVERYONE, True))
        self.face_down[seat] = tuple([other for other in self.face_down[seat] if other != spot])

    def swap(self, one: Spot, other: Spot) -> None:
        """Each card stays face up or face down, and its new owner sees it."""
        self.show(one, other.seat)
        self.show(other, one.seat)
        for spot, leaving, arriving in (
            (one, self[one], self[other]),
            (other, self[other], self[one]),
        ):
            seat = spot.seat
            for observer in self.shuffled[seat]:
                if not leaving.seen_by >> observer & 1:
                    # The card that leaves may be any of those that the observer remembers.
                    self._forget_shuffled(seat, observer, *Identity)
            self._place(spot, arriving)
            self.face_down[seat] = tuple([at for at in self.spots[seat] if not self[at].face_up])

    def rearrange(self, seat: int, order: Sequence[Identity]) -> None:
        """Lays the seat's cards face down in an order that only it knows."""
        remembered = {}
        for observer in range(len(self.cards)):
            seen = [card.identity for card in self.cards[seat] if card.seen_by >> observer & 1]
            seen += self.shuffled[seat].get(observer, ())
            if seen and observer != seat:
                remembered[observer] = tuple(sorted(seen))
        self.shuffled[seat] = remembered
        self.cards[seat] = tuple([_card(identity, 1 << seat) for identity in order])
        self.face_down[seat] = self.spots[seat]
        self.encoded[seat] = {}

    def keep_only(self, spot: Spot) -> None:
        """Removes the seat's other cards from the game. All of its cards must be face up."""
        self.cards[spot.seat] = (self[spot],)
        self.spots[spot.seat] = (spot,)
        self.encoded[spot.seat] = {}

    def clone(self) -> Hands:
        duplicate = copy.copy(self)
        for name in self.__slots__:
            setattr(duplicate, name, getattr(self, name).copy())
        return duplicate

    def _place(self, spot: Spot, card: Card) -> None:
        seat, position = spot
        cards = list(self.cards[seat])
        cards[position if len(cards) == HAND_SIZE else 0] = card
        self.cards[seat] = tuple(cards)
        self.encoded[seat] = {}

    def _forget_shuffled(self, seat: int, observer: int, *identities: Identity) -> None:
        left = list(self.shuffled[seat][observer])
        for identity in identities:
            if identity in left:
                left.remove(identity)
        self.shuffled[seat] = {**self.shuffled[seat], observer: tuple(left)}
        self.encoded[seat] = {}

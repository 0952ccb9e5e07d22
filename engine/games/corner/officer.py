"""One seat's position, rank, coins and cards, and their points in the Top Cop variant."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from copsarena.v1.corner_pb2 import Corner
from engine.games.corner.pieces import START, Space

POINTS_FOR_PLACE = {1: 5, 2: 3, 3: 2, 4: 1}


@dataclass(slots=True)
class Officer:
    seat: int
    position: int = START
    rank: int = 0
    coins: int = 0
    duties: tuple[Space, ...] = ()
    dispatch_cards: int = 0
    car_stop_cards: int = 0

    @classmethod
    def from_view(cls, seat: int, shown: Corner.Officer) -> Self:
        cards = tuple(shown.duties), shown.dispatch_cards, shown.car_stop_cards
        return cls(seat, shown.position, shown.rank, shown.coins, *cards)

    def add_to(self, view: Corner.View) -> None:
        view.officers.add(
            position=self.position,
            rank=self.rank,
            coins=self.coins,
            duties=self.duties,
            dispatch_cards=self.dispatch_cards,
            car_stop_cards=self.car_stop_cards,
        )


def places(amounts: Sequence[int]) -> list[int]:
    """The place of each amount, 1 for the most. Ties share a place: 4, 4, 2 gives 1, 1, 3."""
    order = sorted(amounts, reverse=True)
    return [1 + order.index(amount) for amount in amounts]


def top_cop_points(officers: Sequence[Officer]) -> list[int]:
    holdings = [(o.coins, o.dispatch_cards, o.car_stop_cards, len(o.duties)) for o in officers]
    points = [0] * len(officers)
    for category in zip(*holdings, strict=True):
        for seat, place in enumerate(places(category)):
            if category[seat]:
                points[seat] += POINTS_FOR_PLACE.get(place, 0)
    return points

"""The action ids and observations of Cop's Corner."""

from copsarena.v1.corner_pb2 import Corner
from engine.encoding import Encoding, Parts, Shapes
from engine.games.corner.officer import POINTS_FOR_PLACE
from engine.games.corner.pieces import DUTIES, RANKS, TRACK
from engine.games.corner.rules import PROMOTION_PRICE, TOO_MANY_DOUBLES, TURN_LIMIT
from engine.state import Seen

FACES = 6
DISTANCES = range(1, 2 * FACES + 1)
MOST_POINTS = 4 * POINTS_FOR_PLACE[1]
_DUTY_NUMBER = {duty: number for number, duty in enumerate(DUTIES.values())}


class CornerEncoding(Encoding):
    """A part with a row for each seat starts at the observer, except for `seat` itself."""

    def actions(self) -> list[Corner.Action]:
        moves = [Corner.Action(distance=distance) for distance in DISTANCES]
        return [Corner.Action(promote=False), Corner.Action(promote=True), *moves]

    def shapes(self) -> Shapes:
        seats = self.board.seats
        return {
            "seat": seats,
            "active": seats,
            "phase": Corner.PHASE_OVER,
            "position": (seats, len(TRACK)),
            "rank": (seats, len(RANKS)),
            "duties": (seats, len(DUTIES)),
            "holdings": (seats, 3),
            "points": seats,
            "ahead": (len(DISTANCES), max(TRACK)),
            "dice": (2, FACES),
            "doubles": 1,
            "pursuit": 1,
            "turns": 1,
        }

    def observe(self, seen: Seen, parts: Parts) -> None:
        view: Corner.View = seen.view
        parts["seat"][seen.seat] = 1
        parts["active"][view.seat - seen.seat] = 1
        parts["phase"][view.phase - 1] = 1
        for row, officer in enumerate(view.officers, -seen.seat):
            parts["position"][row, officer.position] = 1
            parts["rank"][row, officer.rank] = 1
            for duty in officer.duties:
                parts["duties"][row, _DUTY_NUMBER[duty]] = 1
            # These counts have no limit, so they are scaled to stay below 1.
            counts = officer.coins, officer.dispatch_cards, officer.car_stop_cards
            parts["holdings"][row] = [count / (count + PROMOTION_PRICE) for count in counts]
            parts["points"][row] = officer.points / MOST_POINTS
        here = view.officers[seen.seat].position
        for distance in DISTANCES:
            parts["ahead"][distance - 1, TRACK[(here + distance) % len(TRACK)] - 1] = 1
        for die, face in enumerate(view.last_throw.dice):
            parts["dice"][die, face - 1] = 1
        parts["doubles"][0] = view.doubles / TOO_MANY_DOUBLES
        parts["pursuit"][0] = view.pursuit
        parts["turns"][0] = view.turns / TURN_LIMIT

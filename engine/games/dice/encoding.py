"""The action ids and observations of Cops and Robbers Dice."""

from copsarena.v1.dice_pb2 import Dice
from engine.encoding import Encoding, Parts, Shapes
from engine.games.dice.rules import SEATS, STARTING_POINTS, WORTH
from engine.state import Seen


class DiceEncoding(Encoding):
    """A part with an entry for each seat starts at the observer, except for `seat` itself."""

    def actions(self) -> list[Dice.Action]:
        return [Dice.Action(reroll=False), Dice.Action(reroll=True)]

    def shapes(self) -> Shapes:
        seats, faces = len(SEATS), len(WORTH)
        return {
            "seat": seats,
            "active": seats,
            "points": seats,
            "tokens": seats,
            "previous": faces,
            "die": faces,
            "repeats": 1,
        }

    def observe(self, seen: Seen, parts: Parts) -> None:
        view: Dice.View = seen.view
        parts["seat"][seen.seat] = 1
        parts["active"][view.seat - seen.seat] = 1
        for seat in SEATS:
            parts["points"][seat - seen.seat] = view.points[seat] / max(STARTING_POINTS)
            parts["tokens"][seat - seen.seat] = view.tokens[seat] / (seen.setup.rerolls or 1)
        if view.previous:
            parts["previous"][view.previous - 1] = 1
        if die := view.last_throw.die:
            parts["die"][die - 1] = 1
            parts["repeats"][0] = die == view.previous

"""The action ids and observations of Inspector Higgins."""

from itertools import product

from copsarena.v1.higgins_pb2 import Higgins
from engine.encoding import Encoding, Parts, Shapes
from engine.games.higgins.dice import FACES
from engine.games.higgins.town import GANG, HIDEOUT, PLACES
from engine.state import Seen

DOTS = len(PLACES)


class HigginsEncoding(Encoding):
    def actions(self) -> list[Higgins.Action]:
        return [Higgins.Action(start=a, end=b) for a, b in product(range(DOTS), repeat=2)]

    def shapes(self) -> Shapes:
        return {
            "seat": self.board.seats,
            "active": self.board.seats,
            "inspector": DOTS,
            "robbers": DOTS,
            "finder": DOTS,
            "unsearched": DOTS,
            "in_hideout": 1,
            "dice": (2, FACES),
            "round": 1,
        }

    def observe(self, seen: Seen, parts: Parts) -> None:
        view: Higgins.View = seen.view
        parts["seat"][seen.seat] = 1
        parts["active"][view.seat] = 1
        parts["inspector"][view.inspector] = 1
        robbers = view.robbers[:]
        parts["robbers"].put(robbers, 1)
        if view.HasField("finder"):
            parts["finder"][view.finder] = 1
        parts["unsearched"].put(view.unsearched[:], 1)
        parts["in_hideout"][0] = robbers.count(HIDEOUT) / GANG
        for die, face in enumerate(view.dice[:]):
            parts["dice"][die, face - 1] = 1
        parts["round"][0] = view.round / seen.setup.max_rounds

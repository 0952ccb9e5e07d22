"""The action ids and observations of A.B.C.'s of Cops and Robbers."""

from collections.abc import Sequence
from itertools import permutations

from copsarena.v1.abcs_pb2 import Abcs
from engine.encoding import Encoding, Parts, Shapes
from engine.games.abcs.cards import CARDS
from engine.games.abcs.pieces import COP_COUNT, DEN, GANG_SIZE, LOOT_SPACES, STATION
from engine.games.abcs.rules import ROW_LIMIT, TURNS
from engine.state import Seen

ROWS = (*LOOT_SPACES, DEN, STATION)
MOST_COPS = COP_COUNT + sum(effect.hires for effect in CARDS.values())
LONGEST_ABSENCE = max(effect.cop_misses for effect in CARDS.values())


class AbcsEncoding(Encoding):
    def actions(self) -> list[Abcs.Action]:
        return [
            *(Abcs.Action(place=row) for row in ROWS),
            Abcs.Action(no_sting=True),
            *(Abcs.Action(sting=Abcs.Sting(start=a, end=b)) for a, b in permutations(ROWS, 2)),
            *(Abcs.Action(target=gang) for gang in GANG_SIZE),
        ]

    def shapes(self) -> Shapes:
        seats, gangs, loot = self.board.seats, self.board.seats - 1, len(LOOT_SPACES)
        return {
            "seat": seats,
            "phase": Abcs.PHASE_OVER,
            "turn": TURNS,
            "loot": loot,
            "figures": (seats, 2),
            "cops_back_in": LONGEST_ABSENCE + 1,
            "dens": (gangs, loot),
            "den_sizes": gangs,
            "target": gangs,
            "plans": (seats, len(ROWS)),
            "pending": len(ROWS),
            "drawn": len(CARDS),
            "picked": len(ROWS),
            "picks_left": 1,
        }

    def observe(self, seen: Seen, parts: Parts) -> None:
        view: Abcs.View = seen.view
        parts["seat"][seen.seat] = 1
        parts["phase"][view.phase - 1] = 1
        parts["turn"][view.turn - 1] = 1
        for name in ("loot", "pending", "drawn"):
            parts[name].put([number - 1 for number in getattr(view, name)], 1)
        if view.target:
            parts["target"][view.target - 1] = 1
        parts["figures"][0] = view.cops.available / MOST_COPS, view.cops.jailed / MOST_COPS
        for turn in view.cops.back_on:
            parts["cops_back_in"][turn - view.turn - 1] += 1 / MOST_COPS
        _count(view.cops.plan.rows, parts["plans"][0])
        size = seen.setup.gang_size
        for number, gang in enumerate(view.gangs):
            parts["figures"][1 + number] = gang.free / size, gang.jailed / size
            parts["den_sizes"][number] = len(gang.den) / len(LOOT_SPACES)
            for age, piece in enumerate(reversed(gang.den), 1):  # The newest piece is lost first.
                parts["dens"][number, piece - 1] = 1 / age
            _count(gang.plan.rows, parts["plans"][1 + number])

    def observe_plan(self, picked: Sequence[Abcs.Action], left: int, parts: Parts) -> None:
        _count([action.place for action in picked], parts["picked"])
        parts["picks_left"][0] = left / max(GANG_SIZE.values())


def _count(rows: Sequence[int], shares: list[float]) -> None:
    """Writes how full each row is with the figures of one seat."""
    plan = list(rows)
    for row in set(plan):
        shares[row - 1] = plan.count(row) / ROW_LIMIT

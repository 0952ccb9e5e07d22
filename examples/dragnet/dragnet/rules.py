"""The rules of Dragnet, in which both sides give orders to all their units at once."""

from collections.abc import Sequence
from typing import Self

from dragnet.dragnet_pb2 import Dragnet
from engine import Board, Chance, IllegalAction, Outcome, Question, Seen, State

SIDES = ("cops", "robbers")
COPS, ROBBERS = 0, 1
WIDTH, HEIGHT = 36, 24
UNITS, BAGS = 50, 60
ARREST_POINTS = 3
MAX_POINTS_IN_A_TURN = max(ARREST_POINTS * UNITS, BAGS)
STEPS = ((0, 0), (0, -1), (1, 0), (0, 1), (-1, 0))  # In the order of Dragnet.Direction.

Orders = tuple[Dragnet.Direction.ValueType, ...]
"""A move: the direction of each of a side's units."""

ALL_TOGETHER = [(direction,) * UNITS for direction in Dragnet.Direction.values()]
"""The listed options, out of 5 ** 50 legal moves: all the units go the same way."""


def neighbour(cell: int, direction: int) -> int:
    (y, x), (east, south) = divmod(cell, WIDTH), STEPS[direction]
    inside = 0 <= x + east < WIDTH and 0 <= y + south < HEIGHT
    return cell + south * WIDTH + east if inside else cell


NEIGHBOURS = [[neighbour(cell, way) for way in range(len(STEPS))] for cell in range(WIDTH * HEIGHT)]


class DragnetState(State[Orders]):
    def __init__(self, board: Board, chance: Chance) -> None:
        super().__init__(board, chance)
        self.turn = 0
        self.points = [0, 0]
        self.cops = [self._random_cell("cops") for _ in range(UNITS)]
        self.robbers = [self._random_cell("robbers") for _ in range(UNITS)]
        self.bags = [self._random_cell("bags") for _ in range(BAGS)]
        self.arrests: list[int] = []

    def role(self, seat: int) -> str:
        return SIDES[seat]

    def setup(self, seat: int) -> Dragnet.Setup:
        turns = self.board.options["turns"]
        return Dragnet.Setup(width=WIDTH, height=HEIGHT, turns=turns, arrest_points=ARREST_POINTS)

    def view(self, seat: int | None) -> Dragnet.View:
        return Dragnet.View(
            turn=self.turn,
            cops=self.cops,
            robbers=self.robbers,
            bags=self.bags,
            points=self.points,
            arrests=self.arrests,
        )

    def ask(self) -> list[Question[Orders]]:
        return [Question(seat, ALL_TOGETHER, open=True) for seat in (COPS, ROBBERS)]

    def accept(self, seat: int, action: Dragnet.Action) -> Orders:
        directions = {}
        for order in action.orders:
            if order.unit >= UNITS:
                raise IllegalAction(f"there is no unit {order.unit}, only 0 to {UNITS - 1}")
            if order.unit in directions:
                raise IllegalAction(f"unit {order.unit} has two orders")
            if not 0 <= order.direction < len(STEPS):
                raise IllegalAction(
                    f"unit {order.unit} has the unknown direction {order.direction}"
                )
            directions[order.unit] = order.direction
        return tuple(directions.get(unit, Dragnet.DIRECTION_STAY) for unit in range(UNITS))

    @staticmethod
    def action(move: Orders) -> Dragnet.Action:
        orders = [Dragnet.Order(unit=unit, direction=way) for unit, way in enumerate(move) if way]
        return Dragnet.Action(orders=orders)

    def play(self, answers: Sequence[Sequence[Orders]]) -> None:
        (cops,), (robbers,) = answers
        self.turn += 1
        self.cops = _moved(self.cops, cops)
        self.robbers = _moved(self.robbers, robbers)
        guarded = set(self.cops)
        thefts = self._take(self.bags, set(self.robbers) - guarded, "bags")
        self.arrests = self._take(self.robbers, guarded, "robbers")
        self.points[COPS] += ARREST_POINTS * len(self.arrests)
        self.points[ROBBERS] += len(thefts)
        counts = {"arrests": len(self.arrests), "thefts": len(thefts)}
        self.tell(Dragnet.Event(turn=self.turn, cops=cops, robbers=robbers, **counts))
        if self.turn == self.board.options["turns"]:
            lead = self.points[COPS] - self.points[ROBBERS]
            self.outcome = Outcome(
                SIDES, (1 + (lead < 0), 1 + (lead > 0)), self.turn, (lead, -lead)
            )

    def _take(self, pieces: list[int], cells: set[int], stream: str) -> list[int]:
        """Moves the pieces that are on these cells to random ones. Returns where they were."""
        taken = []
        for piece, cell in enumerate(pieces):
            if cell in cells:
                taken.append(cell)
                pieces[piece] = self._random_cell(stream)
        return taken

    def _random_cell(self, stream: str) -> int:
        return self.chance.below(stream, WIDTH * HEIGHT)

    @classmethod
    def imagine(cls, seen: Seen, chance: Chance) -> Self:
        """The view holds the whole state. Only the future luck is new."""
        state, view = cls(seen.board, chance), seen.view
        state.turn, state.points, state.arrests = view.turn, view.points[:], view.arrests[:]
        state.cops, state.robbers, state.bags = view.cops[:], view.robbers[:], view.bags[:]
        return state


def _moved(units: list[int], orders: Orders) -> list[int]:
    return [NEIGHBOURS[cell][direction] for cell, direction in zip(units, orders, strict=True)]

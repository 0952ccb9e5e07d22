"""Dragnet: its facts, and its messages in words."""

from collections import Counter
from importlib.resources import files

from dragnet.dragnet_pb2 import Dragnet
from dragnet.rules import COPS, MAX_POINTS_IN_A_TURN, ROBBERS, SIDES, DragnetState
from engine import Game, Narrator, Option, Scoring


class DragnetNarrator(Narrator):
    def event(self, setup: Dragnet.Setup, event: Dragnet.Event) -> str:
        arrests, thefts = _count(event.arrests, "robber"), _count(event.thefts, "bag")
        return f"Turn {event.turn}: the cops arrest {arrests}, and the robbers steal {thefts}."

    def action(self, setup: Dragnet.Setup, action: Dragnet.Action) -> str:
        ways = Counter(order.direction for order in action.orders if order.direction)
        names = {way: Dragnet.Direction.Name(way).removeprefix("DIRECTION_") for way in ways}
        moves = [f"{_count(ways[way], 'unit')} {names[way].lower()}" for way in sorted(ways)]
        return ", ".join(moves) or "all stay"

    def view(self, setup: Dragnet.Setup, view: Dragnet.View) -> str:
        cells = [" ."] * (setup.width * setup.height)
        for cell in view.bags:
            cells[cell] = " $"
        for letter, units in (("r", view.robbers), ("C", view.cops)):
            for unit, cell in enumerate(units):
                cells[cell] = f"{letter}{unit}"
        rows = [cells[start : start + setup.width] for start in range(0, len(cells), setup.width)]
        points = f"cops {view.points[COPS]}, robbers {view.points[ROBBERS]}"
        lines = ["".join(cell.ljust(3) for cell in row).rstrip() for row in rows]
        return "\n".join([f"After turn {view.turn} of {setup.turns}: {points}", *lines])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


GAME = Game(
    id="dragnet",
    title="Dragnet",
    summary="Fifty cops chase fifty robbers on a grid. Each unit gets its own order.",
    rules_version=1,
    seats=range(2, 3),
    default_seats=2,
    roles=SIDES,
    sides=SIDES,
    state=DragnetState,
    types=Dragnet,
    options=(Option("turns", 200, "How long a match is.", range(1, 201)),),
    scoring=lambda board: Scoring(lowest=-MAX_POINTS_IN_A_TURN * board.options["turns"]),
    narrator=DragnetNarrator(),
    picture=files(__name__) / "picture.js",
)

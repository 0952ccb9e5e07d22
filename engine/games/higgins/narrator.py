"""Describes Inspector Higgins in words. A dot is named by its column and row, as in "d3"."""

from collections.abc import Sequence
from string import ascii_lowercase

from copsarena.v1.higgins_pb2 import Higgins
from engine import Narrator
from engine.games.higgins.rules import INSPECTOR_SEAT

_ENDINGS = {
    Higgins.RESULT_MOVED: ".",
    Higgins.RESULT_FOUND_NOTHING: ", and finds nothing there.",
    Higgins.RESULT_FOUND_TREASURE: ", and finds the treasure.",
    Higgins.RESULT_CAUGHT_ROBBER: ", and catches a robber.",
    Higgins.RESULT_CAUGHT_FINDER: ", and catches the finder.",
    Higgins.RESULT_ESCAPED: " with the treasure.",
}
_LEGEND = (
    "I    the inspector",
    "R    a robber",
    "$    the robber with the treasure",
    "1-9  a house not yet searched",
    "J    the jail",
    "H    the hideout",
)


class HigginsNarrator(Narrator):
    def event(self, setup: Higgins.Setup, event: Higgins.Event) -> str:
        throw = f"{_who(event.seat)} throws {_dice(event.dice)}"
        if event.result == Higgins.RESULT_PASSED:
            return f"{throw}, has no move, and passes."
        figure = "" if event.seat == INSPECTOR_SEAT else " a robber"
        move = self.action(setup, event.move)
        return f"{throw} and moves{figure} from {move}{_ENDINGS[event.result]}"

    def action(self, setup: Higgins.Setup, action: Higgins.Action) -> str:
        return f"{_place(setup, action.start)} to {_place(setup, action.end)}"

    def ending(self, setup: Higgins.Setup, view: Higgins.View) -> str:
        if view.last.result == Higgins.RESULT_ESCAPED:
            return "The treasure is in the hideout: the robbers win."
        if view.last.result == Higgins.RESULT_CAUGHT_FINDER:
            return "The inspector has caught the robber with the treasure, and wins."
        if not view.robbers:
            return "The inspector has caught every robber, and wins."
        if setup.no_draws:
            return "The inspector has held out until the last round, and wins."
        return "The rounds have run out: it is a draw."

    def view(self, setup: Higgins.Setup, view: Higgins.View) -> str:
        heading = f"Round {view.round} of {setup.max_rounds}."
        if setup.no_draws:
            heading += " After the last, the inspector wins."
        if view.dice:
            heading += f" {_who(view.seat)} has thrown {_dice(view.dice)}."
        hiding = list(view.robbers).count(setup.hideout)
        jailed = setup.gang_size - len(view.robbers)
        robbers = f"Robbers in the hideout: {hiding}. In jail: {jailed}."
        return "\n".join([heading, "", *_town(setup, view), "", robbers, _treasure(setup, view)])


def _who(seat: int) -> str:
    return "The inspector" if seat == INSPECTOR_SEAT else f"Seat {seat}"


def _dice(dice: Sequence[int]) -> str:
    return " and ".join(map(str, dice))


def _place(setup: Higgins.Setup, dot: int) -> str:
    if dot == setup.jail:
        return "the jail"
    if dot == setup.hideout:
        return "the hideout"
    name = f"{ascii_lowercase[setup.dots[dot].x]}{setup.dots[dot].y + 1}"
    return f"{name} (house {list(setup.houses).index(dot) + 1})" if dot in setup.houses else name


def _town(setup: Higgins.Setup, view: Higgins.View) -> list[str]:
    marks = {dot: str(n) for n, dot in enumerate(setup.houses, 1) if dot in view.unsearched}
    marks |= dict.fromkeys(view.robbers, "R")
    marks |= {setup.jail: "J", setup.hideout: "H", view.inspector: "I"}
    if view.HasField("finder"):
        marks[view.finder] = "$"
    cells = {(dot.x, dot.y): marks.get(index, ".") for index, dot in enumerate(setup.dots)}
    width, height = (max(axis) + 1 for axis in zip(*cells, strict=True))
    rows = [
        f"{y + 1:>2}  " + "  ".join(cells.get((x, y), " ") for x in range(width))
        for y in range(height)
    ]
    for y, line in enumerate(_LEGEND):
        rows[y] += f"     {line}"
    return ["    " + "  ".join(ascii_lowercase[:width]), *rows]


def _treasure(setup: Higgins.Setup, view: Higgins.View) -> str:
    if view.HasField("finder"):
        return f"The finder has the treasure, at {_place(setup, view.finder)}."
    if not view.HasField("treasure"):
        houses = [str(n) for n, dot in enumerate(setup.houses, 1) if dot in view.unsearched]
        return f"Houses that may hide the treasure: {', '.join(houses)}."
    if view.treasure in view.unsearched:
        return f"The treasure lies at {_place(setup, view.treasure)}."
    return "The inspector has the treasure."

"""Connect Four: its facts, and how it reads in words."""

from importlib.resources import files

from connect_four.connect_four_pb2 import ConnectFour
from connect_four.encoding import Discs
from connect_four.rules import COLOURS, Grid, cell, has_four
from engine import Game, Narrator


class Words(Narrator):
    """Columns count from 1 here, as the options of a person's menu do."""

    def event(self, setup: ConnectFour.Setup, event: ConnectFour.Event) -> str:
        return f"{COLOURS[event.seat].title()} drops a disc in column {event.column + 1}."

    def action(self, setup: ConnectFour.Setup, action: ConnectFour.Action) -> str:
        return f"column {action.column + 1}"

    def view(self, setup: ConnectFour.Setup, view: ConnectFour.View) -> str:
        def disc(bit: int) -> str:
            return "R" if view.red & bit else "Y" if view.yellow & bit else "."

        columns, rows = range(setup.columns), reversed(range(setup.rows))
        lines = [" ".join(disc(cell(column, row)) for column in columns) for row in rows]
        return "\n".join([*lines, " ".join(str(column + 1) for column in columns)])

    def ending(self, setup: ConnectFour.Setup, view: ConnectFour.View) -> str:
        for colour, discs in zip(COLOURS, (view.red, view.yellow), strict=True):
            if has_four(discs):
                return f"{colour.title()} wins with four in a line."
        return "It is a draw, because the grid is full."


GAME = Game(
    id="connect-four",
    title="Connect Four",
    summary="Drop discs into a grid, and be the first to have four in a line.",
    rules_version=1,
    seats=range(2, 3),
    default_seats=2,
    roles=COLOURS,
    sides=COLOURS,
    state=Grid,
    types=ConnectFour,
    narrator=Words(),
    picture=files(__name__) / "picture.js",
    encoding=Discs,
)

"""The action ids and observations of Connect Four, for `bots.learn`."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from connect_four.connect_four_pb2 import ConnectFour
from connect_four.rules import COLUMNS, ROWS, cell
from engine import Encoding, Seen


class Discs(Encoding):
    def actions(self) -> list[ConnectFour.Action]:
        return [ConnectFour.Action(column=column) for column in range(COLUMNS)]

    def shapes(self) -> dict[str, tuple[int, int]]:
        return {"mine": (ROWS, COLUMNS), "theirs": (ROWS, COLUMNS)}

    def observe(self, seen: Seen, parts: Mapping[str, Any]) -> None:
        discs = seen.view.red, seen.view.yellow
        for row, column in product(range(ROWS), range(COLUMNS)):
            parts["mine"][row, column] = bool(discs[seen.seat] & cell(column, row))
            parts["theirs"][row, column] = bool(discs[1 - seen.seat] & cell(column, row))

"""Connect Four in words."""

from collections.abc import Sequence
from typing import Any

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.openspiel.commentary.base import Commentary, winner_of


class ConnectFour(Commentary):
    script = "connect_four.js"

    def sentence(self, move: OpenSpiel.Move) -> str:
        """Columns count from 0, as in the names of OpenSpiel's actions."""
        return f"Seat {move.seat} drops a disc in column {move.id}."

    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        if (winner := winner_of(spiel_state)) is None:
            return "It is a draw, because the grid is full."
        return f"Seat {winner} wins with {self.parameters['x_in_row']} in a line."

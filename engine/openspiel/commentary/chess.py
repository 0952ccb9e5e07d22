"""Chess in words."""

from collections.abc import Sequence
from typing import Any

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.openspiel.commentary.base import CHANCE, COLOURS, Commentary, winner_of

_FIFTY_MOVES = 100
"""In a FEN, which counts the moves of both seats."""


class Chess(Commentary):
    script = "chess.js"

    def sentence(self, move: OpenSpiel.Move) -> str:
        if move.seat == CHANCE:
            return "The back ranks are shuffled."
        return f"{COLOURS[move.seat]}: {move.name}"

    def ending(self, spiel_state: Any, moves: Sequence[OpenSpiel.Move]) -> str:
        if (winner := winner_of(spiel_state)) is not None:
            return f"{COLOURS[winner]} wins by checkmate."
        if spiel_state.is_repetition_draw():
            return "It is a draw, because the same position has come up three times."
        if not spiel_state.board().has_legal_moves():
            return "It is a draw by stalemate: the side to move has no move, and is not in check."
        if int(str(spiel_state).split()[-2]) >= _FIFTY_MOVES:
            return "It is a draw, because fifty moves have passed with no capture or pawn move."
        return "It is a draw, because neither side has the pieces to checkmate."

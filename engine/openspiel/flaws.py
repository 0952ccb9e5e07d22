"""What is wrong in single games of OpenSpiel, and what the arena does about it.

The findings are for OpenSpiel 2.0.2.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import pyspiel

from copsarena.v1.openspiel_pb2 import OpenSpiel
from engine.game import Value


@dataclass(frozen=True)
class _Leak:
    """The parts of a game's observations that tell a seat about hidden moves or cards."""

    text: str = ""
    """A pattern for the part of the observation or information state that leaks."""
    blank: str = ""
    """What is sent in its place."""
    pieces: tuple[str, ...] = ()
    """OpenSpiel's names for the parts of the observation tensor that leak."""
    only_with: Mapping[str, Value] = field(default_factory=dict)


_LEAKS = {
    # The count for the fifty-move rule tells whether a hidden move was a pawn's, and the count of
    # repetitions whether it took an earlier move back.
    "dark_chess": _Leak(r" \d+(?= \d+$)", " 0", ("irreversible_move_counter", "repetitions")),
    "kriegspiel": _Leak(pieces=("public_irreversible_move_counter", "public_repetitions")),
    # The number of moves so far includes the opponent's tries at cells that were taken.
    "dark_hex": _Leak(
        r"(?m)^\d+$", "?", only_with={"gameversion": "cdh", "obstype": "reveal-nothing"}
    ),
    # The news that a move was illegal goes to the opponent of the seat that tried it.
    "rbc": _Leak(r" i$", " -", ("illegal_move",)),
    # Between two hands it shows every card, also after a fold.
    "repeated_leduc_poker": _Leak(r"(?s)Cards \([^\n]*\n(?=.*Fold)"),
}


class Censor:
    """Blanks what leaks in one board's views. Tensors keep their shape, so models still load."""

    def __init__(self, spiel_game: Any) -> None:
        leak = _LEAKS.get(spiel_game.get_type().short_name, _Leak())
        applies = leak.only_with.items() <= spiel_game.get_parameters().items()
        self._leak = leak if applies else _Leak()
        self._indexes = _indexes_of(self._leak.pieces, spiel_game) if self._leak.pieces else []

    def apply(self, view: OpenSpiel.View) -> None:
        if pattern := self._leak.text:
            view.observation = re.sub(pattern, self._leak.blank, view.observation)
            view.information_state = re.sub(pattern, self._leak.blank, view.information_state)
        if view.observation_tensor:
            for index in self._indexes:
                view.observation_tensor[index] = 0


def _indexes_of(pieces: Sequence[str], spiel_game: Any) -> list[int]:
    layout = pyspiel._Observation(spiel_game, spiel_game.make_observer({})).tensors_info()
    names = [piece.name for piece in layout for _ in range(prod(piece.shape))]
    return [index for index, name in enumerate(names) if name in pieces]


def why_broken(spiel_game: Any) -> str:
    """Why matches of this board can't be trusted, or the empty string."""
    # Quoridor is the one game on OpenSpiel's list of known issues. Its bug is in the pass of a pawn
    # that can't move, and it takes two other pawns to box one in.
    if spiel_game.get_type().short_name == "quoridor" and spiel_game.num_players() > 2:
        return (
            "OpenSpiel lists it as broken. A pawn that has to pass can crash the game or jump "
            "through walls. That can't happen with two seats, so use those"
        )
    return ""

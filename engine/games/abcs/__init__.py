"""A.B.C.'s of Cops and Robbers: the seats, roles and options of the game."""

from importlib.resources import files

from copsarena.v1.abcs_pb2 import Abcs
from engine import Game
from engine.games.abcs.encoding import AbcsEncoding
from engine.games.abcs.narrator import AbcsNarrator
from engine.games.abcs.rules import COPS, ROBBERS, SIDES, AbcsState

GAME = Game(
    id="abcs",
    title="A.B.C.'s of Cops and Robbers",
    summary="Cops and gangs plan in secret where to send their figures, for loot or for arrests.",
    rules_version=1,
    seats=range(2, 4),
    default_seats=2,
    roles=(COPS, ROBBERS),
    sides=tuple(dict.fromkeys(SIDES[2] + SIDES[3])),
    state=AbcsState,
    types=Abcs,
    narrator=AbcsNarrator(),
    picture=files(__name__) / "picture.js",
    encoding=AbcsEncoding,
    showcase={"abcs": 5400},
)

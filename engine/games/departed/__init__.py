"""The Departed (Good Cop Bad Cop): two hidden teams each hunt the other's leader."""

from importlib.resources import files

from copsarena.v1 import departed_pb2
from engine.game import Game, Option
from engine.games.departed.encoding import DepartedEncoding
from engine.games.departed.narrator import DepartedNarrator
from engine.games.departed.pieces import MAX_SEATS, MAX_TURNS, Side
from engine.games.departed.rules import DepartedState

GAME = Game(
    id="departed",
    title="The Departed (Good Cop Bad Cop)",
    summary="Two hidden teams each hunt the other's leader, with deduction and interrupts.",
    rules_version=1,
    seats=range(4, MAX_SEATS + 1),
    default_seats=5,
    roles=(Side.POLICE.word, Side.GANG.word),
    sides=tuple(side.word for side in Side),
    state=DepartedState,
    types=departed_pb2.Departed,
    options=(
        Option("max_turns", 300, "The turns after which it is a draw.", range(1, MAX_TURNS + 1)),
    ),
    narrator=DepartedNarrator(),
    picture=files(__name__) / "picture.js",
    encoding=DepartedEncoding,
    showcase={"departed": 2000},
)

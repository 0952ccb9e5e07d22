"""Inspector Higgins: the seats, roles and options of the game."""

from importlib.resources import files

from copsarena.v1.higgins_pb2 import Higgins
from engine import Game, Option
from engine.games.higgins.encoding import HigginsEncoding
from engine.games.higgins.messages import MAX_ROUNDS
from engine.games.higgins.narrator import HigginsNarrator
from engine.games.higgins.rules import INSPECTOR, INSPECTOR_SEAT, ROBBERS, HigginsState

GAME = Game(
    id="higgins",
    title="Inspector Higgins",
    summary="Five robbers search a town for a treasure while the inspector hunts them.",
    rules_version=1,
    seats=range(2, 7),
    default_seats=2,
    roles=(INSPECTOR, ROBBERS),
    sides=(INSPECTOR, ROBBERS),
    state=HigginsState,
    types=Higgins,
    options=(
        Option("max_rounds", 100, "Rounds until the match ends.", range(1, MAX_ROUNDS + 1)),
        Option("no_draws", True, "The inspector wins when the last round is over.", former=False),
    ),
    slots=lambda seats: [[INSPECTOR_SEAT], range(1, seats)],
    narrator=HigginsNarrator(),
    picture=files(__name__) / "picture.js",
    encoding=HigginsEncoding,
    showcase={"higgins": 2400},
)

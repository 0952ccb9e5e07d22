"""Cop's Corner: a race round a track, from Officer to Chief of Police."""

from importlib.resources import files

from copsarena.v1.corner_pb2 import Corner
from engine.game import Game, Option
from engine.games.corner.encoding import CornerEncoding
from engine.games.corner.narrator import CornerNarrator
from engine.games.corner.rules import SIDES, CornerState

GAME = Game(
    id="corner",
    title="Cop's Corner",
    summary="Officers race round a track for promotion to Chief. As printed, almost all luck.",
    rules_version=1,
    seats=range(2, len(SIDES) + 1),
    default_seats=4,
    roles=("officer",),
    sides=SIDES,
    state=CornerState,
    types=Corner,
    options=(
        Option("top_cop", False, "Rank the seats by points for their coins and cards."),
        Option("pick_dice", False, "Move by either die or by their sum.", house=True),
    ),
    narrator=CornerNarrator(),
    picture=files(__name__) / "picture.js",
    encoding=CornerEncoding,
    showcase={"corner": 2400, "corner:pick_dice=true": 780},
)

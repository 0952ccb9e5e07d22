"""Cops and Robbers Dice: two teams race down to zero."""

from importlib.resources import files

from copsarena.v1.dice_pb2 import Dice
from engine.game import Game, Option
from engine.games.dice.encoding import DiceEncoding
from engine.games.dice.narrator import DiceNarrator
from engine.games.dice.rules import CATCH_RULES, COPS, ROBBERS, DiceState

GAME = Game(
    id="dice",
    title="Cops and Robbers Dice",
    summary="Two robbers count down to zero before two cops can catch up. As printed, all luck.",
    rules_version=1,
    seats=range(4, 5),
    default_seats=4,
    roles=("robber", "cop"),
    sides=("robbers", "cops"),
    slots=lambda seats: (ROBBERS, COPS),
    state=DiceState,
    types=Dice,
    options=(
        Option(
            "catch",
            "total",
            "Whether the cops win by a lower total, or by any one cop below any one robber.",
            tuple(CATCH_RULES),
        ),
        Option(
            "rerolls",
            0,
            "Tokens for each seat, each good for throwing again once.",
            range(101),
            house=True,
        ),
    ),
    narrator=DiceNarrator(),
    picture=files(__name__) / "picture.js",
    encoding=DiceEncoding,
    showcase={"dice": 24, "dice:rerolls=5": 2400},
)

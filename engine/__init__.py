"""The rules of the games, and the referee that plays them.

The public interface, for those who add a game, is the names below and `engine.conformance.check`.
Every other module of this package is private, and may change in any release.
"""

from engine.chance import Chance
from engine.encoding import Encoding
from engine.game import Board, Game, Narrator, Option
from engine.scoring import Measure, Scoring
from engine.state import IllegalAction, Outcome, Question, Seen, State

__all__ = [
    "Board",
    "Chance",
    "Encoding",
    "Game",
    "IllegalAction",
    "Measure",
    "Narrator",
    "Option",
    "Outcome",
    "Question",
    "Scoring",
    "Seen",
    "State",
]

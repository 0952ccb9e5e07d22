"""How a game says that its score is what counts."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Measure(StrEnum):
    """What a board's leaderboard is ordered by."""

    WINS = "wins"
    """The Elo rating, which is fitted to the ranks of the matches."""
    SCORE = "score"
    """The mean of `Outcome.scores`, where more is better."""


@dataclass(frozen=True)
class Scoring:
    """The facts about the scores of one board."""

    lowest: float
    """The lowest score that a seat can get. A seat that forfeits gets this score."""
    measure: Measure = Measure.SCORE
    """With `Measure.WINS`, the leaderboard shows the mean score but is ordered by Elo."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.lowest):
            raise ValueError(f"The lowest score must be a finite number, not {self.lowest}.")

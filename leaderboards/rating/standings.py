"""The data of a competition's standings: each team's points, and how it got them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

DRAWS = 2000
"""How many possible outcomes are drawn to find a range of ranks."""
EXPECTED_RANK = "expected rank"


class BoardPoints(NamedTuple):
    """The rule for the points of one team on one board, with all the numbers that it uses."""

    weight: float
    teams: int
    rank: float

    @property
    def points(self) -> float:
        return 100 * self.weight * (self.teams - self.rank + 1) / self.teams


@dataclass(frozen=True)
class Placing:
    """A team that had no bot in the final has no version and no rank."""

    team: str
    version: str = ""
    rank: int | None = None
    points: float = 0.0
    ranks: Mapping[str, int] = field(default_factory=dict)
    """Its rank on each board where it has one."""
    note: str = ""
    best_rank: int | None = None
    worst_rank: int | None = None
    """The results can't tell it from the other teams between these two ranks."""
    baselines: Mapping[str, str] = field(default_factory=dict)
    """Whether it beats each baseline: yes, no or not yet clear."""
    figures: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each board, the figures that it has there, by their headings in standings.csv."""
    ratings: Mapping[str, str] = field(default_factory=dict)
    """For each board, its rating and the interval as text."""
    teams: int = 0
    """How many teams had a bot when it got its points. A late entry adds itself to the field."""

    def rank_for_points(self, board: str) -> float:
        return self.figures.get(board, {}).get(EXPECTED_RANK, self.ranks[board])

    @property
    def rank_range(self) -> str:
        """It is empty if the rank is certain."""
        return f"{self.best_rank}–{self.worst_rank}" if self.best_rank != self.worst_rank else ""


@dataclass(frozen=True)
class Standings:
    """The standings of one round, or the overall standings of several."""

    title: str
    boards: Sequence[str]
    placings: Sequence[Placing]
    """Every team, the best first."""
    notes: Sequence[str]
    """They say why some boards give no points."""
    provisional: bool
    weights: Mapping[str, float] = field(default_factory=dict)
    """The weight of each board."""
    baselines: Sequence[str] = ()
    """The keys of each placing's `baselines`."""
    by_expected_rank: bool = False
    is_of_rounds: bool = False
    """Whether its `boards` are the rounds of a competition."""
    round: str = ""
    """The name of its round, if it has one."""
    why_provisional: str = ""
    """Sentences for anyone to read, which say what each round still waits for."""

    def placing(self, team: str) -> Placing:
        return next(each for each in self.placings if each.team == team)

    def board_points(self, placing: Placing, board: str) -> BoardPoints | None:
        """Returns None if the team has no rank there."""
        if not placing.teams or board not in placing.ranks:
            return None
        return BoardPoints(self.weights[board], placing.teams, placing.rank_for_points(board))

    @property
    def winners(self) -> list[str]:
        return [placing.team for placing in self.placings if placing.rank == 1 and placing.points]

    @property
    def rivals(self) -> list[str]:
        """The other teams that may be the best, as far as the results can tell."""
        return [each.team for each in self.placings if each.best_rank == 1 and each.rank != 1]

    def out_of_100(self, points: float) -> float:
        return points / (sum(self.weights.values()) or 1)

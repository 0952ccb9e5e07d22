"""The data of a leaderboard: its rows, role advantages and findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leaderboards.rating.records import WinDrawLoss
from leaderboards.rating.results import Floats, Ints
from leaderboards.rating.scale import ELO_SCALE, Bound, Rating, Scale


class CounterMeans(NamedTuple):
    """The mean of a counter for one seat in one match. A result that the bot never had has None."""

    mean: float
    in_wins: float | None
    in_draws: float | None
    in_losses: float | None


@dataclass(frozen=True, kw_only=True)
class Row:
    """One bot. If it is unrated, everything about its rating is None."""

    rank: int | None = None
    """From 1, within the pool."""
    bot: str
    """Its name, or NAME@VERSION where several versions are shown."""
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval of its distance from the anchor, or else from the mean."""
    matches: int
    wins: int
    draws: int
    losses: int
    faults: int
    version: str
    remote: bool
    bound: Bound | None = None
    stronger_than_next: float | None = None
    """The chance that it is stronger than the next row, if that is of the same pool."""
    tier: int | None = None
    """From 1, within the pool. The results can't tell a bot from the next of its tier."""
    pool: int | None = None
    """From 1. Pools never met, and their ratings don't compare."""
    roles: Mapping[str, WinDrawLoss]
    """Its results in each role that it was dealt. A match counts once, by its best seat."""
    margin: float | None = None
    """Half the 95% interval of its distance from the field. No anchor changes it."""
    seat_wins: int = 0
    seat_draws: int = 0
    seat_losses: int = 0
    win_rate: float | None = None
    """The share of its seats that won, with a draw as half a win."""
    average_win_rate: float | None = None
    """What an average bot would get in the same roles."""
    seat_roles: Mapping[str, WinDrawLoss] = field(default_factory=dict)
    """As `roles`, but every seat counts."""
    mean_score: float | None = None
    """The plain mean of its seats' scores, if the game keeps a score."""
    role_scores: Mapping[str, float] = field(default_factory=dict)
    """The same for each role."""
    score: float | None = None
    """On a board that is ranked by score, its mean score adjusted for opponents and roles."""
    score_low: float | None = None
    score_high: float | None = None
    provisional: bool = False
    """Whether it has a rating, but too few results for a rank or a tier."""
    counters: Mapping[str, CounterMeans] = field(default_factory=dict)
    """What the bot has counted, by name. It is empty unless counters were asked for."""

    @property
    def elo_rating(self) -> Rating | None:
        if self.elo is None or self.margin is None:
            return None
        return Rating(self.elo, self.margin, self.bound)

    @property
    def rating(self) -> Rating | None:
        """The figure that the board is ordered by, on `Leaderboard.scale`."""
        if self.score is None or self.score_high is None:
            return self.elo_rating
        return Rating(self.score, self.score_high - self.score)

    @property
    def record(self) -> WinDrawLoss:
        return WinDrawLoss(self.wins, self.draws, self.losses)

    @property
    def seat_record(self) -> WinDrawLoss:
        return WinDrawLoss(self.seat_wins, self.seat_draws, self.seat_losses)


@dataclass(frozen=True, eq=False)
class Ranking:
    """What orders the players of a board. The arrays are by player, and are converted to Elo."""

    scale: Scale
    strength: Floats
    covariance: Floats
    gap_sd: Floats
    against: Floats | None = None
    """Each player's mean score in its matches with each other one, if scores decide the order."""


@dataclass(frozen=True)
class Advantage:
    """What a side gains by having one role in all its seats rather than another, in Elo."""

    role: str
    over: str
    elo: float
    low: float
    high: float


@dataclass(frozen=True, order=True)
class RoleMatchup:
    """Two roles that were dealt in the same matches, with the seats that each had there."""

    role: str
    """The role that has the advantage."""
    seats: int
    over: str
    over_seats: int
    elo: float
    margin: float


@dataclass(frozen=True)
class Misfit:
    """A bot that scores more against an opponent than the ratings predict, beyond chance."""

    bot: str
    opponent: str
    score: float
    predicted: float


@dataclass(frozen=True)
class RepeatedLineup:
    """Bots that played some of the same games against each other again."""

    bots: Sequence[str]
    matches: int
    distinct: int
    """How many different games those without a fault were."""
    evidence: float
    """How many independent matches they count as."""
    only_repeats: bool
    """Whether more matches would tell little."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Leaderboard:
    """Rows run from best to worst, pool by pool. The provisional follow, and then the unrated."""

    board: str
    matches: int
    notes: Sequence[str]
    rows: Sequence[Row]
    advantages: Sequence[Advantage]
    anchor: str | None
    """The bot whose rating is fixed, if one is."""
    meetings: Ints
    """Rows by rows by wins, draws and losses. See `head_to_head`."""
    covariance: Floats
    """Rated rows by rated rows: the covariance of the `strengths` about their pool's mean."""
    gap_sd: Floats
    """Rated rows by rated rows: the standard deviation of their difference, within a pool."""
    scale: Scale = ELO_SCALE
    """The scale that the rows are ordered by."""
    score_against: Floats | None = None
    """Rows by rows, if they are ranked by score. See `mean_score_against`."""
    matchups: Sequence[RoleMatchup] = ()
    counts_seats: bool = False
    """Whether records are shown by the seat, since a count of matches would mislead.

    That is so if a match had more than two sides, or one bot on both.
    """
    superseded_meetings: Ints = field(default_factory=lambda: np.zeros((0, 3), dtype=np.int64))
    """For each row, its wins, draws and losses against the versions that have no row."""
    misfits: Sequence[Misfit] = ()
    circles: Sequence[Sequence[str]] = ()
    """In a circle each bot beats the next, and the last beats the first."""
    identical: Sequence[Sequence[str]] = ()
    """Sets of bots that play identically."""
    repeats: Sequence[RepeatedLineup] = ()

    def strengths(self) -> dict[str, float]:
        """Each rated bot's `Row.rating`, converted to Elo."""
        return {row.bot: row.rating.value / self.scale.per_elo for row in self.rows if row.rating}

    def mean_score_against(self, row: int, other: int) -> float | None:
        """One row's mean score in its matches with another, if the board is ranked by score."""
        if self.score_against is None or np.isnan(self.score_against[row, other]):
            return None
        return float(self.score_against[row, other])

    def predicted(self, row: int, other: int) -> float | None:
        """The score that the ratings predict for one row against another, if they are wrong."""
        return self._predictions.get((self.rows[row].bot, self.rows[other].bot))

    @cached_property
    def _predictions(self) -> dict[tuple[str, str], float]:
        predictions = {(misfit.bot, misfit.opponent): misfit.predicted for misfit in self.misfits}
        return predictions | {pair[::-1]: 1 - score for pair, score in predictions.items()}

    def shown_roles(self, row: Row) -> Mapping[str, WinDrawLoss]:
        return row.seat_roles if self.counts_seats else row.roles

    def against_superseded(self, row: int) -> WinDrawLoss:
        return WinDrawLoss(*self.superseded_meetings[row].tolist())

    def head_to_head(self, row: int, other: int) -> WinDrawLoss:
        """How often the bot of one row finished ahead of, level with and behind another's."""
        return WinDrawLoss(*self.meetings[row, other].tolist())

"""The Plackett-Luce likelihood of a board's outcomes, and its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from leaderboards.rating.choices import choices_of
from leaderboards.rating.forfeits import Forfeits, forfeits_of
from leaderboards.rating.matrices import Sparse, cross, narrow, sparse, times
from leaderboards.rating.outcomes import Outcomes, combine, examples, number, offsets
from leaderboards.rating.results import Floats, Ints


class Term(NamedTuple):
    """A role and the number of seats that were dealt it. Each term has its own advantage."""

    role: int
    seats: int


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The likelihood at one value of the parameters."""

    log_likelihood: float
    chances: Sparse
    """Choices by sides: the chance that the choice falls on the side."""
    surprise: Floats
    """For each side, its share of the choices less its expected share."""
    expected: Floats


class Model:
    """The parameters are the players' ratings and then the terms' advantages, in log-odds."""

    def __init__(self, outcomes: Outcomes, players: int) -> None:
        self.outcomes = outcomes
        self.players = players
        self.terms, seat_term = _terms(outcomes)
        self.size = players + len(self.terms)
        self.seat_parameters = outcomes.seat_player, players + seat_term
        """Which rating, and which advantage, each seat has."""
        forfeits = forfeits_of(outcomes)
        self.side_outcome: Ints = np.append(outcomes.side_outcome, forfeits.side_outcome)
        """The sides are the recorded ones, and then those that forfeits add."""
        self._design = _design(outcomes, forfeits, self.seat_parameters, self.size)

        self._choices = choices_of(outcomes, forfeits)
        self._widths = np.diff(self._choices.offsets)
        self.choice_count = outcomes.evidence[self._choices.outcome] * self._choices.weight
        self._side_count = outcomes.evidence[self.side_outcome]

    def strengths(self, parameters: Floats) -> Floats:
        """The strength of each side."""
        return times(self._design, parameters)

    def at(self, parameters: Floats) -> Evaluation:
        choices, strength = self._choices, self.strengths(parameters)
        starts = choices.offsets[:-1]
        weights = strength[choices.candidates]
        peak = np.maximum.reduceat(weights, starts)
        weights -= np.repeat(peak, self._widths)
        np.exp(weights, out=weights)
        if choices.presence is not None:
            weights *= choices.presence
        total = np.add.reduceat(weights, starts)
        weights /= np.repeat(total, self._widths)
        shape = len(starts), len(strength)
        chances: Sparse = csr_array((weights, choices.candidates, choices.offsets), shape=shape)
        expected = times(chances.T, choices.weight)
        log_likelihood = np.sum(self._side_count * choices.chosen * strength) - np.sum(
            self.choice_count * (peak + np.log(total))
        )
        return Evaluation(float(log_likelihood), chances, choices.chosen - expected, expected)

    def gradient(self, point: Evaluation) -> Floats:
        return times(self._design.T, self._side_count * point.surprise)

    def information(self, point: Evaluation) -> Floats:
        """The negative of the log-likelihood's Hessian."""
        mean = point.chances @ self._design
        return cross(self._design, self._side_count * point.expected, self._design) - cross(
            mean, self.choice_count, mean
        )

    def outcome_gradients(self, point: Evaluation) -> Sparse:
        """Outcomes by parameters: the gradient for one match with that outcome."""
        outcome = self.side_outcome
        shape = len(self.outcomes.count), len(outcome)
        return sparse(point.surprise, outcome, np.arange(len(outcome)), shape) @ self._design

    def loss_if_moved(self, point: Evaluation, player: int) -> Callable[[float], float]:
        """How far the log-likelihood falls when one rating alone changes by a given amount."""
        shares = times(self._design, np.eye(1, self.size, player)[0])
        sides = np.flatnonzero(shares)
        chances = point.chances[:, sides]
        choices = np.flatnonzero(np.diff(chances.indptr))
        chances, counts, shares = chances[choices], self.choice_count[choices], shares[sides]
        won = float(np.sum(self._side_count[sides] * self._choices.chosen[sides] * shares))

        def loss(change: float) -> float:
            growth = 1 + times(chances, np.expm1(change * shares))
            return float(counts @ np.log(np.maximum(growth, 1e-300))) - change * won

        return loss


def _design(
    outcomes: Outcomes, forfeits: Forfeits, seat_parameters: tuple[Ints, Ints], size: int
) -> Sparse:
    """Sides by parameters: a side's strength is the mean over its seats."""
    seat = np.append(np.arange(len(outcomes.seat_side), dtype=np.int32), forfeits.seats)
    seats = np.append(np.bincount(outcomes.seat_side), forfeits.side_size)
    # Two entries for each seat, already in the order of the rows, which avoids a copy of them all.
    columns = np.column_stack([parameter[seat] for parameter in seat_parameters]).ravel()
    entries = np.repeat(1 / seats, 2 * seats), columns, offsets(2 * seats)
    design: Sparse = csr_array(entries, shape=(len(seats), size))
    design.sum_duplicates()
    return design


def _terms(outcomes: Outcomes) -> tuple[list[Term], Ints]:
    # The term depends only on the deal. If it depended on the final side, a crash could pay.
    role = outcomes.seat_role
    dealt = number(combine((outcomes.seat_outcome, role)))
    seats = narrow(np.bincount(dealt))[dealt]
    seat_term = number(combine((role, seats)))
    return [Term(int(role[seat]), int(seats[seat])) for seat in examples(seat_term)], seat_term

"""A local quadratic model of a bot's strength, as a function of its parameters.

It is a Bayesian regression on the leads of candidates over each other. It is local because a
candidate may be further from the model the weaker it is, so those near the top decide the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from arena.tuning.ranges import Kind, Point, Range
from leaderboards.rating.results import Floats

Points = NDArray[np.int64]
"""Its last axis is a Point."""

_CURVE, _INTERACTION, _BEND = 0.5, 0.3, 0.03
"""The prior standard deviations of these terms, beside that of a parameter's slope."""
_PEAK = 2
"""The curve's prior mean is this many deviations below 0: a peak is likelier than a valley."""
_MISFIT = 0.15
"""About how far a candidate is from the model, as a share of how far it is below the best."""
_SPREAD = 1.5
"""New candidates are weaker than the best by about this many errors of a lead, per parameter.
If they were closer, their matches could not show which way is up."""
_SWEEPS = 5
_SURE = 3.0
"""A parameter matters if one of its values loses this many standard errors."""


class Lead(NamedTuple):
    """How much stronger one candidate was than another, on the same deals."""

    first: Point
    second: Point
    value: float
    variance: float


@dataclass(frozen=True)
class Effect:
    """What one parameter does while the others have their best values."""

    range: Range
    losses: Sequence[float]
    """For each of its values, how much weaker the bot is than with the best one."""
    matters: bool


class Model:
    def __init__(
        self, ranges: Sequence[Range], leads: Sequence[Lead], failed: Sequence[Point] = ()
    ) -> None:
        """`failed` are the candidates that could not play. The model keeps away from them."""
        self._ranges = ranges
        self._terms = [_terms(each) for each in ranges]
        self._ordered = np.array([each.kind is not Kind.CHOICE for each in ranges])
        self._last = np.array([len(each.values) - 1 for each in ranges])
        self._pairs = np.nonzero(np.triu(np.outer(self._ordered, self._ordered), 1))
        first, second, values, variances = map(np.array, zip(*leads, strict=True))
        self._tried = np.unique(np.vstack([first, second]), axis=0)
        self._failed = np.array(failed, dtype=np.int64).reshape(-1, len(ranges))
        # Everything is fitted in this unit, so that Elo and any game's points work alike.
        self._unit = float(np.sqrt(np.mean(values**2 + variances)))
        self._values, self._variances = values / self._unit, variances / self._unit**2
        # A row for each lead, with 1 for its first candidate and -1 for its second.
        self._signs = (first[:, None] == self._tried).all(-1) * 1.0
        self._signs -= (second[:, None] == self._tried).all(-1)
        features, below = self._features(self._tried), np.ones(len(self._tried))
        scales = np.zeros(len(ranges) + 2)
        for _ in range(2):
            scales = self._fit(self._signs @ features, below, scales)
            strengths = features @ self._mean
            below = strengths.max() - strengths

    def best(self) -> list[Point]:
        """The point that is expected to be strongest, and then the best that has been tried."""
        tried = self._tried[np.argsort(-self._features(self._tried) @ self._mean)[:8]]
        tops = self._climb(tried, 0, np.random.default_rng(0))
        top = tops[np.argmax(self._features(tops) @ self._mean)]
        return [tuple(top.tolist()), tuple(tried[0].tolist())]

    def propose(self, count: int, rng: np.random.Generator) -> list[Point]:
        """Draws candidates near the top, each followed by its mirror image through the top.

        The lead within such a pair measures the slope at the top, whatever the curvature is.
        """
        error = float(np.sqrt(np.median(self._variances[-count:])))
        drawn = self._climb(rng.choice(self._tried, (count + 1) // 2), _SPREAD * error, rng)
        top = np.array(self.best()[0])
        mirrored = np.where(self._ordered, np.clip(2 * top - drawn, 0, self._last), top)
        points = np.stack([drawn, mirrored], axis=1).reshape(-1, len(top))
        return list(map(tuple, points[:count].tolist()))

    def effects(self, best: Point) -> list[Effect]:
        effects, top = [], np.array(best)
        for index, each in enumerate(self._ranges):
            line = self._features(self._line(top, index))
            gaps = line[np.argmax(line @ self._mean)] - line
            losses = gaps @ self._mean
            errors = np.sqrt(np.abs(np.sum(gaps @ self._covariance * gaps, axis=1)))
            matters = bool(np.any(losses > _SURE * errors))
            effects.append(Effect(each, (losses * self._unit).tolist(), matters))
        return effects

    def _fit(self, design: Floats, below: Floats, guess: Floats) -> Floats:
        """Finds the likeliest sizes of each parameter's terms, the interactions and the misfit.

        `guess` and the result hold their logarithms.
        """
        misfit = (self._signs * (_MISFIT * below) ** 2) @ self._signs.T
        widths = [terms.shape[1] for terms in self._terms]

        peaks = np.concatenate([*map(_peak, self._ranges), np.zeros(len(self._pairs[0]))])

        def assume(scales: Floats) -> tuple[Floats, Floats, Floats]:
            """The terms' prior means and variances, and the covariance of the leads."""
            sizes = np.exp(scales[:-2]) / np.sqrt(len(self._ranges))
            pairs = np.sqrt(sizes[self._pairs[0]] * sizes[self._pairs[1]])
            pairs *= _INTERACTION * np.exp(scales[-2])
            prior = np.concatenate([np.repeat(sizes, widths), pairs])
            noise = np.diag(self._variances + 1e-8) + np.exp(2 * scales[-1]) * misfit
            return peaks * prior, prior**2, (design * prior**2) @ design.T + noise

        def surprise(scales: Floats) -> float:
            means, _, total = assume(scales)
            factor, errors = cho_factor(total, check_finite=False), self._values - design @ means
            distance = errors @ cho_solve(factor, errors, check_finite=False)
            return float(distance / 2 + np.log(factor[0].diagonal()).sum() + scales @ scales / 2)

        scales: Floats = minimize(surprise, guess, bounds=[(-5, 3)] * len(guess), tol=1e-2).x
        means, prior, total = assume(scales)
        gain = np.linalg.solve(total, design * prior).T
        self._mean: Floats = means + gain @ (self._values - design @ means)
        self._covariance: Floats = np.diag(prior) - gain @ (design * prior)
        return scales

    def _features(self, points: Points) -> Floats:
        own = [terms[points[..., index]] for index, terms in enumerate(self._terms)]
        places = 2 * points / self._last - 1
        products = places[..., self._pairs[0]] * places[..., self._pairs[1]]
        return np.concatenate([*own, products], axis=-1)

    def _line(self, points: Points, index: int) -> Points:
        """Each point with every value of one parameter."""
        line = np.repeat(points[..., None, :], self._last[index] + 1, axis=-2)
        line[..., index] = np.arange(self._last[index] + 1)
        return line

    def _climb(self, points: Points, temperature: float, rng: np.random.Generator) -> Points:
        """Gibbs sampling from each point. At a temperature of 0 it finds a top."""
        for index in [*range(len(self._ranges))] * _SWEEPS:
            lines = self._line(points, index)
            heights = self._features(lines) @ self._mean
            heights += temperature * rng.gumbel(size=heights.shape)
            if len(self._failed):
                is_risky = self._distance(lines, self._failed) <= self._distance(lines, self._tried)
                heights[is_risky] = -np.inf
            points = lines[np.arange(len(points)), heights.argmax(axis=1)]
        return points

    def _distance(self, points: Points, others: Points) -> Floats:
        """The square of the distance from each point to the nearest of the others."""
        nearest = np.full(points.shape[:-1], np.inf)
        for other in others:
            gaps = np.where(self._ordered, (points - other) / self._last, points != other)
            nearest = np.minimum(nearest, np.sum(gaps**2, axis=-1))
        return nearest


def _terms(each: Range) -> Floats:
    """A row for each value. Small bends let a peak be steeper on one side than on the other."""
    if each.kind is Kind.CHOICE:
        return np.eye(len(each.values))
    place = np.linspace(-1, 1, len(each.values))
    bends = (_BEND * (3 / k) ** 2 * np.cos(k * np.pi * (place + 1) / 2) for k in range(3, 7))
    return np.column_stack([place, _CURVE * place**2, *bends])


def _peak(each: Range) -> Floats:
    """The prior mean of each term, in standard deviations."""
    means = np.zeros(_terms(each).shape[1])
    means[1] = 0 if each.kind is Kind.CHOICE else -_PEAK
    return means

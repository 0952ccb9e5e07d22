"""Finds the head-to-head results that the ratings don't explain, and the circles among them."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from leaderboards.rating.fit import Fit, distances, gap_variances
from leaderboards.rating.head_to_head import SidePairs
from leaderboards.rating.matrices import Sparse, sparse, times
from leaderboards.rating.model import Model
from leaderboards.rating.results import Floats, Ints
from leaderboards.rating.scale import ELO

_FALSE_ALARMS = 0.04
"""The most that the chance of any finding may be, on a board that follows the model."""
_MIN_DIFFERENCE = 0.03
"""With enough matches every game departs from the model. A smaller departure is not reported."""
_MAX_PAIRS = 200
"""Only this many of the most suspect pairs are examined group by group."""
_MAX_ABSORBED = 0.75
"""The largest share of a pair's variance that the fit is taken to have absorbed."""
_CLEAR_LEAD = NormalDist().inv_cdf(0.95)


class PairMisfit(NamedTuple):
    """A player that scores more against an opponent than the ratings predict."""

    player: int
    opponent: int
    score: float
    predicted: float


def find_misfits(
    model: Model, fitted: Fit, pairs: SidePairs, meetings: Ints, players: Sequence[int]
) -> list[PairMisfit]:
    """Tests every two of these players that met, and returns the largest misfits first.

    A pair's residual is the points that one took from the other, less the points predicted. Its
    variance is the larger of what the model says and what the groups show.
    """
    is_tested = np.isin(np.arange(model.players), players)
    tested = meetings.any(axis=2) & np.outer(is_tested, is_tested)
    if not tested.any():
        return []
    strength = model.strengths(fitted.elo / ELO)
    chance = (1 + np.tanh((strength[pairs.first] - strength[pairs.second]) / 2)) / 2
    residual = 1 - pairs.is_level / 2 - chance
    weight, spread = model.outcomes.evidence[pairs.outcome], chance * (1 - chance)
    excess, variance = pairs.total(weight * residual), pairs.total(weight * spread)
    excess, variance = excess - excess.T, variance + variance.T

    # The ratings were fitted to these same results, which makes the residuals smaller. This formula
    # holds only where a side is one bot. Elsewhere the test does without it, and is less sensitive.
    absorbed = np.zeros_like(variance)
    if not pairs.has_mixed_sides:
        absorbed = variance**2 * gap_variances(fitted.inverse[: model.players, : model.players])
        absorbed = np.minimum(absorbed, _MAX_ABSORBED * variance)
    dispersion = max(fitted.dispersion, 1)
    limit = NormalDist().inv_cdf(1 - _FALSE_ALARMS / np.count_nonzero(tested))
    z = excess / np.sqrt(dispersion * (variance - absorbed) + 1e-9)
    player, opponent = np.nonzero(tested & (z > limit))
    if not len(player):
        return []
    most_suspect = np.argsort(-z[player, opponent].round(6), kind="stable")[:_MAX_PAIRS]
    suspects = player[most_suspect], opponent[most_suspect]

    signs = pairs.signs(*suspects)
    met = abs(signs)
    by_group = model.outcomes.groups() @ _by_outcome(model, pairs, residual) @ signs
    # Where copies of a bot meet several times in a match, those meetings may all go the same way.
    in_match = _by_outcome(model, pairs, np.sqrt(spread)) @ met
    modelled = dispersion * times(in_match.power(2).T, model.outcomes.evidence)
    seen = times(by_group.power(2).T, np.ones(by_group.shape[0]))
    left = 1 - absorbed[suspects] / np.maximum(modelled / dispersion, 1e-9)
    z = excess[suspects] / np.sqrt(np.maximum(seen, modelled) * left + 1e-9)

    total = times(met.T, weight)
    score = 0.5 + times(signs.T, weight * ~pairs.is_level) / total / 2
    gain = excess[suspects] / total
    return [
        PairMisfit(
            int(suspects[0][at]), int(suspects[1][at]), float(score[at]), float((score - gain)[at])
        )
        for at in np.argsort(-gain.round(6), kind="stable")
        if z[at] > limit and gain[at] >= _MIN_DIFFERENCE
    ]


def _by_outcome(model: Model, pairs: SidePairs, values: Floats) -> Sparse:
    """Outcomes by pairs of sides, with each pair's value in the row of its outcome."""
    shape = len(model.outcomes.count), len(values)
    return sparse(values, pairs.outcome, np.arange(len(values)), shape)


def find_circles(misfits: Sequence[PairMisfit], meetings: Ints) -> Iterator[list[int]]:
    """The shortest circle through each misfit that has one. Each player in it beats the next."""
    ahead, behind = meetings[:, :, 0], meetings[:, :, 2]
    beats = ahead - behind > _CLEAR_LEAD * np.sqrt(ahead + behind)
    wins = [(misfit.player, misfit.opponent) for misfit in misfits if misfit.score > 0.5]
    for win in wins:
        beats[win] = True
    in_a_circle: set[tuple[int, int]] = set()
    for player, opponent in wins:
        steps = distances(beats, opponent)
        if (player, opponent) not in in_a_circle and steps[player] > 0:
            circle = [player]
            while circle[0] != opponent:
                before = beats[:, circle[0]] & (steps == steps[circle[0]] - 1)
                circle.insert(0, int(before.argmax()))
            in_a_circle.update(zip(circle, [*circle[1:], opponent], strict=True))
            first = circle.index(min(circle))
            yield circle[first:] + circle[:first]

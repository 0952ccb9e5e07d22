"""Turns the results of two candidates on the same deals into a lead, with its variance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.tuning.model import Lead
from arena.tuning.ranges import Point
from engine.scoring import Measure
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import ELO

_POOLED_DEALS = 10
"""A comparison's own variance is blended with this many deals of the mean variance of all."""


class Comparison(NamedTuple):
    first: Point
    second: Point
    margins: Floats
    """A row for each deal, with each candidate's mean result less that of its opponent.

    If the two played each other, the second is the yardstick, and its column is 0.
    """
    weight: float = 1.0
    """The share of the deals that is evidence. The others only repeated a game."""


def leads_of(comparisons: Sequence[Comparison], measure: Measure) -> list[Lead]:
    """The leads are in Elo, or in points on a board that is ranked by score."""
    gaps = [each.margins[:, 0] - each.margins[:, 1] for each in comparisons]
    pooled = float(np.var(np.concatenate(gaps))) or 1.0
    leads = []
    for (first, second, margins, weight), gap in zip(comparisons, gaps, strict=True):
        deals = len(gap) * weight
        variance = (deals * gap.var() + _POOLED_DEALS * pooled) / (deals + _POOLED_DEALS) / deals
        strengths = margins.mean(axis=0)
        if measure is Measure.WINS:
            shrunk = strengths * deals / (deals + 1)  # So that a perfect score stays finite.
            strengths = 2 * ELO * np.arctanh(shrunk)
            variance *= np.max(2 * ELO / (1 - shrunk**2)) ** 2
        leads.append(Lead(first, second, float(strengths[0] - strengths[1]), float(variance)))
    return leads

"""Works out how a bot's rating went over time, from its matches up to each moment.

Its opponents and the roles are held at today's values. So a line shows only what was learned about
this bot, and costs far less than fitting the whole board again for each moment.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from leaderboards.rating.leaderboard import Advantage, Row
from leaderboards.rating.model import Model
from leaderboards.rating.outcomes import merge
from leaderboards.rating.rate import DEFAULT_PRIOR_SD
from leaderboards.rating.results import BoardResults, Floats, Ints
from leaderboards.rating.roles import term_values
from leaderboards.rating.scale import ELO, Z95

_MAX_POINTS = 40
_MIN_MATCHES = 10
"""A line starts after this many matches. An earlier point would be mostly luck."""
_SHIFTS = 60 * np.sinh(np.linspace(-4, 4, 25))
"""The distances in Elo from today's rating at which the likelihood's slope is found."""


class RatingPoint(NamedTuple):
    time: float
    value: float
    margin: float
    """Half of its 95% interval."""


def elo_histories(
    results: BoardResults,
    times: Floats,
    matches: Mapping[int, Ints],
    rows: Sequence[Row],
    advantages: Sequence[Advantage],
) -> Iterator[tuple[int, list[RatingPoint]]]:
    """Yields a line for each rated player of `matches`, which are versions of one bot.

    Matches are numbered from 0, and `times` has a time for each. `rows` has a row for each player.
    """
    model = Model(merge(results), len(rows))
    today = np.array(
        [*(row.elo or 0 for row in rows), *term_values(results.roles, model, advantages)]
    )
    is_own = np.isin(np.arange(model.size), list(matches)).astype(np.float64)
    shares, outcomes = model.strengths(is_own), model.outcomes
    surprises = (model.at((today + shift * is_own) / ELO).surprise for shift in _SHIFTS)
    slopes = np.array([np.bincount(model.side_outcome, shares * each) for each in surprises])
    for player, played in matches.items():
        row = rows[player]
        order, ends = _checkpoints(times, played)
        if row.elo is None or row.margin is None or not len(ends):
            continue
        mean = np.mean([other.elo or 0 for other in rows if other.pool == row.pool])
        prior = (row.elo + _SHIFTS - mean) * ELO / DEFAULT_PRIOR_SD**2
        so_far = slopes[:, outcomes.match_outcome[order]].cumsum(axis=1)[:, ends].T - prior
        shift, information = np.array(list(map(_peak, so_far))).T
        # The line ends at the leaderboard's own figures, which also allow for repeats and groups.
        values = row.elo + shift - shift[-1]
        margins = row.margin * np.sqrt(information[-1] / information)
        yield player, _points(times[order[ends]], values, margins)


def score_histories(
    scores: Floats, players: Ints, times: Floats, matches: Mapping[int, Ints]
) -> Iterator[tuple[int, list[RatingPoint]]]:
    """Yields each player's plain mean score so far. The first two arrays are matches by seats."""
    for player, played in matches.items():
        order, ends = _checkpoints(times, played)
        own = scores[order].mean(axis=1, where=players[order] == player)
        mean, square = (np.cumsum(own**power)[ends] / (ends + 1) for power in (1, 2))
        margins = Z95 * np.sqrt(np.maximum(square - mean**2, 0) / np.maximum(ends, 1))
        if len(ends):
            yield player, _points(times[order[ends]], mean, margins)


def _checkpoints(times: Floats, played: Ints) -> tuple[Ints, Ints]:
    """The matches in order of time, and the places in that order at which a point is drawn."""
    order = played[np.argsort(times[played], kind="stable")]
    ordered = times[order]
    wanted = np.linspace(min(_MIN_MATCHES, len(order)) - 1, len(order) - 1, _MAX_POINTS)
    ends = np.unique(np.searchsorted(ordered, ordered[wanted.astype(np.int64)], "right")) - 1
    return order, ends[ordered[ends] > 0]


def _peak(slope: Floats) -> tuple[float, float]:
    """The shift at which the slope is zero, and how steeply the slope falls there."""
    shift = float(np.interp(0, -slope, _SHIFTS))
    return shift, float(np.interp(shift, _SHIFTS, -np.gradient(slope, _SHIFTS)))


def _points(times: Floats, values: Floats, margins: Floats) -> list[RatingPoint]:
    return list(map(RatingPoint, times.tolist(), values.tolist(), margins.tolist()))

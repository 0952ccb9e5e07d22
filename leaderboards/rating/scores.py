"""Adds the scores of a game to its leaderboard, and ranks the bots by them if the game asks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leaderboards.rating.leaderboard import Ranking, Row
from leaderboards.rating.matrices import cross, incidence, sparse
from leaderboards.rating.mean_score import estimate
from leaderboards.rating.outcomes import number
from leaderboards.rating.results import BoardResults, Floats, Ints
from leaderboards.rating.scale import Z95, ScoreScale

_MAX_DECIMALS = 6
_LEAST_SD = 1e-6
"""Keeps a gap's standard deviation above zero on a board where every score is the same."""


def with_mean_scores(results: BoardResults, rows: Sequence[Row]) -> list[Row]:
    """Returns each player's row with its plain mean score, overall and in each role."""
    if results.score is None:
        return list(rows)
    shape = len(rows), len(results.roles)
    owner = results.player.astype(np.int64) * shape[1] + results.role
    seats = np.bincount(owner, minlength=math.prod(shape)).reshape(shape)
    totals = np.bincount(owner, results.score, minlength=math.prod(shape)).reshape(shape)
    return [
        replace(
            row,
            mean_score=float(total.sum() / count.sum()) if count.any() else None,
            role_scores={
                role: float(total[index] / count[index])
                for index, role in enumerate(results.roles)
                if role and count[index]
            },
        )
        for row, total, count in zip(rows, totals, seats, strict=True)
    ]


def rank_by_score(
    results: BoardResults, score: Floats, pool: Ints, rows: Sequence[Row]
) -> tuple[Ranking, list[Row]]:
    """Returns the ranking, and the rows with their adjusted scores. `pool` labels the players."""
    found = estimate(results, score, pool)
    margin = Z95 * np.sqrt(np.maximum(np.diag(found.covariance), 0))
    together = np.equal.outer(pool, pool)
    is_rated = together.sum(axis=1) > 1
    scale = ScoreScale.for_spread(float(score.std()), _decimals(margin[is_rated]))
    centre = np.eye(len(pool)) - together / together.sum(axis=1)
    ranking = Ranking(
        scale=scale,
        strength=found.score / scale.per_elo,
        covariance=centre @ found.covariance @ centre / scale.per_elo**2,
        gap_sd=np.maximum(found.gap_sd() / scale.per_elo, _LEAST_SD),
        against=_scores_against(results, score),
    )
    return ranking, [
        replace(row, score=mean, score_low=mean - half, score_high=mean + half) if rated else row
        for row, mean, half, rated in zip(
            rows, found.score.tolist(), margin.tolist(), is_rated, strict=True
        )
    ]


def _scores_against(results: BoardResults, score: Floats) -> Floats:
    """Returns each player's mean score in the matches that each other one played, or else NaN."""
    match, players = number(results.match), len(results.players)
    present = incidence(match, results.player, players)
    totals, seats = (
        cross(
            sparse(values, match, results.player, present.shape), np.ones(present.shape[0]), present
        )
        for values in (score, np.ones(len(score)))
    )
    np.fill_diagonal(seats, 0)
    return np.where(seats > 0, totals / np.maximum(seats, 1), np.nan)


def _decimals(margins: Floats) -> int:
    """Returns the decimal places that show two digits of a typical margin."""
    typical = float(np.median(margins)) if len(margins) else 0
    return min(max(1 - math.floor(math.log10(typical or 0.1)), 0), _MAX_DECIMALS)

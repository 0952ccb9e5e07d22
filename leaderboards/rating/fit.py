"""Fits the model by Newton's method, and estimates how uncertain the fit is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from leaderboards.rating.matrices import Sparse, cross, incidence, times
from leaderboards.rating.model import Evaluation, Model
from leaderboards.rating.outcomes import run_starts
from leaderboards.rating.results import Flags, Floats, Ints
from leaderboards.rating.scale import ELO, Z95, Bound

_MODEL_WEIGHT = 10
"""The model's own variance counts as much as this many groups of evidence."""
_UNIT_DISPERSION_WEIGHT = 5
"""Before any evidence the dispersion is 1, with the weight of this many groups."""
_MIN_DISPERSION = 0.5
"""Groups that all split evenly show no scatter. This floor stops their interval from vanishing."""
_MAX_REACH = 256
_MAX_STEPS = 400
_TOLERANCE = 1e-8
_FAST_FALL = 0.1
"""The Hessian is reused while a step's expected gain is below this share of the last step's."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The parameters in Elo, with a mean of 0 in each pool."""

    elo: Floats
    pool: Ints
    """Players that met, directly or through other players, share a label. So do terms."""
    groups: Floats
    """How many groups each parameter had a part in. Repeats count by their weight."""
    confounded: Flags
    """Parameters that more matches of these same line-ups could not determine."""
    sandwich: Floats
    """The covariance that the groups' own scatter implies."""
    model: Floats
    """The covariance that the model implies, scaled by the dispersion of the whole board."""
    inverse: Floats
    """The inverse of the information: the covariance, in log-odds, if matches were independent."""
    dispersion: float

    def covariance(self) -> Floats:
        """Blends `sandwich` with `model`, since the sandwich is too narrow with few groups."""
        trust = _trust(self.groups)
        own, rest = np.sqrt(trust), np.sqrt(1 - trust)
        return own[:, None] * self.sandwich * own + rest[:, None] * self.model * rest

    def gap_sd(self) -> Floats:
        """The standard deviation of the difference between any two parameters of a pool."""
        trust = _trust(np.minimum.outer(self.groups, self.groups))
        variance = trust * gap_variances(self.sandwich) + (1 - trust) * gap_variances(self.model)
        return np.sqrt(variance)


def fit(model: Model, prior_sd: float, bounds: Mapping[int, Bound]) -> Fit:
    """`bounds` holds the players that have a perfect or a zero score."""
    played = model.outcomes.groups()
    pool, groups = _pools(model), _groups(model, played)

    # The likelihood ignores a pool's mean, and the prior puts it at 0. Fixing it there directly
    # gives the same fit, and keeps the equations well conditioned however weak the prior is.
    same_pool = np.equal.outer(pool, pool)
    pool_mean = same_pool / same_pool.sum(axis=1)
    prior = (ELO / prior_sd) ** 2 * np.eye(model.size)
    penalty = prior + pool_mean

    point = model.at(np.zeros(model.size))
    information = model.information(point)
    values, vectors = np.linalg.eigh(information + pool_mean)
    confounded = np.sum(vectors[:, values < 1e-12 * values[-1]] ** 2, axis=1) > 1e-6
    parameters, point, information = _newton(model, penalty, point, information)

    gradients = model.outcome_gradients(point)
    scores = played @ gradients
    scatter = cross(scores, np.ones(scores.shape[0]), scores)
    centre = np.eye(model.size) - pool_mean
    inverse = centre @ np.linalg.inv(information + penalty) @ centre
    dispersion = _dispersion(inverse, scatter, information, model.outcomes.group_weight.sum())
    scatter_of_matches = cross(gradients, model.outcomes.evidence, gradients)
    dispersion = max(dispersion, _least_dispersion(inverse, scatter, scatter_of_matches))
    fitted = Fit(
        elo=ELO * (centre @ parameters),
        pool=pool,
        groups=groups,
        confounded=confounded,
        sandwich=ELO**2 * inverse @ (scatter + prior) @ inverse,
        model=ELO**2 * inverse @ (dispersion * information + prior) @ inverse,
        inverse=inverse,
        dispersion=dispersion,
    )
    # A perfect or zero score shows no scatter, so its variance is far too small: 1000-0 would claim
    # odds of 1500 to 1. So we find how far the rating can move until the score has a 2.5% chance.
    limit = math.log(40) * max(dispersion, 1)
    reach = {
        player: min(_reach(model.loss_if_moved(point, player), bound, limit), Z95 * prior_sd)
        for player, bound in bounds.items()
    }
    return _widened(fitted, reach, centre)


def _groups(model: Model, played: Sparse) -> Floats:
    """How many groups each parameter had a part in. `played` is groups by outcomes."""
    outcome = model.outcomes.seat_outcome
    groups = np.zeros(model.size)
    for parameter in model.seat_parameters:
        present = played @ incidence(outcome, parameter, model.size)
        groups += times(present.sign().T, model.outcomes.group_weight)
    return groups


def _reach(loss: Callable[[float], float], bound: Bound, limit: float) -> float:
    """How far a rating can move towards its bound before the loss passes the limit, in Elo."""
    sign = -1 if bound is Bound.LOWER else 1
    near, far = 0.0, 4.0
    while far < _MAX_REACH and loss(sign * far) < limit:
        near, far = far, 2 * far
    while far - near > 1e-3:
        middle = (near + far) / 2
        near, far = (middle, far) if loss(sign * middle) < limit else (near, middle)
    return ELO * far


def _widened(fitted: Fit, reach: Mapping[int, float], centre: Floats) -> Fit:
    """Adds variance until every gap to one of these players has a margin of at least its reach."""
    if not reach:
        return fitted
    gaps = fitted.gap_sd() ** 2
    np.fill_diagonal(gaps, np.inf)
    extra = np.zeros(len(gaps))
    for player in sorted(
        reach, key=lambda player: (-reach[player], round(float(fitted.elo[player])))
    ):
        narrowest = np.min((gaps[player] + extra)[fitted.pool == fitted.pool[player]])
        extra[player] = max((reach[player] / Z95) ** 2 - narrowest, 0)
    added = centre * extra @ centre
    return replace(fitted, sandwich=fitted.sandwich + added, model=fitted.model + added)


def distances(links: Flags, start: int) -> Ints:
    """The fewest steps from `start` to each node of a directed graph, or -1 if there is no path."""
    steps = np.full(len(links), -1)
    frontier = np.arange(len(links)) == start
    while frontier.any():
        steps[frontier] = steps.max() + 1
        frontier = links[frontier].any(axis=0) & (steps < 0)
    return steps


def _pools(model: Model) -> Ints:
    outcome = model.outcomes.seat_outcome
    contested = np.bincount(model.outcomes.side_outcome) > 1
    # Linking each seat to the next is enough to connect all the seats of a match.
    linked = (contested[outcome] & ~run_starts(outcome))[1:]
    met = np.zeros((model.size, model.size), dtype=np.bool_)
    for parameter in model.seat_parameters:
        met[parameter[:-1][linked], parameter[1:][linked]] = True
    return _components(met | met.T)


def _components(links: Flags) -> Ints:
    label = np.full(len(links), -1)
    for node in range(len(links)):
        if label[node] < 0:
            label[distances(links, node) >= 0] = node
    return label


def _newton(
    model: Model, penalty: Floats, point: Evaluation, information: Floats
) -> tuple[Floats, Evaluation, Floats]:
    """Maximises the posterior, starting from zero. A step that overshoots is halved until it gains.

    The information costs as much as many steps, so it is computed again only when progress slows,
    and to confirm the maximum.
    """
    parameters = np.zeros(model.size)
    height, last_gain, stale = point.log_likelihood, math.inf, False
    for _ in range(_MAX_STEPS):
        gradient = model.gradient(point) - penalty @ parameters
        step = np.linalg.solve(information + penalty, gradient)
        # Near the maximum, rounding hides the gain of a step that is still worth taking.
        rounding = 1e-12 * (abs(height) + model.choice_count.sum())
        gain = float(gradient @ step)
        converged = np.abs(step).max() < _TOLERANCE or gain < _TOLERANCE * rounding
        if stale and (converged or gain > _FAST_FALL * last_gain):
            information, stale = model.information(point), False
            continue
        if converged:
            break
        while True:
            trial = parameters + step
            point = model.at(trial)
            reached = point.log_likelihood - float(trial @ penalty @ trial) / 2
            if reached >= height - rounding:
                break
            step /= 2
        parameters, height, last_gain, stale = trial, reached, gain, True
    return parameters, point, model.information(point) if stale else information


def _dispersion(inverse: Floats, scatter: Floats, information: Floats, groups: float) -> float:
    """How much more the groups scatter than independent matches would.

    Repeats within a group raise it. Draws, and luck that cancels out, lower it. It is estimated for
    the whole board, because one bot may have too few groups.
    """
    fitted = float(np.sum(inverse * information))
    if fitted <= 0:
        return 1.0
    # The fit uses up some of the scatter: one group's worth for each parameter it determines.
    spare = max(groups - fitted, groups / 4)
    seen = groups * float(np.sum(inverse * scatter)) / fitted
    weight = _UNIT_DISPERSION_WEIGHT
    return (seen + weight) / (spare + weight)


def _least_dispersion(inverse: Floats, of_groups: Floats, of_matches: Floats) -> float:
    """A floor that rises to the design effect where the matches of a group tend to end alike.

    A fit to few groups follows them so closely that little scatter is left to see. It shrinks that
    of the groups and that of their matches alike, so the ratio of the two still holds.
    """
    effect = float(np.sum(inverse * of_groups) / max(np.sum(inverse * of_matches), _TOLERANCE))
    return max(min(_MIN_DISPERSION * effect**2, effect), _MIN_DISPERSION)


def _trust(groups: Floats) -> Floats:
    return groups / (groups + _MODEL_WEIGHT)


def gap_variances(covariance: Floats) -> Floats:
    """The variance of the difference between each two variables."""
    variance = np.diag(covariance)
    return np.maximum(np.add.outer(variance, variance) - 2 * covariance, 0)

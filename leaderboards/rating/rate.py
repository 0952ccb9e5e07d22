"""Turns a board's results into its leaderboard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from statistics import NormalDist

import numpy as np

from leaderboards.rating import notes, records, roles, scores
from leaderboards.rating.findings import with_findings
from leaderboards.rating.fit import Fit, fit
from leaderboards.rating.head_to_head import SidePairs
from leaderboards.rating.leaderboard import Advantage, Leaderboard, Ranking, Row
from leaderboards.rating.matrices import incidence, times
from leaderboards.rating.misfits import find_misfits
from leaderboards.rating.model import Model
from leaderboards.rating.outcomes import Outcomes, merge
from leaderboards.rating.records import WinDrawLoss
from leaderboards.rating.results import BoardResults, Floats, Ints, RatedBot
from leaderboards.rating.scale import ELO_SCALE, MEAN, Z95, Bound, ScoreScale

__all__ = ["Advantage", "Bound", "Leaderboard", "Row", "WinDrawLoss", "anchor_names", "rate"]

DEFAULT_PRIOR_SD = 1000.0
_ROUGH = 2
"""A bot is roughly placed if its surest gap is this many times less sure than the median bot's."""
_ENOUGH_MATCHES = 10
"""A bot with this many has a rank, however many the others have."""


def rate(
    results: BoardResults,
    *,
    prior_sd: float = DEFAULT_PRIOR_SD,
    anchor: tuple[str, float] | None = None,
) -> Leaderboard:
    """Fits all the results at once. An anchor that has no rating on this board gets a note."""
    players = len(results.players)
    if not len(results.match):
        nothing = np.zeros((players, players, 3), dtype=np.int64)
        return _unrated(results, _counted(results, None), nothing, 0, notes.NO_MATCHES)
    outcomes = merge(results)
    model = Model(outcomes, players)
    rows = scores.with_mean_scores(results, _counted(results, model))
    pairs = SidePairs(outcomes, players)
    meetings = pairs.meetings()
    counts_seats = bool(meetings.trace().any() or np.bincount(outcomes.side_outcome).max() > 2)
    meetings[np.diag_indices(players)] = 0
    matches = len(outcomes.match_outcome)
    if results.decisions == 0:
        board = _unrated(results, rows, meetings, matches, notes.NO_DECISIONS)
        return replace(board, counts_seats=counts_seats)

    bounds = {player: bound for player in range(players) if (bound := _bound(meetings[player]))}
    fitted = fit(model, prior_sd, bounds)
    covariance, gap_sd = fitted.covariance(), fitted.gap_sd()
    ranking = Ranking(ELO_SCALE, fitted.elo, covariance, gap_sd)
    if results.by_score and results.score is not None:
        ranking, rows = scores.rank_by_score(results, results.score, fitted.pool[:players], rows)
    # What the fit to the wins has found would mislead on a board where wins don't count.
    by_wins = ranking.scale == ELO_SCALE
    pools = _pools(results, fitted, ranking.strength)
    provisional = _provisional(outcomes, meetings)
    ranked = [[player for player in pool if not provisional[player]] for pool in pools]
    rated = sorted(chain(*pools), key=provisional.__getitem__)
    fixed = anchor_names(results.players).get(anchor[0]) if anchor else None
    if fixed is not None and not _is_rated(fitted, fixed):
        fixed = None

    for pool_number, pool in enumerate(pools, 1):
        shift, sd = MEAN, np.sqrt(np.maximum(np.diag(covariance), 0))
        if anchor and fixed is not None and fitted.pool[fixed] == fitted.pool[pool[0]]:
            shift, sd = anchor[1] - fitted.elo[fixed], gap_sd[fixed]
        members = np.flatnonzero(fitted.pool == fitted.pool[pool[0]])
        field_sd = _field_sd(members, bounds, covariance, gap_sd)
        for player in pool:
            elo, margin = float(fitted.elo[player] + shift), float(Z95 * sd[player])
            rows[player] = replace(
                rows[player],
                elo=elo,
                low=elo - margin,
                high=elo + margin,
                margin=float(Z95 * field_sd[player]),
                bound=bounds.get(player),
                pool=pool_number,
                provisional=provisional[player],
            )
    for pool in filter(None, ranked):
        for rank, (player, tier, chance) in enumerate(_tiers(pool, ranking, results.identical), 1):
            rows[player] = replace(rows[player], rank=rank, tier=tier, stronger_than_next=chance)

    order = rated + [player for player in _by_name(results) if rows[player].elo is None]
    remarks = [*results.notes, *notes.on_rows([rows[player] for player in order])]
    if not by_wins:
        remarks.insert(0, notes.BY_SCORE)
    if confounded := [rows[player].bot for player in rated if fitted.confounded[player]]:
        remarks.append(notes.confounded(confounded))
    for pool in ranked:
        if by_wins and (leaders := _unbeaten(pool, meetings)):
            remarks.append(notes.unbeaten([rows[player].bot for player in leaders]))
    if hidden := sum(row.matches > 0 for row in rows) - sum(rows[p].matches > 0 for p in order):
        remarks.append(notes.superseded(hidden))
    if anchor:
        remarks.append(notes.no_anchor(anchor[0]) if fixed is None else notes.anchored(*anchor))
    board = Leaderboard(
        board=results.board,
        matches=matches,
        notes=remarks,
        rows=[rows[player] for player in order],
        advantages=list(roles.advantages(results.roles, model, fitted, gap_sd)),
        anchor=None if fixed is None else rows[fixed].bot,
        meetings=meetings[order][:, order],
        covariance=ranking.covariance[rated][:, rated],
        gap_sd=ranking.gap_sd[rated][:, rated],
        scale=ranking.scale,
        score_against=None if ranking.against is None else ranking.against[order][:, order],
        matchups=roles.matchups(results.roles, model, fitted, gap_sd) if by_wins else (),
        counts_seats=counts_seats,
        superseded_meetings=np.delete(meetings[order], order, axis=1).sum(axis=1),
    )
    return with_findings(
        board,
        results,
        [row.bot for row in rows],
        order,
        find_misfits(model, fitted, pairs, meetings, rated) if by_wins else (),
    )


def _field_sd(
    pool: Ints, bounds: Mapping[int, Bound], covariance: Floats, gap_sd: Floats
) -> Floats:
    """The standard deviation of each rating's distance from the mean of the well-measured bots.

    A bot far from all others, such as `random`, is placed only roughly. Measured from it, or from a
    mean that includes it, every interval would be wide even where the order is certain.
    """
    field = np.setdiff1d(pool, list(bounds)).astype(np.int64)
    if len(field) < 2:
        field = pool.astype(np.int64)
    nearest = np.partition(gap_sd[np.ix_(field, field)], 1, axis=1)[:, 1]
    field = field[nearest <= _ROUGH * np.median(nearest)]
    with_field = covariance[:, field].mean(axis=1)
    variance = np.diag(covariance) - 2 * with_field + with_field[field].mean()
    return np.asarray(np.sqrt(np.maximum(variance, 0)))


def _provisional(outcomes: Outcomes, meetings: Ints) -> list[bool]:
    """Whether each player has too few results for a rank.

    It needs a third of what the others have, but at least 2 and at most `_ENOUGH_MATCHES`.
    """
    played = incidence(outcomes.seat_outcome, outcomes.seat_player, len(meetings)).T
    # A bot that has met most of the field is not to blame if the others only repeat their games.
    has_met_most = meetings.any(axis=2).mean(axis=1) >= 0.5
    counted, weighted = (
        times(played, outcomes.count.astype(float)),
        times(played, outcomes.evidence),
    )
    matches = np.where(has_met_most, counted, weighted.round())
    # In real results most players have one or two games, so the median is that of the seats.
    typical = np.quantile(matches, 0.5, method="inverted_cdf", weights=matches)
    return list(map(bool, matches < np.clip(typical / 3, 2, _ENOUGH_MATCHES)))


def _labels(players: Sequence[RatedBot]) -> list[str]:
    """What each player is called: its name, with its version where the name alone is ambiguous."""
    shown = Counter(player.name for player in players if player.shown)
    return [
        player.name if player.shown and shown[player.name] == 1 else player.full_name
        for player in players
    ]


def anchor_names(players: Sequence[RatedBot]) -> dict[str, int]:
    """The names by which an anchor may be given, and the player that each means."""
    full_names = {player.full_name: index for index, player in enumerate(players)}
    return full_names | {label: index for index, label in enumerate(_labels(players))}


def _counted(results: BoardResults, model: Model | None) -> list[Row]:
    """An unrated row for each player."""
    players = len(results.players)
    shape = players, len(results.roles), 3
    totals: Ints = np.zeros((players, 3), dtype=np.int64)
    matches_in_role: Ints = np.zeros(shape, dtype=np.int64)
    seats_in_role = matches_in_role
    average_points = np.zeros(players)
    if model is not None:
        outcomes = model.outcomes
        totals = records.by_match(outcomes, outcomes.seat_player, players)
        owner, owners = outcomes.seat_player * shape[1] + outcomes.seat_role, players * shape[1]
        matches_in_role = records.by_match(outcomes, owner, owners).reshape(shape)
        seats_in_role = records.by_seat(outcomes, owner, owners).reshape(shape)
        average_points = records.average_points(model)

    def by_role(counts: Ints) -> dict[str, WinDrawLoss]:
        in_roles = sorted(zip(results.roles, counts.tolist(), strict=True))
        return {role: WinDrawLoss(*record) for role, record in in_roles if role and any(record)}

    faults = records.faults(results)
    rows = []
    for index, label in enumerate(_labels(results.players)):
        record = WinDrawLoss(*totals[index].tolist())
        seats = WinDrawLoss(*seats_in_role[index].sum(axis=0).tolist())
        average = float(average_points[index] / seats.matches) if seats.matches else None
        rows.append(
            Row(
                bot=label,
                matches=record.matches,
                wins=record.wins,
                draws=record.draws,
                losses=record.losses,
                faults=int(faults[index]),
                version=results.players[index].version,
                remote=results.players[index].remote,
                roles=by_role(matches_in_role[index]),
                seat_wins=seats.wins,
                seat_draws=seats.draws,
                seat_losses=seats.losses,
                win_rate=seats.score,
                average_win_rate=average,
                seat_roles=by_role(seats_in_role[index]),
            )
        )
    return rows


def _by_name(results: BoardResults) -> list[int]:
    shown = (index for index, player in enumerate(results.players) if player.shown)
    return sorted(shown, key=lambda index: results.players[index].full_name)


def _unrated(
    results: BoardResults, rows: Sequence[Row], meetings: Ints, matches: int, note: str
) -> Leaderboard:
    order = _by_name(results)
    return Leaderboard(
        board=results.board,
        matches=matches,
        notes=[*results.notes, note],
        rows=[rows[player] for player in order],
        advantages=[],
        anchor=None,
        meetings=meetings[order][:, order],
        covariance=np.zeros((0, 0)),
        gap_sd=np.zeros((0, 0)),
        scale=ScoreScale() if results.by_score else ELO_SCALE,
        superseded_meetings=np.delete(meetings[order], order, axis=1).sum(axis=1),
    )


def _is_rated(fitted: Fit, player: int) -> bool:
    return bool(np.count_nonzero(fitted.pool == fitted.pool[player]) > 1)


def _pools(results: BoardResults, fitted: Fit, strength: Floats) -> list[list[int]]:
    """The shown players that have a rating, by pool. The largest pool and best player are first."""
    pools: dict[int, list[int]] = {}
    for player in _by_name(results):
        if _is_rated(fitted, player):
            pools.setdefault(int(fitted.pool[player]), []).append(player)
    for pool in pools.values():
        # Equal ratings are ordered by name, so that rounding errors can't change the order.
        pool.sort(key=lambda player: -round(float(strength[player]), 4))
    return sorted(pools.values(), key=len, reverse=True)


def _tiers(
    pool: Sequence[int], ranking: Ranking, identical: Sequence[Sequence[int]]
) -> Iterator[tuple[int, int, float | None]]:
    """Each player with its tier and its chance of being stronger than the next."""
    tier = 1
    for player, below in pairwise(pool):
        z = float(
            (ranking.strength[player] - ranking.strength[below]) / ranking.gap_sd[player, below]
        )
        if any(player in same and below in same for same in identical):
            z = 0.0  # Their gap is known to be luck, however large it is.
        yield player, tier, NormalDist().cdf(z)
        tier += z > Z95
    yield pool[-1], tier, None


def _bound(meetings: Ints) -> Bound | None:
    ahead, level, behind = meetings.sum(axis=0)
    if level or bool(ahead) == bool(behind):
        return None
    return Bound.LOWER if ahead else Bound.UPPER


def _unbeaten(pool: Sequence[int], meetings: Ints) -> Sequence[int]:
    """The leaders who together have a perfect score against the rest, if no bound shows that."""
    among = meetings[pool][:, pool]
    conceded = among[:, :, 1] + among[:, :, 2]
    for cut in range(2, len(pool) - 1):
        if not conceded[:cut, cut:].any() and among[:cut, cut:].any():
            above, below = pool[cut - 1], pool[cut]
            if not (_bound(meetings[above]) or _bound(meetings[below])):
                return pool[:cut]
    return []

"""Turns the leaderboards of a final into points, and several finals into overall standings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from arena.competition.registry.records import FinalTerms, Points
from arena.competition.rules.finals import baseline_key
from arena.competition.rules.rounds import Round
from arena.config.rounds import PointsRule
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from leaderboards.output.tables import rating_cells
from leaderboards.rating.leaderboard import Leaderboard, Row
from leaderboards.rating.notes import NO_DECISIONS
from leaderboards.rating.points import Comparison, rank_ranges, shared_ranks, strengths_for_ranks
from leaderboards.rating.results import Floats
from leaderboards.rating.scale import Bound
from leaderboards.rating.standings import DRAWS, EXPECTED_RANK, BoardPoints, Placing, Standings

FIGURES = "elo", "low", "high", "score", "score_low", "score_high"
_OPEN_ENDS = ("low", Bound.UPPER), ("high", Bound.LOWER)


@dataclass(frozen=True)
class RoundResults:
    """What has been played in a ladder or a final."""

    versions: Mapping[str, BotVersion]
    """The version by which each team is ranked. Other bots take no rank."""
    leaderboards: Mapping[str, Leaderboard]
    exclusions: Sequence[Exclusion]


def award_points(terms: FinalTerms, results: RoundResults) -> Points:
    """With N teams that have a bot, rank R on a board gives 100 × weight × (N − R + 1) / N."""
    bots, random = results.versions, np.random.default_rng(0)
    placings = {team: Placing(team, bot.version, teams=len(bots)) for team, bot in bots.items()}
    luck = {team: np.zeros(DRAWS) for team in bots}
    notes, baselines = [], []
    for board, weight in terms.weights.items():
        out = {each.bot: each for each in results.exclusions if each.board == board}
        for team in (team for team, bot in bots.items() if bot.key in out):
            note = f"{placings[team].note} {out[bots[team].key]}".lstrip()
            placings[team] = replace(placings[team], note=note)
        playing = [team for team, bot in bots.items() if bot.plays(board)]
        rated, step = results.leaderboards.get(board), 100 * weight / max(len(bots), 1)
        if rated and NO_DECISIONS in rated.notes:
            notes.append(f"{board} gives no points. {NO_DECISIONS}")
        elif rated and (teams := rated.strengths().keys() & playing):
            on_board, possible = _on_board(rated, teams, terms)
            baselines += [name for each in on_board for name in each.baselines]
            for each in on_board:
                given = BoardPoints(weight, len(bots), each.rank_for_points(board))
                placings[each.team] = _add(placings[each.team], each, given.points)
                luck[each.team] += step * given.rank
            for team, ranks in zip(possible.names, possible.possible_ranks(random).T, strict=True):
                luck[team] -= step * ranks
        elif len(alone := [team for team in playing if bots[team].key not in out]) == 1:
            first = Placing(alone[0], ranks={board: 1})
            placings[first.team] = _add(placings[first.team], first, 100 * weight)
        else:
            notes.append(f"{board} gives no points, since no team's bot is rated on it.")
    standings = Standings(
        *("", list(terms.weights), [], notes, False, terms.weights),
        baselines=list(dict.fromkeys(baselines)),
        by_expected_rank=terms.points is PointsRule.EXPECTED_RANK,
    )
    return ranked(standings, list(placings.values()), luck)


def ranked(standings: Standings, placings: Sequence[Placing], luck: Mapping[str, Floats]) -> Points:
    """Ranks the placings by their points. `luck` has each team's column of `Points.luck`."""
    points = {each.team: each.points for each in placings}
    ranks, ranges = shared_ranks(points), rank_ranges(points, luck)
    ordered = [
        replace(
            each,
            rank=(rank := ranks[each.team]),
            best_rank=min(ranges[each.team][0], rank),
            worst_rank=max(ranges[each.team][1], rank),
        )
        for each in sorted(placings, key=lambda each: (ranks[each.team], each.team))
    ]
    columns = np.array([luck[each.team] for each in ordered]).reshape(len(ordered), DRAWS).T
    return Points(replace(standings, placings=ordered), columns)


def combine(finals: Sequence[tuple[Round, Points]]) -> Standings:
    """Each round gives its weight times the team's points in it, scaled to be out of 100."""
    placings: dict[str, Placing] = {}
    luck: dict[str, Floats] = {}
    for round, final in finals:
        scale = final.standings.out_of_100(1)
        for each, column in zip(final.standings.placings, final.luck.T, strict=True):
            assert each.rank is not None
            points = each.points * scale
            in_round = Placing(
                each.team,
                ranks={round.name: each.rank},
                figures={round.name: {"points": points}},
                ratings={round.name: f"{points:.1f}"},
            )
            so_far = replace(placings.get(each.team, Placing(each.team)), version=each.version)
            placings[each.team] = _add(so_far, in_round, round.weight * points)
            luck[each.team] = luck.get(each.team, 0.0) + round.weight * scale * column
    weights = {round.name: round.weight for round, _ in finals}
    standings = Standings("", list(weights), [], [], False, weights, is_of_rounds=True)
    return ranked(standings, list(placings.values()), luck).standings


def _add(placing: Placing, more: Placing, points: float) -> Placing:
    """Adds what a team got on one more board."""
    return replace(
        placing,
        points=placing.points + points,
        ranks={**placing.ranks, **more.ranks},
        baselines={**placing.baselines, **more.baselines},
        figures={**placing.figures, **more.figures},
        ratings={**placing.ratings, **more.ratings},
    )


def _on_board(
    rated: Leaderboard, teams: Collection[str], terms: FinalTerms
) -> tuple[list[Placing], Comparison]:
    """Returns the teams' placings on one board, without points, and their comparison."""
    board, among_teams = rated.board, Comparison(rated, teams)
    strengths = {team: value for team, value in strengths_for_ranks(rated).items() if team in teams}
    expected: Mapping[str, float] = {}
    if terms.points is PointsRule.EXPECTED_RANK:
        strengths, expected = among_teams.strengths(), among_teams.expected_ranks()
    with_baselines = Comparison(rated, {*teams, *terms.baselines})
    headings = {
        baseline_key(name, board, terms.weights): name
        for name in terms.baselines
        if name in with_baselines.names
    }
    rows, placings = {row.bot: row for row in rated.rows}, []
    for team, rank in shared_ranks(strengths).items():
        figures = _figures(rows[team]) | ({EXPECTED_RANK: expected[team]} if expected else {})
        placings.append(
            Placing(
                team,
                ranks={board: rank},
                baselines={key: with_baselines.beats(team, name) for key, name in headings.items()},
                figures={board: figures},
                ratings={board: _rating_text(rated, rows[team])},
            )
        )
    return placings, among_teams


def _figures(row: Row) -> dict[str, float]:
    closed = (name for name in FIGURES if (name, row.bound) not in _OPEN_ENDS)
    return {name: value for name in closed if (value := getattr(row, name)) is not None}


def _rating_text(board: Leaderboard, row: Row) -> str:
    value, interval = rating_cells(row.rating, board.scale)
    if (rating := row.rating) and not rating.bound:
        ends = rating.value - rating.margin, rating.value + rating.margin
        interval = " to ".join(map(board.scale.format, ends))
    return f"{value} ({'too few results' if row.provisional else interval})"

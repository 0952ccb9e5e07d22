"""Works out each team's rank on every board, and its points overall."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from arena.competition.entries import entries, withdrawn_teams
from arena.competition.registry import Registry, Submission, SubmissionState
from arena.competition.rounds import Round
from arena.config.competition import Competition, PointsRule
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from leaderboards.notes import NO_DECISIONS
from leaderboards.points import BaselineResult, Comparison, ScoredBoard, rank_ranges, shared_ranks
from leaderboards.site.content import Overall, Placing
from leaderboards.standings import Leaderboard, Row
from leaderboards.tables import rating_cells

_WHY_NOT_RANKED = {
    SubmissionState.PENDING: "its bot is still to be checked for this round",
    SubmissionState.FAILED: "its bot failed the check for this round",
    SubmissionState.QUALIFIED: "its bot has not played",
}


@dataclass(frozen=True)
class BoardRank:
    rank: int
    row: Row | None = None
    """This is None for a bot that had no opponent."""
    rating: str = ""
    """The rating and its interval, as text."""
    points: float | None = None
    """In the overall standings, the points out of 100 in this round."""
    expected_rank: float | None = None
    """It is set if it gives the points."""


@dataclass
class Standing:
    team: str
    version: str = ""
    note: str = ""
    places: dict[str, BoardRank] = field(default_factory=dict)
    points: float = 0.0
    rank: int | None = None
    submission: Submission | None = None
    """The submission of the version that is ranked."""
    best_rank: int | None = None
    worst_rank: int | None = None
    """The results can't tell it from the other teams between these two ranks."""
    baselines: dict[str, BaselineResult] = field(default_factory=dict)


@dataclass(frozen=True)
class Standings:
    weights: Mapping[str, float]
    """The weight of each board, or in the overall standings, of each round."""
    rows: Sequence[Standing]
    notes: Sequence[str]
    """They say why some boards give no points."""
    doubt: str | None
    """Why they may still change, or None if they are final."""
    is_overall: bool = False
    baselines: Sequence[str] = ()
    """The keys of each row's `baselines`."""
    scored: Sequence[ScoredBoard] = field(default=(), compare=False)

    @property
    def provisional(self) -> bool:
        return self.doubt is not None

    @property
    def boards(self) -> list[str]:
        return list(self.weights)

    @property
    def by_expected_rank(self) -> bool:
        return any(place.expected_rank for row in self.rows for place in row.places.values())

    def out_of_100(self, points: float) -> float:
        return points / (sum(self.weights.values()) or 1)


@dataclass(frozen=True)
class RoundResults:
    """What has been played in a ladder or a final."""

    versions: Mapping[str, BotVersion]
    """The version by which each team is ranked. Other bots take no rank."""
    leaderboards: Mapping[str, Leaderboard]
    exclusions: Sequence[Exclusion]


def standings(
    round: Round, registry: Registry, results: RoundResults, doubt: str | None
) -> Standings:
    """With N teams that have a bot, rank R on a board gives 100 × weight × (N − R + 1) / N."""
    config, shown = round.config, results.versions
    table = _teams(round, registry, shown)
    entered = {name: standing for name, standing in table.items() if standing.version}
    weights = {board: config.weights.get(board, 1.0) for board in config.games}
    notes, scored = [], []
    for board in weights:
        out = {entry.bot: entry for entry in results.exclusions if entry.board == board}
        for name, standing in entered.items():
            if shown[name].key in out:
                standing.note = f"{standing.note} {out[shown[name].key]}".lstrip()
        playing = [name for name in entered if shown[name].plays(board)]
        rated = results.leaderboards.get(board)
        places = _places(rated, set(playing), config.points) if rated else {}
        if rated and NO_DECISIONS in rated.notes:
            notes.append(f"{board} gives no points. {NO_DECISIONS}")
        elif not places and len(alone := [n for n in playing if shown[n].key not in out]) == 1:
            places = {alone[0]: BoardRank(1)}
        elif not places:
            notes.append(f"{board} gives no points, since no team's bot is rated on it.")
        ranks = {name: place.expected_rank or place.rank for name, place in places.items()}
        if rated and len(ranks) > 1:
            scored.append(ScoredBoard(rated, ranks, 100 * weights[board] / len(entered)))
        for name, place in places.items():
            share = 1 - (ranks[name] - 1) / len(entered)
            entered[name].places[board] = place
            entered[name].points += 100 * weights[board] * share
    baselines = _judge_baselines(config, results.leaderboards, entered)
    rows = _ranked(table, scored)
    return Standings(weights, rows, notes, doubt, baselines=baselines, scored=scored)


def combine(
    finals: Sequence[tuple[Round, Standings]],
    registry: Registry,
    notes: Sequence[str],
    doubt: str | None,
) -> Standings:
    """Each round gives its weight times the team's points in it, scaled to be out of 100."""
    table = {team.name: Standing(team.name, note=team.public_note) for team in registry.teams()}
    for round, final in finals:
        for row in final.rows:
            if row.rank is not None:
                points = final.out_of_100(row.points)
                standing = table[row.team]
                standing.places[round.name] = BoardRank(row.rank, None, f"{points:.1f}", points)
                standing.points += round.weight * points
                standing.version, standing.submission = row.version, row.submission
    for row in finals[-1][1].rows:
        if not table[row.team].places:
            table[row.team].note = row.note
    weights = {round.name: round.weight for round, _ in finals}
    scored = [
        board._replace(step=round.weight * final.out_of_100(board.step))
        for round, final in finals
        for board in final.scored
    ]
    return Standings(weights, _ranked(table, scored), notes, doubt, is_overall=True)


def _teams(
    round: Round, registry: Registry, versions: Mapping[str, BotVersion]
) -> dict[str, Standing]:
    """Returns a row for every team, with its version or the reason why it has none."""
    entered, withdrawn = entries(registry, round), withdrawn_teams(registry, round)
    table = {}
    for team in registry.teams():
        row = table[team.name] = Standing(team.name)
        entry = entered.get(team.name)
        if team.disqualified is not None:
            row.note = team.public_note
        elif bot := versions.get(team.name):
            is_entry = entry and entry.package.key == bot.key
            row.version, row.submission = (
                bot.version,
                entry if is_entry else registry.qualified(bot),
            )
        elif entry:
            row.note = _WHY_NOT_RANKED[entry.state]
        else:
            row.note = "withdrew its bot" if team.name in withdrawn else "no working bot"
    return table


def _ranked(table: Mapping[str, Standing], scored: Sequence[ScoredBoard]) -> list[Standing]:
    points = {name: row.points for name, row in table.items() if row.version}
    ranges = rank_ranges(points, scored)
    for name, rank in shared_ranks(points).items():
        row, (best, worst) = table[name], ranges[name]
        row.rank, row.best_rank, row.worst_rank = rank, min(best, rank), max(worst, rank)
    return sorted(table.values(), key=lambda row: (row.rank or len(table) + 1, row.team))


def _places(board: Leaderboard, teams: Collection[str], rule: PointsRule) -> dict[str, BoardRank]:
    def place(name: str, rank: int) -> BoardRank:
        row = rows[name]
        value, interval = rating_cells(row.rating, board.scale)
        if (rating := row.rating) and not rating.bound:
            ends = rating.value - rating.margin, rating.value + rating.margin
            interval = " to ".join(map(board.scale.format, ends))
        return BoardRank(rank, row, f"{value} ({interval})", expected_rank=expected.get(name))

    rows = {row.bot: row for row in board.rows}
    strengths = {name: value for name, value in board.strengths().items() if name in teams}
    expected: dict[str, float] = {}
    if strengths and rule is PointsRule.EXPECTED_RANK:
        comparison = Comparison(board, teams)
        strengths, expected = comparison.strengths(), comparison.expected_ranks()
    return {name: place(name, rank) for name, rank in shared_ranks(strengths).items()}


def _judge_baselines(
    config: Competition, leaderboards: Mapping[str, Leaderboard], teams: Mapping[str, Standing]
) -> list[str]:
    """Fills in whether each team beats each baseline, and returns the headings of those results."""
    headings = []
    for board in dict.fromkeys(config.games) if config.final.baselines else ():
        if (rated := leaderboards.get(board)) is None or not rated.strengths():
            continue
        comparison = Comparison(rated, {*teams, *config.final.baselines})
        for baseline in dict.fromkeys(config.final.baselines):
            if baseline in comparison.names:
                headings.append(baseline if len(config.games) == 1 else f"{baseline} at {board}")
                for name in teams.keys() & comparison.names:
                    teams[name].baselines[headings[-1]] = comparison.beats(name, baseline)
    return headings


def as_overall(table: Standings, title: str) -> Overall:
    def placing(row: Standing) -> Placing:
        ranks = {board: place.rank for board, place in row.places.items()}
        doubt = row.best_rank, row.worst_rank
        return Placing(
            row.team, row.version, row.rank, row.points, ranks, row.note, *doubt, row.baselines
        )

    placings = list(map(placing, table.rows))
    return Overall(
        *(title, table.boards, placings, table.notes, table.provisional, table.weights),
        baselines=table.baselines,
        by_expected_rank=table.by_expected_rank,
        is_of_rounds=table.is_overall,
    )

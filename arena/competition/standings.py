"""Works out each team's rank on every board, and its points overall."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from arena.competition.entries import entries, withdrawn_teams
from arena.competition.registry import Registry, Submission, SubmissionState
from arena.competition.rounds import Round
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from leaderboards.escape import csv_cell, strip_control
from leaderboards.notes import NO_DECISIONS
from leaderboards.scale import Bound
from leaderboards.site.content import Overall, Placing
from leaderboards.standings import Leaderboard, Row
from leaderboards.tables import rating_cells

_SCORE_FIELDS = "score", "score_low", "score_high"
_OPEN_ENDS = ("low", Bound.UPPER), ("high", Bound.LOWER)
_BOUNDS = "A perfect score gives only a lower limit (≥), and a zero score only an upper one (≤)."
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

    @property
    def provisional(self) -> bool:
        return self.doubt is not None

    @property
    def boards(self) -> list[str]:
        return list(self.weights)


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
    notes = []
    for board in weights:
        out = {entry.bot: entry for entry in results.exclusions if entry.board == board}
        for name, standing in entered.items():
            if shown[name].key in out:
                standing.note = f"{standing.note} {out[shown[name].key]}".lstrip()
        playing = [name for name in entered if shown[name].plays(board)]
        rated = results.leaderboards.get(board)
        places = _places(rated, playing) if rated else {}
        if rated and NO_DECISIONS in rated.notes:
            notes.append(f"{board} gives no points. {NO_DECISIONS}")
        elif not places and len(alone := [n for n in playing if shown[n].key not in out]) == 1:
            places = {alone[0]: BoardRank(1)}
        elif not places:
            notes.append(f"{board} gives no points, since no team's bot is rated on it.")
        for name, place in places.items():
            share = 1 - (place.rank - 1) / len(entered)
            entered[name].places[board] = place
            entered[name].points += 100 * weights[board] * share
    return Standings(weights, _ranked(table), notes, doubt)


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
                points = row.points / (sum(final.weights.values()) or 1)
                standing = table[row.team]
                standing.places[round.name] = BoardRank(row.rank, None, f"{points:.1f}", points)
                standing.points += round.weight * points
                standing.version, standing.submission = row.version, row.submission
    for row in finals[-1][1].rows:
        if not table[row.team].places:
            table[row.team].note = row.note
    weights = {round.name: round.weight for round, _ in finals}
    return Standings(weights, _ranked(table), notes, doubt, is_overall=True)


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


def _ranked(table: Mapping[str, Standing]) -> list[Standing]:
    for name, rank in _ranks(
        {name: row.points for name, row in table.items() if row.version}
    ).items():
        table[name].rank = rank
    return sorted(table.values(), key=lambda row: (row.rank or len(table) + 1, row.team))


def _places(board: Leaderboard, teams: Sequence[str]) -> dict[str, BoardRank]:
    def place(rank: int, row: Row) -> BoardRank:
        value, interval = rating_cells(row.rating, board.scale)
        if (rating := row.rating) and not rating.bound:
            ends = rating.value - rating.margin, rating.value + rating.margin
            interval = " to ".join(map(board.scale.format, ends))
        return BoardRank(rank, row, f"{value} ({interval})")

    ours = {row.bot: row for row in board.rows if row.bot in teams}
    ranks = _ranks({name: strength for name, strength in board.strengths().items() if name in ours})
    return {name: place(rank, ours[name]) for name, rank in ranks.items()}


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Scores that differ only by rounding errors share a rank."""
    return {
        name: 1 + sum(other > score + 1e-4 for other in scores.values())
        for name, score in scores.items()
    }


def as_overall(table: Standings, title: str) -> Overall:
    def placing(standing: Standing) -> Placing:
        ranks = {board: place.rank for board, place in standing.places.items()}
        return Placing(
            standing.team, standing.version, standing.rank, standing.points, ranks, standing.note
        )

    placings = list(map(placing, table.rows))
    return Overall(title, table.boards, placings, table.notes, table.provisional, table.weights)


def as_table(table: Standings) -> str:
    def cell(place: BoardRank | None) -> str:
        return f"#{place.rank}  {place.rating}" if place else "-"

    rows = [
        [
            *(
                standing.rank or "",
                strip_control(standing.team),
                standing.version,
                f"{standing.points:.1f}",
            ),
            *(cell(standing.places.get(board)) for board in table.boards),
            strip_control(standing.note),
        ]
        for standing in table.rows
    ]
    headers = ["#", "team", "version", "points", *table.boards, "note"]
    align = ("right", "left", "left", "right") if rows else None
    grid = tabulate(rows, headers, disable_numparse=True, colalign=align)
    places = [place for standing in table.rows for place in standing.places.values()]
    ratings = [place.row.rating for place in places if place.row]
    notes = [*table.notes, *[_BOUNDS] * any(rating and rating.bound for rating in ratings)]
    kind = "overall standings" if table.is_overall else "standings"
    heading = f"{'Provisional' if table.provisional else 'Final'} {kind}"
    return "\n\n".join(filter(None, [heading, grid, "\n".join(notes)]))


def as_csv(table: Standings) -> str:
    def figures(board: str) -> list[str]:
        if table.is_overall:
            return ["rank", "points"]
        rows = (team.places[board].row for team in table.rows if board in team.places)
        by_score = any(row and row.score is not None for row in rows)
        return ["rank", "elo", "low", "high", *_SCORE_FIELDS * by_score]

    columns = [(board, name) for board in table.boards for name in figures(board)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    headings = [csv_cell(" ".join(column)) for column in columns]
    writer.writerow(["rank", "team", "version", "points", *headings, "note", "provisional"])
    for team in table.rows:
        cells = [_figure(team.places.get(board), name) for board, name in columns]
        who = team.rank, csv_cell(team.team), team.version, round(team.points, 2)
        writer.writerow([*who, *cells, csv_cell(team.note), str(table.provisional).lower()])
    return text.getvalue().removesuffix("\n")


def _figure(place: BoardRank | None, name: str) -> float | None:
    """Returns a team's rank on a board, or a field of its row there. An open end is None."""
    if place is None or name == "rank":
        return place.rank if place else None
    if name == "points":
        return place.points and round(place.points, 2)
    if place.row is None or (name, place.row.bound) in _OPEN_ENDS:
        return None
    value: float | None = getattr(place.row, name)
    return value and round(value, 4 if name in _SCORE_FIELDS else 1)

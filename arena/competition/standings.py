"""Works out each team's rank on every board, and its points overall."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from arena.competition.registry import Team
from arena.config.competition import Competition
from arena.store.columns import rate_board, read_columns
from arena.store.reader import ResultsReader
from leaderboards.escape import csv_cell, strip_control
from leaderboards.notes import NO_DECISIONS
from leaderboards.scale import Bound
from leaderboards.site.content import Overall, Placing
from leaderboards.standings import Leaderboard, Row
from leaderboards.tables import rating_cells

_SCORE_FIELDS = "score", "score_low", "score_high"
_OPEN_ENDS = ("low", Bound.UPPER), ("high", Bound.LOWER)
_BOUNDS = "A perfect score gives only a lower limit (≥), and a zero score only an upper one (≤)."


@dataclass(frozen=True)
class BoardRank:
    rank: int
    row: Row | None = None
    """This is None for a bot that had no opponent."""
    rating: str = ""
    """The rating and its interval, as text."""


@dataclass
class Standing:
    team: str
    version: str = ""
    note: str = ""
    places: dict[str, BoardRank] = field(default_factory=dict)
    points: float = 0.0
    rank: int | None = None


@dataclass(frozen=True)
class Standings:
    weights: Mapping[str, float]
    """The weight of each board."""
    rows: Sequence[Standing]
    notes: Sequence[str]
    """They say why some boards give no points."""
    provisional: bool

    @property
    def boards(self) -> list[str]:
        return list(self.weights)


def standings(
    config: Competition, teams: Sequence[Team], store: ResultsReader, *, provisional: bool
) -> Standings:
    """With N teams that have a bot, rank R on a board gives 100 × weight × (N − R + 1) / N."""
    bots = (version.package for version in store.versions().values() if version.shown)
    shown = {bot.name: bot for bot in bots}
    table = {team.name: Standing(team.name) for team in teams}
    for team in teams:
        if team.disqualified is not None:
            table[team.name].note = team.public_note
        elif team.name not in shown:
            table[team.name].note = "no working bot"
        else:
            table[team.name].version = shown[team.name].version
    entered = {name: standing for name, standing in table.items() if standing.version}
    weights = {board.name: config.weights.get(board.name, 1.0) for board in config.boards}
    notes = []
    for board in config.boards:
        out = {entry.bot: entry for entry in store.exclusions() if entry.board == board.name}
        for name, standing in entered.items():
            if shown[name].key in out:
                standing.note = f"{standing.note} {out[shown[name].key]}".lstrip()
        playing = [name for name in entered if shown[name].plays(board.name)]
        is_played = board.name in store.boards()
        rated = rate_board(store, read_columns(store, board.name)) if is_played else None
        places = _places(rated, playing) if rated else {}
        if rated and NO_DECISIONS in rated.notes:
            notes.append(f"{board.name} gives no points. {NO_DECISIONS}")
        elif not places and len(alone := [n for n in playing if shown[n].key not in out]) == 1:
            places = {alone[0]: BoardRank(1)}
        elif not places:
            notes.append(f"{board.name} gives no points, since no team's bot is rated on it.")
        for name, place in places.items():
            share = 1 - (place.rank - 1) / len(entered)
            entered[name].places[board.name] = place
            entered[name].points += 100 * weights[board.name] * share
    for name, rank in _ranks({name: standing.points for name, standing in entered.items()}).items():
        entered[name].rank = rank
    rows = sorted(
        table.values(), key=lambda standing: (standing.rank or len(table) + 1, standing.team)
    )
    return Standings(weights, rows, notes, provisional)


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
    heading = f"{'Provisional' if table.provisional else 'Final'} standings"
    return "\n\n".join(filter(None, [heading, grid, "\n".join(notes)]))


def as_csv(table: Standings) -> str:
    def figures(board: str) -> list[str]:
        rows = (team.places[board].row for team in table.rows if board in team.places)
        by_score = any(row and row.score is not None for row in rows)
        return ["rank", "elo", "low", "high", *_SCORE_FIELDS * by_score]

    columns = [(board, name) for board in table.boards for name in figures(board)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    headings = map(" ".join, columns)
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
    if place.row is None or (name, place.row.bound) in _OPEN_ENDS:
        return None
    value: float | None = getattr(place.row, name)
    return value and round(value, 4 if name in _SCORE_FIELDS else 1)

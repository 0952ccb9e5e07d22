"""Every team's place on each board, and its points overall."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from arena.competition.config import Competition
from arena.competition.registry import Team
from arena.store.columns import rate_board, read_columns
from arena.store.reader import Reader
from leaderboards.standings import Row
from leaderboards.text import csv_cell, plain


@dataclass(frozen=True)
class Place:
    rank: int
    row: Row | None
    """None for a bot that had no other to play."""


@dataclass
class Standing:
    team: str
    version: str = ""
    note: str = ""
    places: dict[str, Place] = field(default_factory=dict)
    points: float = 0.0
    rank: int | None = None


def standings(config: Competition, teams: Sequence[Team], store: Reader) -> list[Standing]:
    """Of N teams with a bot, a board's first gets 100 × its weight, and each next 1/N less."""
    shown = {each.package.name: each.package for each in store.versions().values() if each.shown}
    table = {team.name: Standing(team.name) for team in teams}
    for team in teams:
        if team.disqualified is not None:
            table[team.name].note = f"disqualified: {team.disqualified}"
        elif team.name not in shown:
            table[team.name].note = "no working bot"
        else:
            table[team.name].version = shown[team.name].version
    entered = {name: each for name, each in table.items() if each.version}
    for board in config.boards:
        out = {each.bot: each for each in store.exclusions() if each.board == board.name}
        for name, standing in entered.items():
            if shown[name].key in out:
                standing.note = f"{standing.note} {out[shown[name].key]}".lstrip()
        playing = [name for name in entered if shown[name].plays(board.game.id)]
        places = _places(store, board.name, playing)
        if not places and len(alone := [n for n in playing if shown[n].key not in out]) == 1:
            places = {alone[0]: Place(1, None)}
        for name, place in places.items():
            share = 1 - (place.rank - 1) / len(entered)
            entered[name].places[board.name] = place
            entered[name].points += 100 * config.weights.get(board.name, 1.0) * share
    for name, rank in _ranks({name: each.points for name, each in entered.items()}).items():
        entered[name].rank = rank
    return sorted(table.values(), key=lambda each: (each.rank or len(table) + 1, each.team))


def _places(store: Reader, board: str, teams: Sequence[str]) -> dict[str, Place]:
    rows = rate_board(store, read_columns(store, board)).rows if board in store.boards() else []
    ours = {row.bot: row for row in rows if row.bot in teams}
    ranks = _ranks({name: row.elo for name, row in ours.items() if row.elo is not None})
    return {name: Place(rank, ours[name]) for name, rank in ranks.items()}


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Those that differ only by rounding errors share a rank."""
    return {
        name: 1 + sum(other > score + 1e-4 for other in scores.values())
        for name, score in scores.items()
    }


def as_table(table: Sequence[Standing], boards: Sequence[str]) -> str:
    def cell(place: Place | None) -> str:
        if place is None or place.row is None:
            return "" if place is None else f"#{place.rank}"
        return (
            f"#{place.rank}  {place.row.elo:z.0f} ({place.row.low:z.0f} to {place.row.high:z.0f})"
        )

    rows = [
        [
            *(each.rank or "", plain(each.team), each.version, f"{each.points:.1f}"),
            *(cell(each.places.get(board)) for board in boards),
            plain(each.note),
        ]
        for each in table
    ]
    headers = ["#", "team", "version", "points", *boards, "note"]
    align = ("right", "left", "left", "right") if rows else None
    return tabulate(rows, headers, disable_numparse=True, colalign=align)


def as_csv(table: Sequence[Standing], boards: Sequence[str]) -> str:
    def cells(place: Place | None) -> list[object]:
        row = place and place.row
        figures = (row.elo, row.low, row.high) if row else (None,) * 3
        return [place and place.rank, *(each and round(each, 1) for each in figures)]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = [f"{board} {what}" for board in boards for what in ("rank", "elo", "low", "high")]
    writer.writerow(["rank", "team", "version", "points", *columns, "note"])
    for each in table:
        figures = [cell for board in boards for cell in cells(each.places.get(board))]
        who = each.rank, csv_cell(each.team), each.version, round(each.points, 2)
        writer.writerow([*who, *figures, csv_cell(each.note)])
    return text.getvalue().removesuffix("\n")

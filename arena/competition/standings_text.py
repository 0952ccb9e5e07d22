"""The standings as a table for a terminal, and as CSV."""

import csv
import io

from tabulate import tabulate

from arena.competition.standings import BoardRank, Standing, Standings
from leaderboards.escape import csv_cell, strip_control
from leaderboards.scale import Bound

_SCORE_FIELDS = "score", "score_low", "score_high"
_OPEN_ENDS = ("low", Bound.UPPER), ("high", Bound.LOWER)
_BOUNDS = "A perfect score gives only a lower limit (≥), and a zero score only an upper one (≤)."
_RANGES = "The results can't tell a team from the others in its range of ranks (at 95%)."
_EXPECTED = "Points go by the expected rank on each board, which allows for luck."


def as_table(table: Standings) -> str:
    def cell(place: BoardRank | None) -> str:
        return f"#{place.rank}  {place.rating}" if place else "-"

    has_ranges = any(map(_range, table.rows))
    rows = [
        [
            *(row.rank or "", strip_control(row.team), row.version, f"{row.points:.1f}"),
            *[_range(row)] * has_ranges,
            *(cell(row.places.get(board)) for board in table.boards),
            strip_control(row.note),
        ]
        for row in table.rows
    ]
    headers = ["#", "team", "version", "points", *["range"] * has_ranges, *table.boards, "note"]
    align = ("right", "left", "left", "right") if rows else None
    grid = tabulate(rows, list(map(strip_control, headers)), disable_numparse=True, colalign=align)
    ratings = [place.row.rating for row in table.rows for place in row.places.values() if place.row]
    notes = [
        *table.notes,
        *[_EXPECTED] * table.by_expected_rank,
        *[_RANGES] * has_ranges,
        *[_BOUNDS] * any(rating and rating.bound for rating in ratings),
    ]
    kind = "overall standings" if table.is_overall else "standings"
    heading = f"{'Provisional' if table.provisional else 'Final'} {kind}"
    return "\n\n".join(filter(None, [heading, grid, "\n".join(notes), _baselines(table)]))


def _range(row: Standing) -> str:
    return f"{row.best_rank}–{row.worst_rank}" if row.best_rank != row.worst_rank else ""


def _baselines(table: Standings) -> str:
    rows = [
        [strip_control(row.team), *(row.baselines.get(name, "-") for name in table.baselines)]
        for row in table.rows
        if row.baselines
    ]
    headers = ["team", *(f"beats {name}" for name in table.baselines)]
    return tabulate(rows, headers, disable_numparse=True) if rows else ""


def as_csv(table: Standings) -> str:
    """Newer columns follow `provisional`, so that the released ones keep their places."""

    def figures(board: str) -> list[str]:
        if table.is_overall:
            return ["rank", "points"]
        rows = (team.places[board].row for team in table.rows if board in team.places)
        by_score = any(row and row.score is not None for row in rows)
        return ["rank", "elo", "low", "high", *_SCORE_FIELDS * by_score]

    columns = [(board, name) for board in table.boards for name in figures(board)]
    expected = table.boards if table.by_expected_rank else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    headings = [
        *("rank", "team", "version", "points", *map(" ".join, columns), "note", "provisional"),
        *("best rank", "worst rank"),
        *(f"{board} expected rank" for board in expected),
        *(f"beats {name}" for name in table.baselines),
    ]
    writer.writerow(map(csv_cell, headings))
    for row in table.rows:
        writer.writerow(
            [
                *(row.rank, csv_cell(row.team), row.version, round(row.points, 2)),
                *(_figure(row.places.get(board), name) for board, name in columns),
                *(csv_cell(row.note), str(table.provisional).lower()),
                *(row.best_rank, row.worst_rank),
                *(_figure(row.places.get(board), "expected rank") for board in expected),
                *map(row.baselines.get, table.baselines),
            ]
        )
    return text.getvalue().removesuffix("\n")


def _figure(place: BoardRank | None, name: str) -> float | None:
    """Returns a team's rank on a board, or a field of its row there. An open end is None."""
    if place is None or name == "rank":
        return place.rank if place else None
    if name == "expected rank":
        return round(place.expected_rank or place.rank, 4)
    if name == "points":
        return place.points and round(place.points, 2)
    if place.row is None or (name, place.row.bound) in _OPEN_ENDS:
        return None
    value: float | None = getattr(place.row, name)
    return value and round(value, 4 if name in _SCORE_FIELDS else 1)

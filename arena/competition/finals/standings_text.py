"""The standings as a table for a terminal, and as CSV."""

import csv
import io

from tabulate import tabulate

from arena.competition.rules.points import FIGURES
from leaderboards.output.escape import csv_cell, strip_control
from leaderboards.rating.standings import EXPECTED_RANK, Placing, Standings

_DIGITS = {"elo": 1, "low": 1, "high": 1, "points": 2}
_BOUNDS = "A perfect score gives only a lower limit (≥), and a zero score only an upper one (≤)."
_RANGES = "The results can't tell a team from the others in its range of ranks (at 95%)."
_EXPECTED = "Points go by the expected rank on each board, which allows for luck."


def as_table(table: Standings) -> str:
    def cell(row: Placing, board: str) -> str:
        return f"#{row.ranks[board]}  {row.ratings.get(board, '')}" if board in row.ranks else "-"

    has_ranges = any(row.rank_range for row in table.placings)
    rows = [
        [
            *(row.rank or "", strip_control(row.team), row.version, f"{row.points:.1f}"),
            *([row.rank_range] if has_ranges else []),
            *(cell(row, board) for board in table.boards),
            strip_control(row.note),
        ]
        for row in table.placings
    ]
    ranges = ["range"] if has_ranges else []
    headers = ["#", "team", "version", "points", *ranges, *table.boards, "note"]
    align = ("right", "left", "left", "right") if rows else None
    grid = tabulate(rows, list(map(strip_control, headers)), disable_numparse=True, colalign=align)
    ratings = "".join(text for row in table.placings for text in row.ratings.values())
    has_bounds = "≥" in ratings or "≤" in ratings
    legend = {_EXPECTED: table.by_expected_rank, _RANGES: has_ranges, _BOUNDS: has_bounds}
    notes = [*table.notes, *(note for note, applies in legend.items() if applies)]
    kind = "overall standings" if table.is_of_rounds else "standings"
    heading = f"{'Provisional' if table.provisional else 'Final'} {kind}"
    return "\n\n".join(filter(None, [heading, grid, "\n".join(notes), _baselines(table)]))


def _baselines(table: Standings) -> str:
    rows = [
        [strip_control(row.team), *(row.baselines.get(name, "-") for name in table.baselines)]
        for row in table.placings
        if row.baselines
    ]
    headers = ["team", *(f"beats {name}" for name in table.baselines)]
    return tabulate(rows, headers, disable_numparse=True) if rows else ""


def as_csv(table: Standings) -> str:
    """Newer columns follow `provisional`, so that the released ones keep their places."""

    def figures(board: str) -> list[str]:
        if table.is_of_rounds:
            return ["rank", "points"]
        by_score = any("score" in row.figures.get(board, ()) for row in table.placings)
        return ["rank", *(FIGURES if by_score else FIGURES[:3])]

    columns = [(board, name) for board in table.boards for name in figures(board)]
    expected = table.boards if table.by_expected_rank else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    headings = [
        *("rank", "team", "version", "points", *map(" ".join, columns), "note", "provisional"),
        *("best rank", "worst rank"),
        *(f"{board} {EXPECTED_RANK}" for board in expected),
        *(f"beats {name}" for name in table.baselines),
    ]
    writer.writerow(map(csv_cell, headings))
    for row in table.placings:
        writer.writerow(
            [
                *(row.rank, csv_cell(row.team), row.version, round(row.points, 2)),
                *(_figure(row, board, name) for board, name in columns),
                *(csv_cell(row.note), str(table.provisional).lower()),
                *(row.best_rank, row.worst_rank),
                *(_figure(row, b, EXPECTED_RANK) or row.ranks.get(b) for b in expected),
                *map(row.baselines.get, table.baselines),
            ]
        )
    return text.getvalue().removesuffix("\n")


def _figure(row: Placing, board: str, name: str) -> float | None:
    if name == "rank":
        return row.ranks.get(board)
    value = row.figures.get(board, {}).get(name)
    return value and round(value, _DIGITS.get(name, 4))

"""Writes leaderboards for a terminal, as Markdown, as CSV or as JSON."""

import csv
import io
import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING

from tabulate import tabulate

from leaderboards.output.escape import csv_cell, markdown, strip_control
from leaderboards.output.formats import OutputFormat
from leaderboards.output.words import amount
from leaderboards.rating import notes
from leaderboards.rating.leaderboard import CounterMeans, Leaderboard, Row
from leaderboards.rating.records import WinDrawLoss
from leaderboards.rating.scale import ELO_SCALE, Bound, Rating, Scale

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

WIDTH = 100
_GUTTER = 2
_MAX_MATCHUPS = 3
_NESTED = "roles", "seat_roles", "role_scores", "counters"
_FIELDS = [field.name for field in fields(Row) if field.name not in _NESTED]
# Programs may read the CSV by position, so newer columns come after `notes`.
_NOTES_COLUMN = _FIELDS.index("pool") + 1
_NO_MEANS = (None,) * len(CounterMeans._fields)


def render(leaderboards: Sequence[Leaderboard], format: str, *, detail: bool = False) -> str:
    """The text to print, with no final newline. `detail` adds head-to-head results."""
    match OutputFormat(format):
        case OutputFormat.JSON:
            boards = [as_json(board, detail=detail) for board in leaderboards]
            return json.dumps(boards, indent=2, allow_nan=False)
        case OutputFormat.CSV:
            return _csv(leaderboards, detail)
        case OutputFormat.MARKDOWN:
            style = _MARKDOWN
        case OutputFormat.TABLE:
            style = _TERMINAL
    blocks = [block for board in leaderboards for block in _blocks(board, style, detail)]
    if len(leaderboards) > 1:
        blocks.append(style.paragraph(notes.NOT_COMPARABLE))
    return "\n\n".join(blocks)


def as_json(board: Leaderboard, *, detail: bool = False) -> dict[str, object]:
    rows = []
    for index, row in enumerate(board.rows):
        entry = {name: _rounded(getattr(row, name)) for name in _FIELDS}
        for key, records in (("roles", row.roles), ("seat_roles", row.seat_roles)):
            entry[key] = {role: record._asdict() for role, record in records.items()}
        entry["role_scores"] = {role: _rounded(mean) for role, mean in row.role_scores.items()}
        if row.counters:
            entry["counters"] = {name: means._asdict() for name, means in row.counters.items()}
        if detail:
            entry["score_against"] = {
                other.bot: _rounded(mean)
                for column, other in enumerate(board.rows)
                if (mean := board.mean_score_against(index, column)) is not None
            }
            entry["head_to_head"] = {
                other.bot: record._asdict()
                for column, other in enumerate(board.rows)
                if (record := board.head_to_head(index, column)).matches
            }
            entry["against_superseded"] = board.against_superseded(index)._asdict()
        rows.append(entry)
    return {
        "board": board.board,
        "matches": board.matches,
        "measure": board.scale.measure,
        "notes": list(board.notes),
        "rows": rows,
        "advantages": list(map(_as_object, board.advantages)),
        "role_matchups": list(map(_as_object, board.matchups)),
        "counts_seats": board.counts_seats,
        "misfits": list(map(_as_object, board.misfits)),
        "circles": board.circles,
        "identical": board.identical,
        "repeats": [
            {"bots": each.bots, "matches": each.matches, "distinct": each.distinct}
            for each in board.repeats
        ],
    }


def _as_object(record: "DataclassInstance") -> dict[str, object]:
    return {name: _rounded(value) for name, value in asdict(record).items()}


def _rounded(value: object) -> object:
    # Further digits depend on the order of the rows. Adding 0.0 turns -0.0 into 0.0.
    return round(value, 4) + 0.0 if isinstance(value, float) else value


def _csv(leaderboards: Sequence[Leaderboard], detail: bool) -> str:
    """One table: a row for each bot or, with `detail`, for each bot and opponent."""
    lines: list[Sequence[object]]
    if detail:
        lines = [("board", "bot", "opponent", *WinDrawLoss._fields, "predicted", "mean_score")]
        lines += [
            (
                board.board,
                row.bot,
                other.bot,
                *record,
                board.predicted(index, column),
                board.mean_score_against(index, column),
            )
            for board in leaderboards
            for index, row in enumerate(board.rows)
            for column, other in enumerate(board.rows)
            if (record := board.head_to_head(index, column)).matches
        ]
    else:
        before, after = _FIELDS[:_NOTES_COLUMN], _FIELDS[_NOTES_COLUMN:]
        names = sorted({name for board in leaderboards for r in board.rows for name in r.counters})
        counters = [f"{part}:{name}" for name in names for part in CounterMeans._fields]
        lines = [("board", *before, "notes", *after, *counters)]
        lines += [
            (
                *(board.board, *_values(row, before), " ".join(board.notes), *_values(row, after)),
                *(_in_full(mean) for name in names for mean in row.counters.get(name, _NO_MEANS)),
            )
            for board in leaderboards
            for row in board.rows
        ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [csv_cell(cell) if isinstance(cell, str) else _rounded(cell) for cell in line]
        for line in lines
    )
    return text.getvalue().removesuffix("\n")


def _in_full(mean: float | None) -> Decimal | None:
    """A cost may be far too small for the four decimals that the other figures get."""
    return None if mean is None else Decimal(f"{mean:.10g}")


def _values(row: Row, names: Sequence[str]) -> list[object]:
    return [getattr(row, name) for name in names]


@dataclass(frozen=True)
class _Column:
    header: str
    cells: Sequence[str]
    align: str = "right"


def _terminal_table(lines: Sequence[Sequence[str]], align: Sequence[str]) -> str:
    # The first line is not passed as headers, because tabulate pads those and fewer columns fit.
    text = tabulate(lines, tablefmt="plain", colalign=align, disable_numparse=True)
    header, *rows = text.split("\n")
    return "\n".join((header, "─" * max(map(len, (header, *rows))), *rows))


def _markdown_table(lines: Sequence[Sequence[str]], align: Sequence[str]) -> str:
    return tabulate(lines, "firstrow", "pipe", colalign=align, disable_numparse=True)


@dataclass(frozen=True)
class _Style:
    escape: Callable[[str], str]
    lay_out: Callable[[Sequence[Sequence[str]], Sequence[str]], str]
    heading: str
    bullet: str
    wraps: bool

    def table(self, columns: Sequence[_Column]) -> str:
        cells = (map(self.escape, (column.header, *column.cells)) for column in columns)
        return self.lay_out(list(zip(*cells, strict=True)), [column.align for column in columns])

    def fits(self, columns: Sequence[_Column]) -> bool:
        widths = (
            max(map(len, map(self.escape, (column.header, *column.cells)))) for column in columns
        )
        return not self.wraps or sum(widths) + _GUTTER * (len(columns) - 1) <= WIDTH

    def tables(self, keys: Sequence[_Column], columns: Sequence[_Column]) -> Iterator[str]:
        """As many tables as the columns need, each starting with the keys."""
        taken: list[_Column] = []
        for column in columns:
            if taken and not self.fits([*keys, *taken, column]):
                yield self.table([*keys, *taken])
                taken = []
            taken.append(column)
        yield self.table([*keys, *taken])

    def paragraph(self, text: str) -> str:
        text = self.escape(text)
        return textwrap.fill(text, WIDTH, subsequent_indent="  ") if self.wraps else text


_TERMINAL = _Style(strip_control, _terminal_table, heading="", bullet="", wraps=True)
_MARKDOWN = _Style(markdown, _markdown_table, heading="## ", bullet="- ", wraps=False)


def _blocks(board: Leaderboard, style: _Style, detail: bool) -> Iterator[str]:
    matches = f"{board.matches:,} {'match' if board.matches == 1 else 'matches'}"
    yield style.heading + style.escape(f"{board.board}: {matches}" if board.board else matches)
    bots = _Column("Bot", [row.bot for row in board.rows], "left")
    if board.rows:
        main, roles = list(_main_columns(board, bots)), _role_columns(board)
        if not roles or style.fits(main + roles):
            yield style.table(main + roles)
        else:
            yield style.table(main)
            yield from style.tables([bots], roles)
    if remarks := list(_remarks(board)):
        yield "\n".join(style.bullet + style.paragraph(remark) for remark in remarks)
    if any(row.counters for row in board.rows):
        yield style.paragraph("The mean of each counter, for one seat in one match.")
        yield style.table(list(_counter_columns(board)))
    if detail and board.score_against is not None:
        yield style.paragraph("The row's mean score in its matches with the column.")
        yield from style.tables([bots], list(_score_columns(board)))
    if detail and board.meetings.any():
        yield style.paragraph(_head_to_head_caption(board))
        yield from style.tables([bots], list(_opponent_columns(board)))
        if board.misfits:
            yield style.paragraph(notes.MISFIT_MARK)


def _counter_columns(board: Leaderboard) -> Iterator[_Column]:
    found = [(row.bot, name, means) for row in board.rows for name, means in row.counters.items()]
    bots, names, means = zip(*found, strict=True)
    yield _Column("Bot", bots, "left")
    yield _Column("Counter", names, "left")
    headers = "All matches", "Wins", "Draws", "Losses"
    for header, values in zip(headers, zip(*means, strict=True), strict=True):
        yield _Column(header, ["" if value is None else amount(value) for value in values])


def _main_columns(board: Leaderboard, bots: _Column) -> Iterator[_Column]:
    rows = board.rows
    if any(row.pool == 2 for row in rows):
        yield _Column("Pool", [str(row.pool or "") for row in rows])
    yield _Column("#", [str(row.rank or "") for row in rows])
    yield bots
    value, margin = zip(*(rating_cells(row.rating, board.scale) for row in rows), strict=True)
    yield _Column(board.scale.title, value)
    yield _Column("95%", margin)
    yield _Column("P(>next)", [_chance(*pair) for pair in pairwise([*rows, rows[-1]])])
    if other := other_measure(board):
        yield _Column(*other)
    yield _Column("Matches", [f"{row.matches:,}" for row in rows])
    if board.counts_seats:
        yield _Column("Win rate", [_percent(row.win_rate) for row in rows])
        yield _Column("Average", [_percent(row.average_win_rate) for row in rows])
    else:
        yield _Column("W-D-L", [_record(row.record) for row in rows])
    if any(row.faults for row in rows):
        yield _Column("Faults", [f"{row.faults:,}" for row in rows])


def rating_cells(rating: Rating | None, scale: Scale = ELO_SCALE) -> tuple[str, str]:
    """A rating and its interval, as a reader sees them. The ratings always fall down the page."""
    if rating is None:
        return "unrated", ""
    interval = {
        Bound.LOWER: f"≥{scale.format(rating.value - rating.margin)}",
        Bound.UPPER: f"≤{scale.format(rating.value + rating.margin)}",
        None: f"±{scale.format(rating.margin)}",
    }
    return scale.format(rating.value), interval[rating.bound]


def other_measure(board: Leaderboard) -> tuple[str, list[str]] | None:
    """The heading and cells for the measure that the board is not ordered by, if it has one."""
    if board.scale != ELO_SCALE:
        return "Elo", [" ".join(rating_cells(row.elo_rating)).strip() for row in board.rows]
    means = [row.mean_score for row in board.rows]
    if all(mean is None for mean in means):
        return None
    return "Mean score", ["" if mean is None else f"{mean:z.2f}" for mean in means]


def _too_close(row: Row, below: Row) -> bool:
    return row.stronger_than_next is not None and row.tier == below.tier


def _chance(row: Row, below: Row) -> str:
    chance = row.stronger_than_next
    if chance is None:
        return "provisional" if row.provisional else ""
    if _too_close(row, below):
        return f"≈ {chance:.0%}"
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def _record(record: WinDrawLoss) -> str:
    return "-".join(map(str, record))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _role_columns(board: Leaderboard) -> list[_Column]:
    roles = sorted({role for row in board.rows for role in row.roles})
    if len(roles) < 2:
        return []

    def cell(row: Row, role: str) -> str:
        if role not in row.roles:
            return ""
        if row.score is not None:
            return board.scale.format(row.role_scores[role])
        return _percent(board.shown_roles(row)[role].score)

    return [_Column(f"as {role}", [cell(row, role) for row in board.rows]) for role in roles]


def _head_to_head_caption(board: Leaderboard) -> str:
    caption = "Head to head: how often the row finished ahead of, level with and behind the column."
    return f"{caption} {notes.SIDES_COMPARED}" if board.counts_seats else caption


def _opponent_columns(board: Leaderboard) -> Iterator[_Column]:
    def cell(record: WinDrawLoss, predicted: float | None = None) -> str:
        return "*" * (predicted is not None) + _record(record) if record.matches else ""

    rows = range(len(board.rows))
    for column, opponent in enumerate(board.rows):
        cells = [
            cell(board.head_to_head(row, column), board.predicted(row, column)) for row in rows
        ]
        yield _Column(opponent.bot, cells)
    if board.superseded_meetings.any():
        yield _Column("(old versions)", [cell(board.against_superseded(row)) for row in rows])


def _score_columns(board: Leaderboard) -> Iterator[_Column]:
    for column, opponent in enumerate(board.rows):
        means = (board.mean_score_against(row, column) for row in range(len(board.rows)))
        cells = ["" if mean is None else board.scale.format(mean) for mean in means]
        yield _Column(opponent.bot, cells)


def _remarks(board: Leaderboard) -> Iterator[str]:
    if board.counts_seats:
        yield notes.WIN_RATE
    if any(_too_close(*pair) for pair in pairwise(board.rows)):
        yield notes.TOO_CLOSE
    yield from map(notes.role_advantage, board.matchups[:_MAX_MATCHUPS])
    yield from board.notes

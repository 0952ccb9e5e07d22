"""Write leaderboards for a terminal, as Markdown, as CSV or as JSON."""

import csv
import io
import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import groupby, pairwise

from tabulate import tabulate

from leaderboards import notes
from leaderboards.escape import csv_cell, markdown, strip_control
from leaderboards.formats import OutputFormat
from leaderboards.leaderboard import Leaderboard, Row
from leaderboards.records import Record
from leaderboards.scale import Bound

WIDTH = 100
_GUTTER = 2
_FIELDS = [field.name for field in fields(Row) if field.name != "roles"]
_TOO_CLOSE = "≈ marks a bot that the results can't tell from the next."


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
        entry["roles"] = {role: record._asdict() for role, record in row.roles.items()}
        if detail:
            entry["head_to_head"] = {
                other.bot: record._asdict()
                for column, other in enumerate(board.rows)
                if (record := board.head_to_head(index, column)).matches
            }
        rows.append(entry)
    return {
        "board": board.board,
        "matches": board.matches,
        "notes": list(board.notes),
        "rows": rows,
        "advantages": [
            {name: _rounded(value) for name, value in asdict(advantage).items()}
            for advantage in board.advantages
        ],
    }


def _rounded(value: object) -> object:
    # Further digits depend on the order of the rows. Adding 0.0 turns -0.0 into 0.0.
    return round(value, 4) + 0.0 if isinstance(value, float) else value


def _csv(leaderboards: Sequence[Leaderboard], detail: bool) -> str:
    """One table: a row for each bot or, with `detail`, for each bot and opponent."""
    lines: list[Sequence[object]]
    if detail:
        lines = [("board", "bot", "opponent", *Record._fields)]
        lines += [
            (board.board, row.bot, other.bot, *record)
            for board in leaderboards
            for index, row in enumerate(board.rows)
            for column, other in enumerate(board.rows)
            if (record := board.head_to_head(index, column)).matches
        ]
    else:
        lines = [("board", *_FIELDS, "notes")]
        lines += [
            (board.board, *(getattr(row, name) for name in _FIELDS), " ".join(board.notes))
            for board in leaderboards
            for row in board.rows
        ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [csv_cell(cell) if isinstance(cell, str) else _rounded(cell) for cell in line]
        for line in lines
    )
    return text.getvalue().removesuffix("\n")


@dataclass(frozen=True)
class _Column:
    header: str
    cells: Sequence[str]
    align: str = "right"


def _terminal_table(lines: Sequence[Sequence[str]], align: Sequence[str]) -> str:
    # Given as headers, the first line would be padded, and fewer columns would fit.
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
        widths = (max(map(len, map(self.escape, (each.header, *each.cells)))) for each in columns)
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
        main, roles = list(_main_columns(board, bots)), _role_columns(board.rows)
        if not roles or style.fits(main + roles):
            yield style.table(main + roles)
        else:
            yield style.table(main)
            yield from style.tables([bots], roles)
    if remarks := list(_remarks(board)):
        yield "\n".join(style.bullet + style.paragraph(remark) for remark in remarks)
    if detail and board.meetings.any():
        yield style.paragraph("Head to head: the row's wins-draws-losses against the column.")
        yield from style.tables([bots], list(_opponent_columns(board)))


def _main_columns(board: Leaderboard, bots: _Column) -> Iterator[_Column]:
    rows = board.rows
    if any(row.pool == 2 for row in rows):
        yield _Column("Pool", [str(row.pool or "") for row in rows])
    yield _Column("#", [str(row.rank or "") for row in rows])
    yield bots
    elo, margin = zip(*(rating_cells(row, board) for row in rows), strict=True)
    yield _Column("Elo", elo)
    yield _Column("95%", margin)
    yield _Column("P(>next)", [*(_chance(*pair) for pair in pairwise(rows)), ""])
    yield _Column("Matches", [f"{row.matches:,}" for row in rows])
    yield _Column("W-D-L", [_record(Record(row.wins, row.draws, row.losses)) for row in rows])
    if any(row.faults for row in rows):
        yield _Column("Faults", [f"{row.faults:,}" for row in rows])


def rating_cells(row: Row, board: Leaderboard) -> tuple[str, str]:
    """A rating and its margin, in the words that a reader sees."""
    if row.elo is None or row.low is None or row.high is None:
        return "unrated", ""
    if row.bot == board.anchor:
        return f"{row.elo:z.0f}", "anchor"
    if row.bound is Bound.LOWER:
        return f"≥{row.low:z.0f}", ""
    if row.bound is Bound.UPPER:
        return f"≤{row.high:z.0f}", ""
    return f"{row.elo:z.0f}", f"±{row.high - row.elo:.0f}"


def _too_close(row: Row, below: Row) -> bool:
    return row.stronger_than_next is not None and row.tier == below.tier


def _chance(row: Row, below: Row) -> str:
    chance = row.stronger_than_next
    if chance is None:
        return ""
    if _too_close(row, below):
        return f"≈ {chance:.0%}"
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def _record(record: Record) -> str:
    return "-".join(map(str, record))


def _role_columns(rows: Sequence[Row]) -> list[_Column]:
    roles = sorted({role for row in rows for role in row.roles})
    if len(roles) < 2:
        return []
    return [
        _Column(
            f"as {role}",
            [f"{row.roles[role].score:.0%}" if role in row.roles else "" for row in rows],
        )
        for role in roles
    ]


def _opponent_columns(board: Leaderboard) -> Iterator[_Column]:
    for column, opponent in enumerate(board.rows):
        records = (board.head_to_head(row, column) for row in range(len(board.rows)))
        yield _Column(opponent.bot, [_record(each) if each.matches else "" for each in records])


def _remarks(board: Leaderboard) -> Iterator[str]:
    for base, advantages in groupby(board.advantages, key=lambda advantage: advantage.over):
        gains = (f"{a.role} {a.elo:+z.0f} ±{a.high - a.elo:.0f}" for a in advantages)
        yield f"Role advantage over {base}, in Elo: {', '.join(gains)}."
    if any(_too_close(*pair) for pair in pairwise(board.rows)):
        yield _TOO_CLOSE
    yield from board.notes

"""The columns of text that every kind of results file is read into."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Self

import numpy as np

from leaderboards.files.encoding import decode_text
from leaderboards.output.escape import from_csv_cell, strip_control
from leaderboards.rating.results import Flags, Floats, Ints

MAX_BYTES = 4 * 10**9
MAX_ROWS = 50_000_000
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
"""The ways in which programs write a cell that has no value, in lower case."""

_BLOCK_BYTES = 1 << 20
_CHUNK_ROWS = 200  # Holding many more rows at once makes the garbage collector slow.
_NUMBER = re.compile(r"[+-]?(\d{1,18}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, Sequence[str]]
"""The number of a line, and its cells."""


class BadTable(ValueError):
    """A file can't be read as a table. The message names the line, the cause and the fix."""


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as indexes into their distinct values, so that each value is examined only once."""

    values: Sequence[str]
    codes: Ints

    @classmethod
    def filled(cls, value: str, rows: int) -> Self:
        return cls([value], np.zeros(rows, dtype=np.int32))

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    def map(self, change: Callable[[str], str]) -> Self:
        """Returns the column with each value changed. Values that become equal are merged."""
        changed = list(map(change, self.values))
        return self if changed == self.values else self._merged(changed, self.codes)

    def then(self, other: Self) -> Self:
        """Returns the cells of this column followed by those of the other."""
        codes = np.concatenate([self.codes, other.codes + len(self.values)])
        return self._merged([*self.values, *other.values], codes)

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(self.values, self.codes[rows])

    def where(self, test: Callable[[str], object]) -> Flags:
        return np.array([bool(test(value)) for value in self.values], dtype=np.bool_)[self.codes]

    def floats(self, convert: Callable[[str], float]) -> Floats:
        return np.array(list(map(convert, self.values)), dtype=np.float64)[self.codes]

    @classmethod
    def _merged(cls, values: Sequence[str], codes: Ints) -> Self:
        ids: dict[str, int] = {}
        new = [ids.setdefault(value, len(ids)) for value in values]
        return cls(list(ids), np.array(new, dtype=np.int32)[codes])


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    lines: Ints
    """The line of the file that each row is on."""

    @classmethod
    def collect(cls, rows: Iterable[Row], positions: Mapping[str, int]) -> Self:
        """Keeps the cell at each of these positions under its name. The rows have equal lengths."""
        lines, remaining = array("i"), iter(rows)
        ids = {name: defaultdict[str, int](count().__next__) for name in positions}
        codes = {name: array("i") for name in positions}
        while chunk := list(islice(remaining, _CHUNK_ROWS)):
            chunk_lines, chunk_rows = zip(*chunk, strict=True)
            lines.extend(chunk_lines)
            if len(lines) > MAX_ROWS:
                raise BadTable(f"the file is over the limit of {MAX_ROWS:,} rows. Split it.")
            cells = list(zip(*chunk_rows, strict=True))
            for name, position in positions.items():
                codes[name].extend(map(ids[name].__getitem__, cells[position]))
        columns = {name: Column(list(ids[name]), np.array(codes[name])).map(clean) for name in ids}
        return cls(columns, np.array(lines))

    def take(self, rows: Ints | Flags) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return type(self)(columns, self.lines[rows])

    def refuse(self, wrong: Flags, why: Callable[[int], str]) -> None:
        """Raises BadTable for the first of the wrong rows, if there are any."""
        if wrong.any():
            row = int(wrong.argmax())
            raise BadTable(f"line {self.lines[row]}: {why(row)}")

    def numbers(self, name: str) -> Floats:
        """Returns a column as numbers, with NaN where a cell has no value."""
        column = self.columns[name].map(lambda value: value.replace("\N{MINUS SIGN}", "-"))
        self.refuse(
            ~column.where(lambda value: _NUMBER.fullmatch(value) or is_missing(value)),
            lambda row: f"the {name} {quoted(column[row])} is not a number. Write it like 12.5.",
        )
        self.refuse(
            column.where(_THOUSANDS_OR_DECIMALS.fullmatch),
            lambda row: (
                f"the comma in the {name} {quoted(column[row])} may separate thousands or "
                "decimals. Write the numbers like 1234.5."
            ),
        )
        return column.floats(
            lambda value: float(value.replace(",", ".")) if _NUMBER.fullmatch(value) else np.nan
        )


def read_text(path: Path, encoding: str | None = None) -> str:
    """`encoding` is the value of the flag --encoding. Without it, the encoding is detected."""
    too_large = BadTable(f"the file is over the limit of {MAX_BYTES // 10**9} GB. Split it.")
    data = bytearray()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        with path.open("rb") as file:
            # A pipe has no size until it has been read.
            for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                data += block
                if len(data) > MAX_BYTES:
                    raise too_large
        if encoding is None:
            return decode_text(data, str(path), "Name its encoding with --encoding")
        return data.decode(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise BadTable(f"can't read it: {error.strerror}. Give the path of a file.") from error
    except LookupError as error:
        raise BadTable(
            f"there is no encoding called {quoted(encoding or '')}. Give --encoding a name such "
            "as utf-8, windows-1250 or shift-jis."
        ) from error
    except UnicodeError as error:
        problem = "a text file" if encoding is None else f"text in {quoted(encoding)}"
        raise BadTable(
            f"this is not {problem}, or it is damaged. Save it as CSV in UTF-8, or name its "
            "encoding with --encoding."
        ) from error


def clean(cell: str) -> str:
    """Returns the cell without the differences that a person can't see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\xa0", " ")
    return from_csv_cell(cell.strip())


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def quoted(text: str) -> str:
    """Returns a cell in a form that is short and safe enough for a message."""
    return f'"{strip_control(text if len(text) <= 60 else text[:60] + "…")}"'


def listed(names: Sequence[str], most: int = 30) -> str:
    """Returns the names in quotes, as in: "a", "b" and "c"."""
    words = list(map(quoted, names[:most])) + [f"{len(names) - most} more"] * (len(names) > most)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

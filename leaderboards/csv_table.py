"""Read named columns from a CSV file, however a person or a spreadsheet saved it."""

import codecs
import csv
import io
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Self, TextIO

import numpy as np

from leaderboards.escape import from_csv_cell, strip_control
from leaderboards.results import Flags, Ints

MAX_BYTES = 4 * 10**9
MAX_ROWS = 50_000_000
MAX_TITLE_LINES = 100
_DELIMITERS = ",;\t|"
_CHUNK = 200  # Rows kept much longer than this keep the garbage collector busy.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Zip (xlsx, ods), the older Excel, gzip and SQLite.
_BINARY_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"SQLite format 3\0")


class BadTable(ValueError):
    """A file can't be read as a table. The message names the line, the cause and the cure."""


class NoHeader(BadTable):
    """No line names the required columns."""


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as indexes into their distinct values, so that each value is looked at once."""

    values: Sequence[str]
    codes: Ints

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    def map(self, change: Callable[[str], str]) -> Self:
        """The column with each value changed. Those that become equal are merged."""
        changed = list(map(change, self.values))
        if changed == self.values:
            return self
        ids: dict[str, int] = {}
        new = [ids.setdefault(value, len(ids)) for value in changed]
        return type(self)(list(ids), np.array(new, dtype=np.int32)[self.codes])

    def where(self, test: Callable[[str], object]) -> Flags:
        return np.array([bool(test(value)) for value in self.values], dtype=np.bool_)[self.codes]


@dataclass(frozen=True, eq=False)
class CsvTable:
    columns: Mapping[str, Column]
    """An optional column that the file lacks is blank."""
    lines: Ints
    """The line of the file that each row is on."""


def read_csv_table(path: Path, required: Sequence[str], optional: Sequence[str]) -> CsvTable:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadTable(f"the file is over the limit of {MAX_BYTES // 10**9} GB. Split it.")
        with path.open("rb") as file:
            encoding = _encoding(file.peek(4096))
            with io.TextIOWrapper(file, encoding, "surrogateescape", newline="") as text:
                return _parse(text, required, optional)
    except OSError as error:
        raise BadTable(f"can't read it: {error.strerror}. Give the path of a CSV file.") from error
    except UnicodeError as error:
        raise BadTable("its text is damaged. Save it again as CSV in UTF-8.") from error


def quoted(text: str) -> str:
    """A cell, fit to go in a message."""
    return f'"{strip_control(text if len(text) <= 60 else text[:60] + "…")}"'


def _encoding(start: bytes) -> str:
    for mark, encoding in _WIDE_MARKS.items():
        if start.startswith(mark):
            return encoding
    if not start.startswith(_BINARY_MARKS):
        if b"\0" not in start:
            return "utf-8-sig"
        # UTF-16 with no mark: the high byte of most characters is zero.
        for high, low, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
            if start[high::2].count(0) > len(start) / 4 > start[low::2].count(0):
                return encoding
    raise BadTable("this is not a text file. Save it as CSV.")


def _clean(cell: str) -> str:
    if not cell.isascii():
        try:
            cell.encode()
        except UnicodeEncodeError:
            # Deciding cell by cell also reads a file that was pasted together from both.
            cell = cell.encode(errors="surrogateescape").decode("cp1252", errors="replace")
        cell = unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\xa0", " ")
    return from_csv_cell(cell.strip())


def _heading(cell: str) -> str:
    return _clean(cell).casefold()


def _find_header(text: TextIO, required: Collection[str]) -> tuple[int, str, list[str]]:
    """The number of the first line that names the required columns, its delimiter and names."""
    nearest: tuple[int, list[str]] = (0, list(required))
    for number in range(1, MAX_TITLE_LINES + 2):
        line = text.readline(csv.field_size_limit())
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [_heading(cell) for cell in cells]
            missing = [name for name in required if name not in names]
            if not missing:
                return number, delimiter, names
            if len(missing) < len(nearest[1]):
                nearest = number, missing
    cure = f"Results need a header with the columns {', '.join(required)}, and a row for each seat."
    if nearest[0]:
        missing_names = " or ".join(map(quoted, nearest[1]))
        raise NoHeader(f"line {nearest[0]}: there is no column {missing_names}. {cure}")
    raise NoHeader(f"there is no header in the first {MAX_TITLE_LINES} lines. {cure}")


def _parse(text: TextIO, required: Sequence[str], optional: Sequence[str]) -> CsvTable:
    header_line, delimiter, header = _find_header(text, required)
    wanted = [name for name in (*required, *optional) if name in header]
    for name in wanted:
        if header.count(name) > 1:
            raise BadTable(f'line {header_line}: two columns are called "{name}". Rename one.')

    lines = array("i")
    ids = {name: defaultdict[str, int](count().__next__) for name in wanted}
    codes = {name: array("i") for name in wanted}
    rows = _rows(text, delimiter, header_line, len(header), lines.append)
    while chunk := list(islice(rows, _CHUNK)):
        if len(lines) > MAX_ROWS:
            raise BadTable(f"the file is over the limit of {MAX_ROWS:,} rows. Split it.")
        cells = list(zip(*chunk, strict=True))
        for name in wanted:
            codes[name].extend(map(ids[name].__getitem__, cells[header.index(name)]))

    columns = {name: Column(list(ids[name]), np.array(codes[name])).map(_clean) for name in wanted}
    # Files that were joined end to end repeat the header.
    keep = ~np.logical_and.reduce([_says(columns[name], name) for name in required])
    columns = {name: Column(each.values, each.codes[keep]) for name, each in columns.items()}
    blank = Column([""], np.zeros(np.count_nonzero(keep), dtype=np.int32))
    return CsvTable(dict.fromkeys(optional, blank) | columns, np.array(lines)[keep])


def _says(column: Column, name: str) -> Flags:
    return column.where(lambda value: value.casefold() == name)


def _rows(
    text: TextIO, delimiter: str, header_line: int, width: int, note_line: Callable[[int], None]
) -> Iterator[list[str]]:
    """The rows that aren't blank, each as wide as the header."""
    # Unless it is strict, the reader lets an unclosed quote swallow the rest of the file.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            if "".join(row).strip(" \t\xa0\x1a"):
                if len(row) != width:
                    if "".join(row[width:]).strip():
                        raise BadTable(
                            f"line {line}: {len(row)} cells, but the header has {width}. "
                            f"Put double quotes round a cell that contains {quoted(delimiter)}."
                        )
                    row = row[:width] + [""] * (width - len(row))
                note_line(line)
                yield row
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise BadTable(
            f"line {line}: this is not valid CSV ({error}). Look for a stray double quote."
        ) from error

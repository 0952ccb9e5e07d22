"""Reads columns from CSV text, however a person or a spreadsheet saved it."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np

from leaderboards.files.table import BadTable, Row, Table, clean, quoted

MAX_TITLE_LINES = 100
_DELIMITERS = ",;\t|"


class Header(NamedTuple):
    line: int
    delimiter: str
    headings: list[str]


class CsvFile:
    def __init__(self, text: str) -> None:
        # A StringIO would take four bytes for each character.
        self._data = text.encode()

    def find_header(self, fit: Callable[[Sequence[str]], int]) -> Header:
        """Returns the first of the top lines whose headings fit best."""
        text = self._open()
        lines = [text.readline(csv.field_size_limit()) for _ in range(MAX_TITLE_LINES + 1)]
        headers = (
            Header(number, delimiter, _headings(line, delimiter))
            for number, line in enumerate(lines, 1)
            for delimiter in _DELIMITERS
            if delimiter in line or (line.strip() and delimiter == ",")
        )
        return max(headers, key=lambda header: fit(header.headings), default=Header(1, ",", []))

    def read(self, header: Header, wanted: Sequence[str]) -> Table:
        """Returns the columns with these headings, from the rows below the header."""
        folded = [heading.casefold() for heading in header.headings]
        for name in wanted:
            if folded.count(name.casefold()) > 1:
                raise BadTable(
                    f"line {header.line}: two columns are called {quoted(name)}. Rename one."
                )
        positions = {name: folded.index(name.casefold()) for name in wanted}
        table = Table.collect(self._rows(header), positions)
        # Files that were joined end to end repeat the header.
        repeats = [
            column.map(str.casefold).where(name.casefold().__eq__)
            for name, column in islice(table.columns.items(), 3)
        ]
        return table.take(~np.logical_and.reduce(repeats))

    def _open(self) -> TextIO:
        return io.TextIOWrapper(io.BytesIO(self._data), "utf-8", newline="")

    def _rows(self, header: Header) -> Iterator[Row]:
        """Yields the rows that are not blank, each as wide as the header."""
        width, line = len(header.headings), header.line + 1
        body = islice(self._open(), header.line, None)
        # Unless it is strict, the reader takes the rest of the file as part of an unclosed quote.
        reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                if "".join(row).strip(" \t\xa0\x1a"):
                    if len(row) != width:
                        if "".join(row[width:]).strip():
                            raise BadTable(
                                f"line {line}: {len(row)} cells, but the header has {width}. Put "
                                f"double quotes around a cell that contains "
                                f"{quoted(header.delimiter)}."
                            )
                        row = row[:width] + [""] * (width - len(row))
                    yield line, row
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise BadTable(
                f"line {line}: this is not valid CSV ({error}). Look for a stray double quote."
            ) from error


def _headings(line: str, delimiter: str) -> list[str]:
    return list(map(clean, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))

"""Reads columns from JSON lines, or from one JSON list of objects."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from leaderboards.files.table import BadTable, Row, Table, clean, quoted

SEAT_LISTS = {"players": "bot", "ranks": "rank", "scores": "score", "errors": "fault"}
"""The keys that hold an entry for each seat of a match, and the column that each one becomes."""

# Comment lines and the code fences of Markdown are skipped, as well as the punctuation of a list.
_BETWEEN_OBJECTS = re.compile(r"(?:[\s\[\],\ufeff\x1a]+|(?://|#|```)[^\r\n]*)*+")
_START = re.compile(_BETWEEN_OBJECTS.pattern + r'\{\s*"')
_OBJECTS_WITH_ALL_KEYS = 1000


def is_json(text: str) -> bool:
    return bool(_START.match(text))


class JsonFile:
    def __init__(self, text: str) -> None:
        self._text = text
        first = islice(self._objects(), _OBJECTS_WITH_ALL_KEYS)
        self.keys = list({key.casefold(): key for _, item in first for key in item}.values())
        """The keys of the first objects. They are the headings of the table."""

    def read(self, wanted: Sequence[str]) -> Table:
        """Returns a table with a row for each object."""
        folded = [name.casefold() for name in wanted]
        rows = (
            (line, [_cell(line, key, item.get(key)) for key in folded])
            for line, item in self._folded_objects()
        )
        return Table.collect(rows, {name: index for index, name in enumerate(wanted)})

    def read_seats(self) -> Table:
        """Returns a table with a row for each entry of each object's `players`."""
        names = ["match", "seat", *SEAT_LISTS.values()]
        return Table.collect(self._seats(), {name: index for index, name in enumerate(names)})

    def _seats(self) -> Iterator[Row]:
        for match, (line, item) in enumerate(self._folded_objects()):
            players = item.get("players")
            if not isinstance(players, list) or len(players) < 2:
                raise BadTable(f'line {line}: "players" must be a list of two or more names.')
            lists = {key: item.get(key) or [None] * len(players) for key in SEAT_LISTS}
            for key, values in lists.items():
                if not isinstance(values, list) or len(values) != len(players):
                    raise BadTable(
                        f'line {line}: "{key}" must be a list with an entry for each of the '
                        f"{len(players)} players."
                    )
            for seat in range(len(players)):
                cells = (_cell(line, key, values[seat]) for key, values in lists.items())
                yield line, [str(match), str(seat), *cells]

    def _folded_objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, item in self._objects():
            yield line, {key.casefold(): value for key, value in item.items()}

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        # Numbers stay as they were written, since every cell is text.
        decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
        text, line, start, end = self._text, 1, 0, 0
        while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            try:
                item, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                raise BadTable(
                    f"line {line}: the object that starts here is not valid JSON ({error}). "
                    "Correct it or remove it."
                ) from error
            except RecursionError:
                raise BadTable(f"line {line}: the JSON is nested too deeply to be read.") from None
            if not isinstance(item, dict):
                raise BadTable(f"line {line}: this is not a JSON object. Write one for each game.")
            yield line, {clean(key): value for key, value in item.items()}


def _cell(line: int, key: str, value: object) -> str:
    if isinstance(value, list | dict):
        raise BadTable(f"line {line}: {quoted(key)} holds a list or an object. Write one value.")
    # JSON can hold half of a surrogate pair, which can't be printed or saved.
    return "" if value is None else str(value).encode(errors="replace").decode()

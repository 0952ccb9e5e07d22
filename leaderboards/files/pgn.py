"""Reads the players and the result of each game in a PGN file, with python-chess."""

import io
import re
from collections.abc import Iterator

from leaderboards.files.table import BadTable, Row, Table

_START = re.compile(r'(?:\s*+[%;].*\n)*+\s*\[\w+\s+"')
_WHITE_TAG = re.compile(r'\[White\s+"')
_FIRST_TAG = re.compile(r'\ufeff?(\[Event\s+")')


def is_pgn(text: str) -> bool:
    return bool(_START.match(text))


def read_pgn(text: str) -> Table:
    """Returns the columns White, Black and Result, with the line of each White tag."""
    return Table.collect(_games(text), {"White": 0, "Black": 1, "Result": 2})


def _games(text: str) -> Iterator[Row]:
    try:
        from chess.pgn import read_headers
    except ImportError:
        raise BadTable(
            "this is a PGN file. Reading it needs python-chess, which is an optional extra because "
            'it is under the GPL. Install it with: pip install ".[pgn]"'
        ) from None

    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _WHITE_TAG.search(line)]
    # Only blank lines end a game for the library, and files that were joined often lack them.
    file = io.TextIOWrapper(io.BytesIO(_FIRST_TAG.sub(r"\n\n\n\1", text).encode()), "utf-8")
    games = [
        [tags.get("White", ""), tags.get("Black", ""), tags.get("Result", "*")]
        for tags in iter(lambda: read_headers(file), None)
        if tags
    ]
    if len(games) != len(lines):
        raise BadTable(
            f"it has {len(lines):,} White tags, but {len(games):,} games were found. Look for a "
            "game with no White tag, a comment with no closing }, or a missing blank line."
        )
    return zip(lines, games, strict=True)

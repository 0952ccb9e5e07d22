"""Reads the players and the result of each game in a PGN file, with python-chess."""

import io
import logging
import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import accumulate

from leaderboards.files.table import BadTable, Row, Table, quoted

NEEDS_PYTHON_CHESS = (
    "needs python-chess, which is an optional extra because it is under the GPL. "
    'Install it with: pip install ".[pgn]"'
)
_START = re.compile(r'(?:\s*+[%;].*\n)*+\s*\[\w+\s+"')
_WHITE_TAG = re.compile(r'(?=\[White\s+")')
_FIRST_TAG = re.compile(r'\ufeff?(\[Event\s+")')
_RESULTS = "1-0", "0-1", "1/2-1/2"
_SKIPPED = r"\{[^}]*\}|;.*|\n%.*|\[.*\]"
"""Comments, escaped lines and tags, which may hold anything."""
_MARKER = re.compile(rf"{_SKIPPED}|\b({'|'.join(_RESULTS)})\b")
_MOVE = re.compile(rf"{_SKIPPED}|([A-Za-z][\w=@-]+)")
_MIN_MOVES = 4
"""A game with fewer, such as a walkover or one whose moves were not kept, is never a repeat."""
_FAULTS = frozenset({"time forfeit", "rules infraction", "abandoned"})
"""The values of the tag Termination that mean a fault of the loser."""
_TAGS = {"White": "", "Black": "", "Result": "*", "FEN": "", "Termination": "", "GameId": ""}
"""Those that are read, with their defaults."""
_COLUMNS = "White", "Black", "Result", "same_game", "loser_fault", "pair_id"
_OUR_ID = re.compile(r"([0-9a-f]{16}-[0-9]+)-[0-9]+")
"""The id that `arena export` gives a match. It begins with that of the group."""
_MAX_NAMED = 10

logger = logging.getLogger(__name__)


def is_pgn(text: str) -> bool:
    return bool(_START.match(text))


def separate_games(text: str) -> str:
    """Only blank lines end a game for the library, and files that were joined often lack them."""
    return _FIRST_TAG.sub(r"\n\n\n\1", text)


def read_pgn(text: str) -> Table:
    """Returns a row for each game, with the line of its White tag."""
    return Table.collect(_games(text), {name: place for place, name in enumerate(_COLUMNS)})


def _games(text: str) -> Iterator[Row]:
    try:
        from chess.pgn import read_headers
    except ImportError:
        raise BadTable(f"this is a PGN file. Reading it {NEEDS_PYTHON_CHESS}") from None

    text = text.replace("\r\n", "\n").replace("\r", "\n")
    before, *parts = _WHITE_TAG.split(text)
    lines = list(accumulate(part.count("\n") for part in ["\n" + before, *parts]))[:-1]
    file = io.TextIOWrapper(io.BytesIO(separate_games(text).encode()), "utf-8")
    games = [
        [tags.get(name, default) for name, default in _TAGS.items()]
        for tags in iter(lambda: read_headers(file), None)
        if tags
    ]
    if len(games) != len(lines):
        raise BadTable(
            f"it has {len(lines):,} White tags, but {len(games):,} games were found. Look for a "
            "game with no White tag, a comment with no closing }, or a missing blank line."
        )
    conflicts = []
    for number, (line, game, part) in enumerate(zip(lines, games, parts, strict=True), 1):
        white, black, tag, position, ending, id = game
        marker = next(filter(None, reversed(_MARKER.findall(part))), tag)
        if tag != marker and tag.replace("½", "1/2") in set(_RESULTS) - {marker}:
            conflicts.append(
                f"Left out game {number} on line {line}, {quoted(white)} against {quoted(black)}: "
                f"its Result tag says {tag}, but its moves end with {marker}."
            )
        else:
            result = marker if tag == "*" else tag
            moves = list(filter(None, _MOVE.findall(part)))
            played = repr([white, position, moves, result]).encode()
            same_game = (
                blake2b(played, digest_size=12).hexdigest() if len(moves) >= _MIN_MOVES else ""
            )
            fault = ending if ending.lower() in _FAULTS else ""
            group = found[1] if (found := _OUR_ID.fullmatch(id)) else ""
            yield line, [white, black, result, same_game, fault, group]
    for conflict in conflicts[:_MAX_NAMED]:
        logger.warning("%s", conflict)
    if more := conflicts[_MAX_NAMED:]:
        logger.warning("Left out %d more for the same reason.", len(more))

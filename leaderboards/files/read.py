"""Tells which shape a results file has, and reads it in that shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from leaderboards.files import seat_rows
from leaderboards.files.csv_table import CsvFile
from leaderboards.files.game_rows import refuse_level_scores, to_seats
from leaderboards.files.headings import describe_columns, find_columns, has_players
from leaderboards.files.json_lines import JsonFile, is_json
from leaderboards.files.pgn import is_pgn, read_pgn
from leaderboards.files.table import BadTable, Table, read_text
from leaderboards.rating.results import BoardResults


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user said about the file. Whatever is left empty is found from the file itself."""

    players: Sequence[str] = ()
    """The two columns with the players' names."""
    result: Sequence[str] = ()
    """The column with the result, or the two columns with the scores."""
    blank_is_tie: bool | None = None
    """Whether a blank result is a tie or an unfinished game."""
    by_score: bool | None = None
    """Whether the boards are ranked by score."""
    encoding: str | None = None


@dataclass(frozen=True)
class ResultsFile:
    boards: list[BoardResults]
    """In order of name."""
    description: str
    """A few sentences that say how the file was read."""


class _Seats(NamedTuple):
    table: Table
    description: str
    ranks_from_zero: bool = False


def read_results(path: Path, options: ReadOptions) -> ResultsFile:
    try:
        text = read_text(path, options.encoding)
        seats = _seats(text, options, path.suffix.casefold() == ".pgn")
        boards, remarks = seat_rows.to_results(seats.table, options.by_score, seats.ranks_from_zero)
    except BadTable as error:
        raise BadTable(f"{path}: {error}") from error
    return ResultsFile(boards, " ".join([f"Read {path} as {seats.description}", *remarks]))


def _seats(text: str, options: ReadOptions, named_pgn: bool) -> _Seats:
    if not text.strip():
        raise BadTable("the file is empty.")
    if named_pgn or is_pgn(text):
        games = read_pgn(text)
        return _from_columns("PGN", list(games.columns), lambda _: games, options)
    if is_json(text):
        objects = JsonFile(text)
        if "players" in map(str.casefold, objects.keys) and not options.players:
            description = 'JSON with lists of "players" and "ranks", where a lower rank is better.'
            return _Seats(objects.read_seats(), description, ranks_from_zero=True)
        return _from_columns("JSON", objects.keys, objects.read, options)
    file = CsvFile(text)
    header = file.find_header(partial(_fit, options))
    return _from_columns("CSV", header.headings, partial(file.read, header), options)


def _fit(options: ReadOptions, headings: Sequence[str]) -> int:
    """How much a line looks like the header. If no line is one, the widest is shown to the user."""
    if seat_rows.has_seats(headings) and not options.players:
        return 1 << 31
    if has_players(headings, options.players):
        # A title such as "home, away" has fewer cells than the header below it.
        return (1 << 30) + sum(map(bool, headings))
    return sum(map(bool, headings))


def _from_columns(
    kind: str,
    headings: Sequence[str],
    read: Callable[[Sequence[str]], Table],
    options: ReadOptions,
) -> _Seats:
    if seat_rows.has_seats(headings) and not (options.players or options.result):
        return _Seats(read(seat_rows.wanted(headings)), f"{kind} with a row for each seat.")
    if options.players or has_players(headings, ()):
        found = find_columns(headings, options.players, options.result)
        refuse_level_scores(found, read)
        seats, description = to_seats(read(found.wanted), found, options.blank_is_tie)
        return _Seats(seats, f"{kind} with one record for each game. {description}")
    raise BadTable(
        f"no two columns have the usual headings for players, such as white and black. "
        f"{describe_columns(headings)} If each row is a game, name the players' columns with "
        "--players COLUMN,COLUMN. If each row is a seat, call the columns match, bot and rank."
    )

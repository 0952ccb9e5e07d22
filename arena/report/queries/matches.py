"""Finds rated matches by their bots, roles and results."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from arena.lineups import Lineup
from arena.report.queries.highlights import results_of
from arena.store.columns import Columns, read_lineups
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch, StoredSeat
from engine.errors import BadInput, unknown_name_error
from leaderboards.rating.records import result_codes
from leaderboards.rating.results import Flags
from leaderboards.site.content import SeatResult

_LINEUPS_AT_ONCE = 64


class MatchResult(StrEnum):
    WON = "won"
    DREW = "drew"
    LOST = "lost"

    @staticmethod
    def of(seat: StoredSeat, seats: Sequence[StoredSeat]) -> "MatchResult":
        others = [other.rank for other in seats if other.side != seat.side]
        places = min(others, default=seat.rank) >= seat.rank, seat.rank in others, not others
        return list(MatchResult)[int(result_codes(*np.array(places)))]


_SEAT_RESULTS = {
    MatchResult.WON: SeatResult.WIN,
    MatchResult.DREW: SeatResult.DRAW,
    MatchResult.LOST: SeatResult.LOSS,
}


@dataclass(frozen=True, kw_only=True)
class MatchFilter:
    """Describes a seat. A match fits if it has such a seat. None allows any value."""

    board: str | None = None
    bot: str | None = None
    """NAME for all its versions, or NAME@VERSION."""
    against: str | None = None
    """A bot that ended on another side."""
    role: str | None = None
    results: Collection[MatchResult] = tuple(MatchResult)
    faulted: bool | None = None


class FoundMatch(NamedTuple):
    match: StoredMatch
    seats: list[int]
    """The numbers of the seats that fit."""


@dataclass(frozen=True)
class SeatRecord:
    bot: str
    version: str
    role: str
    side: str
    rank: int
    score: float | None
    fault: str | None


@dataclass(frozen=True)
class MatchRecord:
    """A match, as the Python interface gives it."""

    id: str
    group: str
    board: str
    turns: int
    played_at: datetime | None
    """None for a match that the first release stored."""
    seats: Sequence[SeatRecord]

    @staticmethod
    def of(match: StoredMatch) -> "MatchRecord":
        seats = [
            SeatRecord(s.bot, s.version, s.role, s.side, s.rank, s.score, s.fault and str(s.fault))
            for s in match.seats
        ]
        id, board = match.id, match.lineup.board
        when = None if match.played_at is None else datetime.fromtimestamp(match.played_at, UTC)
        return MatchRecord(str(id), id.group, board, match.turns, when, seats)


def fitting_seats(columns: Columns, wanted: MatchFilter) -> Flags:
    """For each match and seat, whether the seat fits. Commands and pages all filter with this."""
    seats = columns.seats

    def played_by(name: str) -> Flags:
        is_named = [name in (player.name, player.full_name) for player in columns.players]
        return np.array(is_named, np.bool_)[columns.player]

    fits = np.full(seats.shape, wanted.board in (None, columns.board.name))
    if wanted.bot is not None:
        fits &= played_by(wanted.bot)
    if wanted.role is not None:
        fits &= np.array([role == wanted.role for role in columns.board.roles])[seats["role"]]
    if wanted.faulted is not None:
        fits &= (seats["fault"] > 0) == wanted.faulted
    if set(wanted.results) != set(MatchResult):
        codes = [list(SeatResult).index(_SEAT_RESULTS[result]) for result in wanted.results]
        fits &= np.isin(
            results_of(seats["rank"], seats["side"], np.zeros_like(seats["fault"])), codes
        )
    if wanted.against is not None:
        is_opposed = seats["side"][:, :, None] != seats["side"][:, None, :]
        fits &= (is_opposed & played_by(wanted.against)[:, None, :]).any(axis=2)
    return fits


def find_matches(store: ResultsReader, wanted: MatchFilter) -> Iterator[FoundMatch]:
    """Reads the matches lazily, by line-up and deal. An unknown name is refused at once."""
    ours, theirs = (
        None if name is None else versions_named(store, name)
        for name in (wanted.bot, wanted.against)
    )
    board = wanted.board and store.board_named(wanted.board)
    boards = [info for info in store.boards().values() if board in (None, info.name)]
    roles = {name for info in boards for name in info.roles}
    if wanted.role is not None and wanted.role not in roles:
        raise unknown_name_error("role", wanted.role, roles)

    lineups = [
        lineup
        for lineup in store.lineups(board)
        if not any(keys and keys.isdisjoint(lineup.members) for keys in (ours, theirs))
    ]
    if wanted.faulted:  # Faults are rare, so most line-ups need not be read.
        with_faults = {id for (id,) in store.sql.execute("SELECT DISTINCT lineup FROM faults")}
        lineups = [lineup for lineup in lineups if lineup.id in with_faults]
    return _fitting(store, lineups, replace(wanted, board=board or None))


def _fitting(
    store: ResultsReader, lineups: Iterable[Lineup], wanted: MatchFilter
) -> Iterator[FoundMatch]:
    boards, versions = store.boards(), store.versions()
    for board, waiting in groupby(lineups, key=lambda lineup: lineup.board):
        while some := list(islice(waiting, _LINEUPS_AT_ONCE)):
            columns = read_lineups(store, boards[board], versions, some)
            fits = fitting_seats(columns, wanted)
            found = np.flatnonzero(fits.any(axis=1)).tolist()
            for index, same in groupby(found, key=columns.lineup.__getitem__):
                rows = {columns.match_id(row): row for row in same}
                deals = range(min(rows).counter, max(rows).counter + 1)
                for match in chain.from_iterable(store.groups(columns.lineups[index], deals)):
                    if match.id in rows:
                        yield FoundMatch(match, np.flatnonzero(fits[rows[match.id]]).tolist())


def list_matches(store: ResultsReader, wanted: MatchFilter) -> Iterator[FoundMatch]:
    """Like `find_matches`, but refuses a result alone, which nearly every match would fit."""
    names_a_seat = any((wanted.bot, wanted.against, wanted.role))
    if not names_a_seat and set(wanted.results) != set(MatchResult):
        raise BadInput("A result is that of one bot or role, so name the bot too.")
    return find_matches(store, wanted)


def versions_named(store: ResultsReader, name: str) -> set[str]:
    """Returns the keys of all versions of NAME, or the one key NAME@VERSION."""
    names = {key: version.package.name for key, version in store.versions().items()}
    if keys := {key for key in names if name in (key, names[key])}:
        return keys
    raise unknown_name_error("bot", name, names if "@" in name else set(names.values()))


def label_versions(keys: Iterable[str]) -> dict[str, str]:
    """A label for each NAME@VERSION: the name alone, unless another of the keys has it too."""
    names = {key: key.rpartition("@")[0] for key in keys}
    sharing = Counter(names.values())
    return {key: name if sharing[name] == 1 else key for key, name in names.items()}

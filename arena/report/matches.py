"""Finds rated matches by their bots, roles and results."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from arena.lineups import Lineup
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch, StoredSeat
from engine.errors import BadInput, unknown_name_error


class MatchResult(StrEnum):
    WON = "won"
    DREW = "drew"
    LOST = "lost"

    @staticmethod
    def of(seat: StoredSeat, seats: Sequence[StoredSeat]) -> "MatchResult":
        """A seat has lost if another ranks above it, and has drawn if all have the same rank."""
        if any(other.rank < seat.rank for other in seats):
            return MatchResult.LOST
        return (
            MatchResult.WON if any(other.rank > seat.rank for other in seats) else MatchResult.DREW
        )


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


def find_matches(store: ResultsReader, wanted: MatchFilter) -> Iterator[FoundMatch]:
    """Reads the matches one at a time, by line-up and deal. An unknown name is refused at once."""
    ours, theirs = (
        None if name is None else versions_named(store, name)
        for name in (wanted.bot, wanted.against)
    )
    board = wanted.board and store.board_named(wanted.board)
    boards = [info for info in store.boards().values() if board in (None, info.name)]
    roles = {name for info in boards for name in info.roles}
    if wanted.role is not None and wanted.role not in roles:
        raise unknown_name_error("role", wanted.role, roles)

    def fits(seat: StoredSeat, seats: Sequence[StoredSeat]) -> bool:
        opponents = (version_key(other) for other in seats if other.side != seat.side)
        return (
            (ours is None or version_key(seat) in ours)
            and wanted.role in (None, seat.role)
            and wanted.faulted in (None, seat.fault is not None)
            and MatchResult.of(seat, seats) in wanted.results
            and (theirs is None or not theirs.isdisjoint(opponents))
        )

    lineups = [
        lineup
        for lineup in store.lineups(board)
        if not any(keys and keys.isdisjoint(lineup.members) for keys in (ours, theirs))
    ]
    if wanted.faulted:  # Faults are rare, so most line-ups need not be read.
        with_faults = {id for (id,) in store.sql.execute("SELECT DISTINCT lineup FROM faults")}
        lineups = [lineup for lineup in lineups if lineup.id in with_faults]
    return _fitting(store, lineups, fits)


def _fitting(
    store: ResultsReader,
    lineups: Iterable[Lineup],
    fits: Callable[[StoredSeat, Sequence[StoredSeat]], bool],
) -> Iterator[FoundMatch]:
    for lineup in lineups:
        for group in store.complete_groups(lineup):
            for match in group:
                if seats := [n for n, seat in enumerate(match.seats) if fits(seat, match.seats)]:
                    yield FoundMatch(match, seats)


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


def version_key(seat: StoredSeat) -> str:
    return f"{seat.bot}@{seat.version}"


def label_versions(keys: Iterable[str]) -> dict[str, str]:
    """A label for each NAME@VERSION: the name alone, unless another of the keys has it too."""
    names = {key: key.rpartition("@")[0] for key in keys}
    sharing = Counter(names.values())
    return {key: name if sharing[name] == 1 else key for key, name in names.items()}

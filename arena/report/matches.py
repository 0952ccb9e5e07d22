"""Finds rated matches by their bots, roles and results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch, StoredSeat
from engine.errors import BadInput, unknown_name_error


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
    id: str
    group: str
    board: str
    turns: int
    played_at: datetime | None
    """None for a match that the first release stored."""
    seats: Sequence[SeatRecord]


def find_matches(
    store: ResultsReader,
    board: str | None,
    bot: str | None,
    against: str | None,
    role: str | None,
    lost: bool | None,
) -> Iterator[MatchRecord]:
    """A match fits if one of the bot's seats has the role and the result, with `against` on
    another side. A seat has lost if another ranks above it.
    """
    if bot is None and (role, lost) != (None, None):
        raise BadInput("A role or a result is that of one bot, so name the bot too.")
    ours, theirs = (
        None if name is None else versions_named(store, name) for name in (bot, against)
    )
    roles = {name for info in store.boards().values() for name in info.roles}
    if role is not None and role not in roles:
        raise unknown_name_error("role", role, roles)

    def fits(seat: StoredSeat, seats: Sequence[StoredSeat]) -> bool:
        opponents = (_key(other) for other in seats if other.side != seat.side)
        return (
            (ours is None or _key(seat) in ours)
            and (theirs is None or not theirs.isdisjoint(opponents))
            and role in (None, seat.role)
            and lost in (None, any(other.rank < seat.rank for other in seats))
        )

    for lineup in store.lineups(board and store.board_named(board)):
        if not any(keys and keys.isdisjoint(lineup.members) for keys in (ours, theirs)):
            for group in store.complete_groups(lineup):
                for match in group:
                    if any(fits(seat, match.seats) for seat in match.seats):
                        yield _record(match)


def versions_named(store: ResultsReader, name: str) -> set[str]:
    """Returns the keys of all versions of NAME, or the one key NAME@VERSION."""
    names = {key: version.package.name for key, version in store.versions().items()}
    if keys := {key for key in names if name in (key, names[key])}:
        return keys
    raise unknown_name_error("bot", name, set(names.values()))


def _key(seat: StoredSeat) -> str:
    return f"{seat.bot}@{seat.version}"


def _record(match: StoredMatch) -> MatchRecord:
    seats = [
        SeatRecord(s.bot, s.version, s.role, s.side, s.rank, s.score, s.fault and str(s.fault))
        for s in match.seats
    ]
    when = None if match.played_at is None else datetime.fromtimestamp(match.played_at, UTC)
    return MatchRecord(str(match.id), match.id.group, match.lineup.board, match.turns, when, seats)

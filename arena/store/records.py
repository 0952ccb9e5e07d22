"""The records of a results database, and how a finished match is packed for it."""

import json
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from arena.lineups import Lineup, MatchId
from arena.packages.version import BotVersion
from engine import replay
from engine.counters import Counts
from engine.errors import BadInput
from engine.faults import Fault, FaultKind, forfeit_side
from engine.game import Board
from engine.game_faults import GameFault
from engine.scoring import Measure
from engine.state import Outcome

SEAT = struct.Struct("<5BiIff")
SEAT_FIELDS = (
    ("member", "u1"),
    ("role", "u1"),
    ("side", "u1"),
    ("rank", "u1"),
    ("fault", "u1"),
    ("score", "<i4"),
    ("decisions", "<u4"),
    ("thinking", "<f4"),
    ("slowest", "<f4"),
)
NO_SCORE = -(1 << 31)
FLOAT_SCORE = NO_SCORE + 1
"""Stands in a seat's record for a score that is in the match's column `scores`."""
FAULT_CODES = (
    None,
    FaultKind.CRASH,
    FaultKind.TIMEOUT,
    FaultKind.ILLEGAL,
    FaultKind.PROTOCOL,
    FaultKind.MEMORY,
    FaultKind.UNAVAILABLE,
)

MatchRow = tuple[int, int, int, int, bytes, bytes, bytes | None]
"""The values of MATCH_COLUMNS. Workers pack them, so that the one writer has little to do."""
MATCH_COLUMNS = ("lineup", "rotation", "counter", "turns", "seats", "choices", "scores")
NoteRow = tuple[int, int, int, int, str]
"""The values of NOTE_COLUMNS: all the notes of one seat in one match."""
NOTE_COLUMNS = ("lineup", "counter", "rotation", "seat", "notes")
CounterRow = tuple[int, int, int, int, str]
"""The values of COUNTER_COLUMNS: the totals of one seat's counters in one match."""
COUNTER_COLUMNS = ("lineup", "counter", "rotation", "seat", "totals")
SheetRow = tuple[int, int, int, str]
"""The values of SHEET_COLUMNS: the scoresheet of one match."""
SHEET_COLUMNS = ("lineup", "counter", "rotation", "sheet")
FAULT_COLUMNS = (
    *("lineup", "counter", "rotation", "seat", "bot"),
    *("kind", "detail", "decision", "answer", "log"),
)
GAME_FAULT_COLUMNS = (
    *("lineup", "counter", "rotation"),
    *("deal", "choices", "is_hang", "summary", "traceback"),
)
Extra = TypeVar("Extra", bound=tuple[Any, ...])


class DamagedMatch(BadInput):
    def __init__(self, match: MatchId) -> None:
        super().__init__(f"Match {match} is damaged. Restore its folder from a copy.")
        self.match = match


@dataclass(frozen=True)
class BoardInfo:
    name: str
    rules_version: int
    seats: int
    roles: tuple[str, ...]
    sides: tuple[str, ...]
    measure: Measure = Measure.WINS

    @staticmethod
    def of(board: Board) -> "BoardInfo":
        game = board.game
        sides = (*game.sides, *map(forfeit_side, range(board.seats)))
        return BoardInfo(
            board.name, game.rules_version, board.seats, game.roles, sides, board.measure
        )


@dataclass(frozen=True)
class StoredVersion:
    package: BotVersion
    remote: bool
    added: float
    shown: bool
    """Whether it is the bot's newest version, or was entered together with that one."""


@dataclass(frozen=True)
class Exclusion:
    board: str
    bot: str
    suspended: bool
    """True if it was suspended during play, and False if it was left out at the start."""
    reason: str
    log: str = ""

    def __str__(self) -> str:
        name = self.bot.rpartition("@")[0]
        state = "was suspended from" if self.suspended else "was left out of"
        return f"{name} {state} {self.board}: it {self.reason.rstrip('.')}."


@dataclass(frozen=True)
class StoredFault:
    match: MatchId
    bot: str
    fault: Fault


@dataclass(frozen=True)
class StoredGameFault:
    match: MatchId
    fault: GameFault


class StoredSeat(NamedTuple):
    bot: str
    version: str
    role: str
    side: str
    rank: int
    fault: FaultKind | None
    score: float | None
    decisions: int
    thinking: float
    slowest: float

    @property
    def key(self) -> str:
        return f"{self.bot}@{self.version}"


@dataclass(frozen=True)
class StoredMatch:
    id: MatchId
    lineup: Lineup
    turns: int
    seats: Sequence[StoredSeat]
    packed_choices: bytes
    played_at: float | None = None
    """When it was stored, in seconds since 1970. This is unknown for matches from format 1."""

    @property
    def choices(self) -> list[int | bytes]:
        return replay.unpack(self.packed_choices)

    @property
    def outcome(self) -> Outcome:
        scores = [seat.score for seat in self.seats if seat.score is not None]
        sides, ranks = [seat.side for seat in self.seats], [seat.rank for seat in self.seats]
        return Outcome(sides, ranks, self.turns, scores or None)

    @staticmethod
    def unpack(
        row: MatchRow, lineup: Lineup, board: BoardInfo, played_at: float | None = None
    ) -> "StoredMatch":
        _, rotation, counter, turns, packed_seats, choices, scores = row
        id = MatchId(lineup.id, counter, rotation)
        try:
            seats = [_seat(fields, lineup, board) for fields in SEAT.iter_unpack(packed_seats)]
            if scores is not None:
                floats = struct.unpack(f"<{len(seats)}d", scores)
                seats = [seat._replace(score=floats[number]) for number, seat in enumerate(seats)]
        except (struct.error, IndexError, TypeError):
            raise DamagedMatch(id) from None
        if len(seats) != board.seats or not isinstance(choices, bytes):
            raise DamagedMatch(id)
        return StoredMatch(id, lineup, turns, seats, choices, played_at)


def pack_scores(outcome: Outcome) -> tuple[Sequence[int], bytes | None]:
    """Returns the score field of each seat's record, and the value of the column `scores`."""
    seats, scores = len(outcome.ranks), outcome.scores
    if scores is None:
        return [NO_SCORE] * seats, None
    if all(FLOAT_SCORE < score < -NO_SCORE and score == int(score) for score in scores):
        return list(map(int, scores)), None
    return [FLOAT_SCORE] * seats, struct.pack(f"<{seats}d", *scores)


def pack_notes(id: MatchId, notes: Sequence[replay.Note]) -> Iterator[NoteRow]:
    for seat in sorted({note.seat for note in notes}):
        texts = {note.decision: note.text for note in notes if note.seat == seat}
        yield *id, seat, json.dumps(texts, ensure_ascii=False, separators=(",", ":"))


def pack_counters(id: MatchId, seats: Mapping[int, Counts]) -> Iterator[CounterRow]:
    for seat, totals in sorted(seats.items()):
        plain = {name: int(n) if n == int(n) else n for name, n in sorted(totals.items())}
        yield *id, seat, json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def of_matches(extras: Sequence[Extra], rows: Sequence[MatchRow]) -> list[Extra]:
    """Leaves out the notes, counters or scoresheets of the matches that are not in `rows`."""
    kept = {(row[0], row[2], row[1]) for row in rows} if extras else ()
    return [row for row in extras if row[:3] in kept]


def unpack_notes(row: NoteRow) -> Iterator[replay.Note]:
    *_, seat, texts = row
    return (replay.Note(seat, int(number), text) for number, text in json.loads(texts).items())


def _seat(fields: tuple[Any, ...], lineup: Lineup, board: BoardInfo) -> StoredSeat:
    member, role, side, rank, fault, score, *effort = fields
    name, _, version = lineup.members[member].rpartition("@")
    result = rank, FAULT_CODES[fault], None if score == NO_SCORE else score
    return StoredSeat(name, version, board.roles[role], board.sides[side], *result, *effort)


def is_complete(lineup: Lineup, stored: Any) -> Any:
    """Whether a group with this many stored matches has every rotation of its deal.

    Only complete groups are rated or shown, because a match of any other group would reveal a deal
    that is still to be played. `stored` is a number, or an array with a number for each group.
    """
    return stored == lineup.rotations


def describe_unrated(matches: int) -> str:
    return (
        f"Not rated yet: {matches:,} of the stored matches, whose deals have rotations still to "
        "be played. Run the tournament again to play those."
    )


def outcome_facts(outcome: Outcome) -> dict[str, object]:
    """An outcome in a form in which a stored one can be compared with one that was just played."""
    return {
        "ranks": list(outcome.ranks),
        "sides": list(outcome.sides),
        "scores": list(outcome.scores or ()),
        "turns": outcome.turns,
    }

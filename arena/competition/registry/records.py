"""What the registry holds, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from arena.config.calendar import ExtraTime
from arena.config.rounds import PointsRule
from arena.packages.version import BotVersion
from leaderboards.rating.standings import Standings

REMOTE = " (remote)"
"""A team's remote bot has the team's name with this suffix."""


@dataclass(frozen=True)
class Team:
    name: str
    token_hash: str | None
    extensions: Mapping[int, ExtraTime] = field(hash=False)
    """Its time past the deadline, by the number of the round."""
    disqualified: str | None
    """The reason, which only the team and the organiser may see unless it is public."""
    reason_is_public: bool = False

    def extra_time(self, round: int) -> ExtraTime:
        return self.extensions.get(round, ExtraTime())

    @property
    def public_note(self) -> str:
        """What anyone may know of its disqualification, or the empty string."""
        if self.disqualified is None:
            return ""
        return f"disqualified: {self.disqualified}" if self.reason_is_public else "disqualified"


@dataclass(frozen=True)
class StaffMember:
    name: str
    token_hash: str


def bots_of(team: str) -> tuple[str, str]:
    """The names under which a team plays."""
    return team, team + REMOTE


class RecordedRound(NamedTuple):
    name: str
    terms: str
    """JSON: its boards with their rules versions, and its limits."""
    has_begun: bool


class SubmissionState(StrEnum):
    PENDING = "pending"
    QUALIFIED = "qualified"
    FAILED = "failed"


@dataclass(frozen=True)
class Submission:
    number: int
    received: float
    upload: str
    package: BotVersion
    """It has the name of its team."""
    state: SubmissionState
    report: str = ""
    build_log: str = ""
    round: int = 1
    """The number of the round for which it was received."""
    terms: str | None = None
    """The `Round.terms` under which it was checked, if they are known."""
    is_deleted: bool = False
    """Whether it qualified, and its files were later deleted for its team's quota."""
    label: str = ""
    """What its team called it, or else the name of the file that a browser sent."""

    @property
    def title(self) -> str:
        return self.label or self.package.manifest.name


class Receipt(NamedTuple):
    """What the rules need to know of a submission. It is far quicker to read than the whole."""

    number: int
    received: float
    files: str
    state: SubmissionState
    round: int = 1
    round_is_chosen: bool = False
    moved_to: tuple[int, ...] = ()
    """Earlier rounds for which it counts too, because of extra time that was given afterwards."""
    withdrawn_from: int | None = None
    terms: str | None = None
    rechecks: Mapping[str, SubmissionState] = {}
    """The results of its checks under other terms."""

    def state_under(self, terms: str) -> SubmissionState:
        if self.state is not SubmissionState.QUALIFIED or self.terms in (None, terms):
            return self.state
        return self.rechecks.get(terms, SubmissionState.PENDING)


class FinalKind(StrEnum):
    REHEARSAL = "rehearsal"
    REAL = "real"
    LATE_ENTRY = "late entry"
    """One team plays the field of a real final that is published already."""


class FinalState(StrEnum):
    PLAYING = "playing"
    OVER = "over"
    """Unless it is a rehearsal, it is published."""
    ABANDONED = "abandoned"


class FinalTerms(BaseModel, frozen=True):
    """How a final is played, and how it gives points."""

    weights: dict[str, float]
    """Its boards, each with its weight."""
    points: PointsRule
    baselines: tuple[str, ...]
    matches: int
    """For each team on each board."""
    limits: dict[str, Any]
    hosting: dict[str, Any]
    max_time: float | None = None


class Entry(NamedTuple):
    """The submission with which a team plays a final."""

    number: int
    files: str


class Attempt(BaseModel, frozen=True):
    """An attempt at a round's final. Only `state` and `left_out` change after it has begun."""

    id: int = 0
    round: int
    kind: FinalKind
    terms: FinalTerms
    entries: dict[str, Entry]
    total: int | None = None
    """The matches on each board, if the organiser gave that in place of `terms.matches`."""
    joins: int | None = None
    """For a late entry, the id of the real final whose field it plays."""
    state: FinalState = FinalState.PLAYING
    left_out: frozenset[str] = frozenset()
    """The teams whose matches were stopped, because they were disqualified meanwhile."""

    def has_played(self, team: str) -> bool:
        return team in self.entries and team not in self.left_out

    @property
    def played(self) -> dict[str, Entry]:
        return {team: entry for team, entry in self.entries.items() if team not in self.left_out}


class Flaw(StrEnum):
    """Why the points of an attempt stay provisional until it is played again."""

    CANCELLED_GROUPS = "A fault of the game cancelled some of the final's groups. See: arena log"
    NO_MATCHES_LEFT = (
        "Some teams have no match left without the disqualified ones. Run: arena final"
    )


@dataclass(frozen=True)
class Points:
    """What one attempt gives to the teams that played in it."""

    standings: Standings
    luck: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 0)))
    """How those points might have differed: a row for each draw, and a column for each placing."""
    flaw: Flaw | None = None


@dataclass(frozen=True)
class Student:
    """One row of the roster."""

    team: str
    details: Mapping[str, str]
    """Its other cells, by their headings."""
    id: int | None = None
    """It stays the same from one roster to the next."""
    has_left: bool = False

    def __str__(self) -> str:
        return ", ".join(list(filter(None, self.details.values()))[:2])

    def is_called(self, text: str) -> bool:
        """Whether one of its cells, such as an id or an e-mail address, is this text."""
        return text.casefold() in map(str.casefold, self.details.values())


@dataclass(frozen=True)
class Adjustment:
    """Points that the organiser adds to a grade or takes from it. They change no standings."""

    team: str
    student: str | None
    """A cell of one student's row in the roster, or None for the whole team."""
    points: float
    reason: str
    students: frozenset[int] | None = None
    """The ids of those whom it is for, once the roster for which it was made has been replaced."""
    team_sees_reason: bool = True

    def applies_to(self, student: Student) -> bool:
        if self.students is not None:
            return student.id in self.students
        is_meant = student.is_called(self.student) if self.student else student.team == self.team
        return is_meant and not student.has_left

"""The data that the pages of a report show."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from leaderboards.rating.bracket import Bracket
from leaderboards.rating.leaderboard import Leaderboard, Row
from leaderboards.rating.records import WinDrawLoss
from leaderboards.rating.standings import Standings


class SeatResult(StrEnum):
    """How a match went for one seat."""

    FORFEIT = "forfeit"
    LOSS = "loss"
    WIN = "win"
    DRAW = "draw"


@dataclass(frozen=True)
class SeatSummary:
    name: str
    label: str
    """The name, with the version where the name alone is ambiguous."""
    role: str
    side: str | None
    """None if the seat left its side by a forfeit."""
    rank: int
    result: SeatResult
    fault: str | None
    score: float | None


@dataclass(frozen=True)
class MatchSummary:
    id: str
    turns: int
    seats: Sequence[SeatSummary]
    upset: float | None
    """By how many Elo the winners are rated below the rest, if that makes it an upset."""
    played_at: float | None = None

    @property
    def first(self) -> list[SeatSummary]:
        return [self.seats[number] for number in self.first_seats]

    @property
    def first_seats(self) -> list[int]:
        best = min(seat.rank for seat in self.seats)
        return [number for number, seat in enumerate(self.seats) if seat.rank == best]

    @property
    def roles(self) -> dict[str, list[SeatSummary]]:
        """The seats that were dealt each role."""
        roles: dict[str, list[SeatSummary]] = {}
        for seat in self.seats:
            roles.setdefault(seat.role, []).append(seat)
        return roles

    @property
    def has_named_sides(self) -> bool:
        """Whether the sides say more than the seat numbers do."""
        return any(seat.side not in (None, f"seat {n}") for n, seat in enumerate(self.seats))

    @property
    def rest(self) -> list[SeatSummary]:
        first = self.first
        return sorted((seat for seat in self.seats if seat not in first), key=lambda s: s.rank)

    @property
    def is_first_shared(self) -> bool:
        """Whether several sides came first. That is a draw for each of them."""
        return len({seat.side for seat in self.first}) > 1

    @property
    def beat_itself(self) -> bool:
        """Whether copies of one bot both won and lost."""
        return bool({seat.label for seat in self.first} & {seat.label for seat in self.rest})

    @property
    def faulted(self) -> list[SeatSummary]:
        return [seat for seat in self.seats if seat.fault]

    @property
    def by_forfeit(self) -> bool:
        """Whether the bots that lost are just those that faulted."""
        losers = {seat.label for seat in self.rest}
        return bool(losers) and losers == {seat.label for seat in self.faulted}


@dataclass(frozen=True)
class Entrant:
    """What the store knows of one row of a leaderboard, beyond its rating."""

    name: str
    decisions: int
    thinking: float
    """The total seconds that its decisions took."""
    slowest: float
    faults: Mapping[str, int]
    """For each kind of fault, the number of matches that had it."""
    matches: Sequence[tuple[SeatResult, MatchSummary]]
    """A few of its most surprising matches, with forfeits and losses first."""


@dataclass(frozen=True)
class GameFacts:
    title: str
    summary: str
    seats: int
    rules_version: int
    by_score: bool = False


class MapCell(NamedTuple):
    """How some seats did on one map."""

    record: WinDrawLoss
    mean_score: float | None
    """Only on a board that is ranked by score."""


@dataclass(frozen=True)
class MapTables:
    """Each sequence of numbers or cells has an entry for each map that has been played."""

    names: Sequence[str]
    matches: Sequence[int]
    bots: Sequence[Sequence[MapCell]]
    """One for each row of the leaderboard."""
    roles: Mapping[str, Sequence[MapCell]]
    """By role, or by seat in a game that has only one role."""


@dataclass(frozen=True)
class BoardReport:
    game: GameFacts
    leaderboard: Leaderboard
    entrants: Sequence[Entrant]
    """One for each row of the leaderboard."""
    versions: Mapping[tuple[str, str], Row]
    """By name and version, a row for each that has played here, superseded or not."""
    replays: Mapping[str, MatchSummary]
    """The matches that have a page, by their ids, the most surprising first."""
    no_replays: str | None
    """Why none of its matches can be replayed, if none can."""
    maps: MapTables | None = None
    exclusions: Mapping[str, str] = field(default_factory=dict)
    """For each bot that was left out or suspended, a sentence that says why."""

    @property
    def name(self) -> str:
        return self.leaderboard.board


@dataclass(frozen=True)
class ListFilter:
    """One field of the form above a list of matches."""

    name: str
    options: Sequence[str]
    chosen: str | None


@dataclass(frozen=True)
class MatchList:
    """One page of a bot's matches that fit the filters, the newest first."""

    bot: str
    filters: Sequence[ListFilter]
    problems: Sequence[str]
    """What was wrong with the address."""
    total: int
    page: int
    pages: int
    matches: Sequence[tuple[BoardReport, SeatResult, MatchSummary]]

    def query(self, page: int) -> dict[str, object]:
        """The query of the address of another page of this list."""
        return {**{each.name: each.chosen for each in self.filters if each.chosen}, "page": page}


@dataclass(frozen=True)
class VersionSummary:
    version: str
    added: float
    current: bool
    remote: bool
    params: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LiveStatus:
    """A competition that is being served. Its boards are the ladder's, which decide nothing."""

    deadline: float | None
    is_past_deadline: bool
    final: Standings | None


@dataclass(frozen=True)
class Navigation:
    """The bar at the top of every page. Its addresses are relative to the site's root."""

    showing: str = ""
    """Which results these are, such as "The ladder of round 2"."""
    links: Sequence[tuple[str, str]] = ()
    """The text and the address of each link."""
    scripts: Sequence[str] = ()
    """The addresses of scripts that every page loads."""
    styles: Sequence[str] = ()


class Champion(NamedTuple):
    name: str
    schedule: str
    board: str

    @staticmethod
    def of(brackets: Iterable[Bracket]) -> "list[Champion]":
        """The winners whose titles stand."""
        return [
            Champion(each.champion.name, each.schedule, each.board)
            for each in brackets
            if each.champion and each.champion not in each.disqualified and not each.is_out_of_date
        ]


@dataclass(frozen=True)
class SiteData:
    title: str
    settings: Sequence[tuple[str, str]]
    """How the tournament was run, as headings with their text."""
    bots: Mapping[str, Sequence[VersionSummary]]
    """The versions of each name, oldest first."""
    boards: Sequence[BoardReport]
    overall: Standings | None = None
    live: LiveStatus | None = None
    bot_notes: Mapping[str, str] = field(default_factory=dict)
    """Why a bot is no longer ranked, where the reason is not that it was withdrawn."""
    house_bots: Collection[str] = ()
    """The names of the organiser's own bots."""
    is_served: bool = False
    """Whether pages are made on request. Then every rated match has one."""
    champions: Sequence[Champion] = ()
    finals: Mapping[str, str] = field(default_factory=dict)
    """The address of each round's final, if `overall` comes from finals that are elsewhere."""

    @property
    def shows_entry_times(self) -> bool:
        """In a competition they would tell everyone who was late, or had extra time."""
        return self.live is None and self.overall is None

    @property
    def current_bots(self) -> list[str]:
        """The names that have not been withdrawn. A withdrawn bot still has a page."""
        return [
            name
            for name, versions in self.bots.items()
            if any(version.current for version in versions)
        ]


@dataclass(frozen=True)
class Renderer:
    """The script that draws a game."""

    game: str
    script: bytes


@dataclass(frozen=True)
class ReplayPage:
    """What the replay page of one match shows."""

    board: str
    game: GameFacts
    match: MatchSummary
    data: Mapping[str, object] | None
    """What viewer.js plays, or None if the replay is broken."""
    picture: Renderer | None
    fault_steps: Mapping[int, int] = field(default_factory=dict)
    """For each seat that faulted, the first step that random play made for it."""
    start: str = ""
    """The name of its map or opening, if it has one."""
    has_stopped: bool = False
    """Whether it ended before the game's rules would have ended it."""

"""The data that the pages of a report show."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from leaderboards.standings import Leaderboard, Row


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


@dataclass(frozen=True)
class Placing:
    """A team that had no bot in the final has no version and no rank."""

    team: str
    version: str
    rank: int | None
    points: float
    ranks: Mapping[str, int]
    """Its rank on each board where it has one."""
    note: str
    best_rank: int | None = None
    worst_rank: int | None = None
    """The results can't tell it from the other teams between these two ranks."""
    baselines: Mapping[str, str] = field(default_factory=dict)
    """Whether it beats each baseline: yes, no or not yet clear."""

    @property
    def rank_range(self) -> str:
        """It is empty if the rank is certain."""
        return f"{self.best_rank}–{self.worst_rank}" if self.best_rank != self.worst_rank else ""


@dataclass(frozen=True)
class Overall:
    """What a competition's final decided."""

    title: str
    boards: Sequence[str]
    placings: Sequence[Placing]
    """Every team, the best first."""
    notes: Sequence[str]
    provisional: bool
    weights: Mapping[str, float] = field(default_factory=dict)
    """The weight of each board."""
    baselines: Sequence[str] = ()
    by_expected_rank: bool = False
    is_of_rounds: bool = False
    """Whether its `boards` are the rounds of a competition."""

    @property
    def winners(self) -> list[str]:
        return [placing.team for placing in self.placings if placing.rank == 1 and placing.points]

    @property
    def rivals(self) -> list[str]:
        """The other teams that may be the best, as far as the results can tell."""
        return [each.team for each in self.placings if each.best_rank == 1 and each.rank != 1]


@dataclass(frozen=True)
class LiveStatus:
    """A competition that is being served. Its boards are the ladder's, which decide nothing."""

    deadline: float | None
    is_past_deadline: bool
    final: Overall | None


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


@dataclass(frozen=True)
class SiteData:
    title: str
    settings: Sequence[tuple[str, str]]
    """How the tournament was run, as headings with their text."""
    bots: Mapping[str, Sequence[VersionSummary]]
    """The versions of each name, oldest first."""
    boards: Sequence[BoardReport]
    overall: Overall | None = None
    live: LiveStatus | None = None
    bot_notes: Mapping[str, str] = field(default_factory=dict)
    """Why a bot is no longer ranked, where the reason is not that it was withdrawn."""
    house_bots: Collection[str] = ()
    """The names of the organiser's own bots."""
    is_served: bool = False
    """Whether pages are made on request. Then every rated match has one."""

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

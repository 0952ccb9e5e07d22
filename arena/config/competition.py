"""The competition file."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from arena.config.address import Address
from arena.config.bracket import BracketSettings
from arena.config.hosting import HostingSettings, ProcessCount
from arena.config.limits import MAX_BOT_BYTES, MAX_BOT_FILES
from arena.config.loading import load_settings
from arena.config.settings import Concurrency, Count, MoveTime, RunSettings, StartTime, TimeBank
from arena.config.toml import ConfigModel
from arena.config.tournament import MAX_BOTS, MAX_MATCHES, BotEntries, BotEntry
from arena.config.units import Duration, Size, parse_extra_time
from arena.config.web import LOOPBACK, Proxies, SignUpSettings
from engine.catalog import board_name, parse_board
from engine.errors import BadInput, unknown_name_error
from engine.game import Board, Game

Matches = Annotated[Count, Field(le=MAX_MATCHES)]
SmallCount = Annotated[Count, Field(le=1000)]
_AN_HOUR_AT_MOST = Field(ge=0, le=3600)


def _address(text: str) -> str:
    return str(Address.parse(text))


def _address_or_switch(value: Any) -> Any:
    switches = {"on": True, "off": False}
    return value if isinstance(value, bool) else switches.get(str(value), str(value))


def _moment(value: Any) -> datetime:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        moment = datetime.min
    if moment.tzinfo is None or not 2000 <= moment.year < 3000:
        raise ValueError("Write a date and a time with a time zone: 2030-06-01T18:00:00+02:00")
    return moment


def _board_name(name: str) -> str:
    return parse_board(name).name


BoardName = Annotated[str, AfterValidator(_board_name)]
Games = Annotated[tuple[BoardName, ...], Field(min_length=1, max_length=100)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Moment = Annotated[datetime, BeforeValidator(_moment)]


class Tls(ConfigModel):
    certificate: Path
    """A PEM file with the whole chain."""
    key: Path


class TeamLimits(ConfigModel):
    """The limits on what one team may ask of the service."""

    upload_size: Annotated[Size, Field(le=MAX_BOT_BYTES)] = 100 << 20
    unpacked_size: Annotated[Size, Field(le=MAX_BOT_BYTES)] = 512 << 20
    files: Annotated[Count, Field(le=MAX_BOT_FILES)] = 20_000
    upload_time: Annotated[Duration, Field(gt=0, le=86400)] = 600.0
    submissions_an_hour: Count = 10
    trials_an_hour: Count = 60
    """Checks and unrated matches."""
    streams: SmallCount = 4
    failed_size: Size = 50 << 20
    """The disk space for its newest submissions that failed their check."""


class LadderSettings(ConfigModel):
    precision: Annotated[float, Field(ge=0.1)] = 20.0
    """The 95% margin, in Elo, at which a board stops playing."""
    cap: Matches = 2000
    """The matches on a board after which a version gets no more of its own."""
    anchor: str | None = None
    anchor_elo: Annotated[float, Field(ge=-1e6, le=1e6)] = 1000.0


class RemoteSettings(ConfigModel):
    allowed: StrictBool = True
    allowance: Annotated[Duration, _AN_HOUR_AT_MOST] = 1.0
    """Extra seconds for each decision, for the network."""
    at_once: SmallCount = 8
    concurrency: Concurrency = 1
    """The most decisions that a remote bot may ask to be sent at once."""


class FinalSettings(ConfigModel):
    matches: Matches = 1000
    """The number for each team on each board."""
    baselines: tuple[str, ...] = ()
    """The names of the organiser's bots that play in the final. They take no rank."""


class PointsRule(StrEnum):
    """Which rank on a board gives a team its points."""

    RANK = "rank"
    EXPECTED_RANK = "expected rank"


class LateSettings(ConfigModel):
    period: Annotated[float, BeforeValidator(parse_extra_time)] = 0.0
    """How long after a team's deadline its submissions are still accepted."""
    penalty: Annotated[float, Field(ge=0, le=100)] = 0.0
    """The percentage of a round's grade that is lost for each day, or part of a day."""


class CompetitionBracket(BracketSettings):
    """The knockout or Swiss tournament that follows the last round's final."""

    schedule: Literal["knockout", "swiss"] = "knockout"
    game: BoardName | None = None

    @model_validator(mode="after")
    def _keys_fit_the_schedule(self) -> Self:
        key = "swiss_rounds" if self.schedule == "knockout" else "elimination"
        if getattr(self, key):
            raise ValueError(f'{key} is not for the schedule "{self.schedule}". Remove it')
        return self


class RoundHosting(ConfigModel):
    """The keys of [hosting] that a round may change."""

    memory: Size | None = None
    processes: ProcessCount | None = None
    disk: Size | None = None


class RoundSettings(ConfigModel):
    """One of [[rounds]]. A key that it leaves out has the value from the top of the file."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    deadline: Moment
    weight: Weight = 1.0
    games: Games | None = None
    weights: dict[BoardName, Weight] = Field(default_factory=dict)
    move_time: MoveTime | None = None
    time_bank: TimeBank | None = None
    start_time: StartTime | None = None
    hosting: RoundHosting = RoundHosting()
    final: FinalSettings = FinalSettings()
    points: PointsRule = PointsRule.RANK
    late: LateSettings = LateSettings()


class Competition(RunSettings):
    pin_workers: ClassVar[bool] = False
    share_cache: ClassVar[bool] = False

    title: Annotated[str, Field(min_length=1, max_length=200)] = "Competition"
    description: Annotated[str, Field(max_length=50_000)] = ""
    """Markdown, for the front page."""
    contact: Annotated[str, Field(max_length=200)] = ""
    """How teams reach the organiser, such as an e-mail address or a link."""
    games: Games
    bots: Annotated[BotEntries, Field(min_length=1, max_length=MAX_BOTS)] = (
        BotEntry(bot="random"),
    )
    weights: dict[BoardName, Weight] = Field(default_factory=dict)
    points: PointsRule = PointsRule.RANK
    deadline: Moment | None = None
    late: LateSettings = LateSettings()
    rounds: Annotated[tuple[RoundSettings, ...], Field(max_length=100)] = ()
    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1:50051"
    web: Annotated[
        bool | str,
        BeforeValidator(_address_or_switch),
        AfterValidator(lambda web: web if isinstance(web, bool) else _address(web)),
    ] = True
    proxies: Proxies = LOOPBACK
    sign_up: SignUpSettings | None = None
    tls: Tls | None = None
    checks_at_once: SmallCount = 4
    drain_time: Annotated[Duration, _AN_HOUR_AT_MOST] = 20.0
    allowances: TeamLimits = TeamLimits()
    ladder: LadderSettings = LadderSettings()
    remote: RemoteSettings = RemoteSettings()
    final: FinalSettings = FinalSettings()
    bracket: CompetitionBracket | None = None
    hosting: HostingSettings = HostingSettings(sandbox=True, fetch=False)

    @field_validator("hosting")
    @classmethod
    def _safe_by_default(cls, hosting: HostingSettings) -> HostingSettings:
        sandbox = hosting.sandbox or "sandbox" not in hosting.model_fields_set
        return hosting.model_copy(update={"sandbox": sandbox, "fetch": bool(hosting.fetch)})

    @field_validator("rounds")
    @classmethod
    def _in_order(
        cls, rounds: tuple[RoundSettings, ...], info: ValidationInfo
    ) -> tuple[RoundSettings, ...]:
        if rounds and info.data.get("deadline"):
            raise ValueError("Each round has its own deadline. Remove the one at the top")
        names = [round.name.casefold() for round in rounds]
        for earlier, later in pairwise(rounds):
            if names.count(later.name.casefold()) > 1:
                raise ValueError(f'Two rounds are called "{later.name}". Rename one of them')
            if later.deadline <= earlier.deadline:
                raise ValueError(
                    f'The deadline of "{later.name}" must be after that of "{earlier.name}". '
                    "List the rounds in the order in which they are played"
                )
        return rounds

    def for_round(self, round: RoundSettings) -> Self:
        """Returns the settings of one round, as those of a competition with no other."""
        changes: dict[str, Any] = {"rounds": (), "weights": self.weights | round.weights}
        for key in round.model_fields_set - {"name", "weight", "weights"}:
            changes[key] = value = getattr(round, key)
            if isinstance(value, ConfigModel):
                given = {name: getattr(value, name) for name in value.model_fields_set}
                changes[key] = getattr(self, key).model_copy(update=given)
        return self.model_copy(update=changes)

    @property
    def boards(self) -> list[Board]:
        return list(dict.fromkeys(map(parse_board, self.games)))

    @property
    def all_games(self) -> set[Game]:
        """The games of every round."""
        rounds = [self, *map(self.for_round, self.rounds)]
        return {board.game for round in rounds for board in round.boards}

    @property
    def web_address(self) -> Address | None:
        if isinstance(self.web, str):
            return Address.parse(self.web)
        host, port = Address.parse(self.listen)
        return Address(host, port and port % 65535 + 1) if self.web else None

    def board_named(self, text: str) -> Board:
        name = board_name(text)  # The text may come from an entrant.
        if name not in self.games:
            raise unknown_name_error("board in this competition called", name, self.games)
        return parse_board(name)

    def with_hidden_paths(self) -> Self:
        """Returns a copy that hides the competition's folder and its TLS key from the sandbox."""
        folders = [self.out, *([self.tls.key.resolve().parent] if self.tls else [])]
        hidden = (*self.hosting.hidden, *(folder.resolve() for folder in folders))
        hosting = self.hosting.model_copy(update={"hidden": hidden})
        return self.model_copy(update={"hosting": hosting})

    def resolve_paths(self, file: Path) -> Self:
        games = {*self.games, *(game for round in self.rounds for game in round.games or ())}
        _check_weights(f"{file}", self.weights, games)
        for number, round in enumerate(self.rounds, 1):
            _check_weights(f"{file}: [[rounds]] {number}", round.weights, round.games or self.games)
        last_games = (self.rounds and self.rounds[-1].games) or self.games
        if self.bracket and self.bracket.game and self.bracket.game not in last_games:
            unknown = unknown_name_error("board in the last round", self.bracket.game, last_games)
            raise BadInput(f"{file}: [bracket] game: {unknown}")
        config = super().resolve_paths(file)
        if self.tls is None:
            return config
        paths = {name: (file.parent / path.expanduser()).absolute() for name, path in self.tls}
        return config.model_copy(update={"tls": Tls(**paths)})


def _check_weights(place: str, weights: dict[str, float], games: Collection[str]) -> None:
    for board in weights.keys() - games:
        raise BadInput(f"{place}: weights: {unknown_name_error('board in games', board, games)}")


def read_competition(file: Path) -> Competition:
    return load_settings(Competition, file, {})

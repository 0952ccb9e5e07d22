"""The competition file."""

from collections.abc import Collection
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictBool,
    ValidationInfo,
    field_validator,
    model_validator,
)

from arena.config.address import Address
from arena.config.bracket import BracketSettings
from arena.config.calendar import in_zone, zone_name
from arena.config.hosting import HostingSettings
from arena.config.rounds import (
    BoardName,
    FinalSettings,
    Games,
    GradeSettings,
    LateSettings,
    Moment,
    PointsRule,
    RoundSettings,
    Weight,
)
from arena.config.service import (
    AN_HOUR_AT_MOST,
    LadderSettings,
    RemoteSettings,
    SmallCount,
    TeamLimits,
    Tls,
)
from arena.config.settings import REPLACED_BY_A_CLOCK, RunSettings
from arena.config.toml import ConfigModel, read_values, validate
from arena.config.tournament import MAX_BOTS, BotEntries, BotEntry
from arena.config.units import Duration
from arena.config.web import LOOPBACK, Proxies, SignUpSettings
from arena.starts.load import Sources
from engine.catalog import board_name, parse_board
from engine.errors import BadInput, unknown_name_error
from engine.game import Board, Defaults, Game


def _address(text: str) -> str:
    return str(Address.parse(text))


def _address_or_switch(value: Any) -> Any:
    switches = {"on": True, "off": False}
    return value if isinstance(value, bool) else switches.get(str(value), str(value))


def _placed(moment: datetime, info: ValidationInfo) -> datetime:
    """Returns a deadline in the competition's time zone, if it has one."""
    if zone := info.data.get("timezone"):
        return in_zone(moment, ZoneInfo(zone))
    if moment.tzinfo is None:
        raise ValueError(
            f"{moment.isoformat()} has no time zone. Add an offset, such as +02:00, "
            'or a key at the top of the file, such as timezone = "Europe/Berlin"'
        )
    return moment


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


Language = Literal["python", "typescript", "go", "rust", "java", "cpp", "c"]


class Competition(RunSettings):
    is_competition: ClassVar[bool] = True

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
    points: PointsRule = PointsRule.EXPECTED_RANK
    timezone: Annotated[str, AfterValidator(zone_name)] | None = None
    deadline: Annotated[Moment, AfterValidator(_placed)] | None = None
    late: LateSettings = LateSettings()
    grade: GradeSettings = GradeSettings()
    rounds: Annotated[tuple[RoundSettings, ...], Field(max_length=100)] = ()
    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1:50051"
    web: Annotated[
        bool | str,
        BeforeValidator(_address_or_switch),
        AfterValidator(lambda web: web if isinstance(web, bool) else _address(web)),
    ] = True
    public: StrictBool = True
    """Whether results and standings are shown without a sign-in."""
    proxies: Proxies = LOOPBACK
    sign_up: SignUpSettings | None = None
    starters: tuple[Language, ...] = get_args(Language)
    """The languages whose starters are offered, if they work on this machine."""
    tls: Tls | None = None
    checks_at_once: SmallCount = 4
    web_matches_at_once: Annotated[int, Field(strict=True, ge=0, le=1000)] = 8
    """Matches that teams play themselves, in a browser."""
    web_move_time: Annotated[Duration, Field(ge=1, le=3600)] = 600.0
    drain_time: Annotated[Duration, AN_HOUR_AT_MOST] = 20.0
    allowances: TeamLimits = TeamLimits()
    ladder: LadderSettings = LadderSettings()
    remote: RemoteSettings = RemoteSettings()
    final: FinalSettings = FinalSettings()
    bracket: CompetitionBracket | None = None
    hosting: HostingSettings = HostingSettings(sandbox=True, fetch=False)

    _defaults: Defaults = PrivateAttr()

    def model_post_init(self, context: Defaults | None, /) -> None:
        self._defaults = context or {}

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
        rounds = tuple(r.model_copy(update={"deadline": _placed(r.deadline, info)}) for r in rounds)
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
        if round.model_fields_set & REPLACED_BY_A_CLOCK:
            changes["clock"] = None
        for key in round.model_fields_set - {"name", "weight", "weights"}:
            changes[key] = value = getattr(round, key)
            if isinstance(value, ConfigModel):
                given = {name: getattr(value, name) for name in value.model_fields_set}
                changes[key] = getattr(self, key).model_copy(update=given)
        return self.model_copy(update=changes)

    @property
    def boards(self) -> list[Board]:
        return list(dict.fromkeys(parse_board(name, self._defaults) for name in self.games))

    @property
    def final_starts(self) -> Sources:
        return Sources(self.final.openings or self.openings, self.final.maps or self.maps)

    @property
    def defaults(self) -> Defaults:
        """The defaults that it keeps, with today's for each game that is new to it."""
        return {**self._defaults} | {
            game.id: game.defaults(self._defaults.get(game.id)) for game in self.all_games
        }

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
        name = board_name(text, self._defaults)  # The text may come from an entrant.
        if name not in self.games:
            raise unknown_name_error("board in this competition called", name, self.games)
        return parse_board(name, self._defaults)

    def with_hidden_paths(self) -> Self:
        """Returns a copy that hides its folder, its TLS key and every map from the sandbox."""
        folders = [self.out, *([self.tls.key.resolve().parent] if self.tls else [])]
        for round in (self, *map(self.for_round, self.rounds)):
            folders += [*round.starts.private_paths(), *round.final_starts.private_paths()]
        hidden = (*self.hosting.hidden, *dict.fromkeys(folder.resolve() for folder in folders))
        hosting = self.hosting.model_copy(update={"hidden": hidden})
        return self.model_copy(update={"hosting": hosting})

    def resolve_paths(self, file: Path) -> Self:
        games = {*self.games, *(game for round in self.rounds for game in round.games or ())}
        _check_weights(f"{file}", self.weights, games)
        for number, round in enumerate(self.rounds, 1):
            _check_weights(f"{file}: [[rounds]] {number}", round.weights, round.games or self.games)
            _check_grade(f"{file}: [[rounds]] {number}", self.for_round(round))
        if not self.rounds:
            _check_grade(f"{file}", self)
        if not self.public and self.sign_up and not self.sign_up.code:
            raise BadInput(
                f"{file}: public = false would hide nothing, since anyone could sign up. "
                "Give [sign_up] a code."
            )
        last_games = (self.rounds and self.rounds[-1].games) or self.games
        if self.bracket and self.bracket.game and self.bracket.game not in last_games:
            unknown = unknown_name_error("board in the last round", self.bracket.game, last_games)
            raise BadInput(f"{file}: [bracket] game: {unknown}")
        folder = file.parent.absolute()
        tables = {
            "final": self.final.with_starts_from(folder),
            "rounds": tuple(round.with_starts_from(folder) for round in self.rounds),
        }
        config = super().resolve_paths(file).model_copy(update=tables)
        if self.tls is None:
            return config
        paths = {name: (file.parent / path.expanduser()).absolute() for name, path in self.tls}
        return config.model_copy(update={"tls": Tls(**paths)})


def _check_weights(place: str, weights: dict[str, float], games: Collection[str]) -> None:
    for board in weights.keys() - games:
        raise BadInput(f"{place}: weights: {unknown_name_error('board in games', board, games)}")


def _check_grade(place: str, config: Competition) -> None:
    for name in config.grade.baselines.keys() - config.final.baselines:
        raise BadInput(
            f'{place}: grade.baselines: "{name}" does not play in the final. '
            "Add it to final.baselines."
        )


def competition_folder(file: Path) -> Path:
    """The file's `out`. It is needed first, since the folder decides what a board's name means."""
    keys = {key: value for key, value in read_values(file).items() if key == "out"}
    return validate(keys, RunSettings, str(file)).resolve_paths(file).out

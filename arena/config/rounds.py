"""The tables of a competition file that say how a round is played, scored and graded."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from arena.config.calendar import ExtraTime
from arena.config.hosting import ProcessCount
from arena.config.match_terms import AdjudicationText, ClockText, MapPatterns, Openings
from arena.config.settings import MoveTime, StartTime, TimeBank, check_one_kind_of_time
from arena.config.toml import ConfigModel
from arena.config.tournament import Matches
from arena.config.units import Duration, Size
from arena.starts.load import Sources
from engine.catalog import parse_board


def _moment(value: Any) -> datetime:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        moment = datetime.min
    if ":" not in str(value) or not 2000 <= moment.year < 3000:
        raise ValueError("Write a date and a time with a time zone: 2030-06-01T18:00:00+02:00")
    return moment


def _board_name(name: str, info: ValidationInfo) -> str:
    """The context of the validation is the defaults that the competition keeps."""
    return parse_board(name, info.context).name


BoardName = Annotated[str, AfterValidator(_board_name)]
Games = Annotated[tuple[BoardName, ...], Field(min_length=1, max_length=100)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Moment = Annotated[datetime, BeforeValidator(_moment)]


class _OwnStarts(ConfigModel):
    """A table that may replace the openings or the maps of the tables around it."""

    openings: Openings | None = None
    maps: MapPatterns = ()

    def with_starts_from(self, folder: Path) -> Self:
        found = vars(Sources(self.openings, self.maps).relative_to(folder))
        return self.model_copy(
            update={key: found[key] for key in found.keys() & self.model_fields_set}
        )


class FinalSettings(_OwnStarts):
    matches: Matches = 1000
    """The number for each team on each board."""
    max_time: Annotated[Duration, Field(gt=0, allow_inf_nan=False)] | None = None
    """How long all its matches may take together."""
    baselines: tuple[str, ...] = ()
    """The names of the organiser's bots that play in the final. They take no rank."""


class PointsRule(StrEnum):
    """Which rank on a board gives a team its points."""

    RANK = "rank"
    EXPECTED_RANK = "expected rank"


class LateSettings(ConfigModel):
    period: Annotated[ExtraTime, PlainValidator(ExtraTime.parse)] = ExtraTime()
    """How long after a team's deadline its submissions are still accepted."""
    penalty: Annotated[float, Field(ge=0, le=100)] = 0.0
    """The percentage of a round's grade that is lost for each day, or part of a day."""


class GradeSettings(ConfigModel):
    """What a team earns in a round. Without it, a team earns its points."""

    baselines: dict[str, Weight] = Field(default_factory=dict)
    """The points for beating each baseline."""
    rank: Weight | None = None
    unclear: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The share of a baseline's points for a result that is not yet clear."""

    @property
    def is_given(self) -> bool:
        return bool(self.baselines) or self.rank is not None

    @property
    def for_rank(self) -> float:
        """The most points for rank. By default they are what the baselines leave of 100."""
        return max(100 - sum(self.baselines.values()), 0) if self.rank is None else self.rank


class RoundHosting(ConfigModel):
    """The keys of [hosting] that a round may change."""

    memory: Size | None = None
    processes: ProcessCount | None = None
    disk: Size | None = None


class RoundSettings(_OwnStarts):
    """One of [[rounds]]. A key that it leaves out has the value from the top of the file."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    deadline: Moment
    weight: Weight = 1.0
    games: Games | None = None
    weights: dict[BoardName, Weight] = Field(default_factory=dict)
    move_time: MoveTime | None = None
    time_bank: TimeBank | None = None
    start_time: StartTime | None = None
    clock: ClockText | None = None
    adjudicate: AdjudicationText | None = None
    hosting: RoundHosting = RoundHosting()
    final: FinalSettings = FinalSettings()
    points: PointsRule = PointsRule.EXPECTED_RANK
    late: LateSettings = LateSettings()
    grade: GradeSettings = GradeSettings()

    @model_validator(mode="after")
    def _has_one_kind_of_time(self) -> Self:
        check_one_kind_of_time(self.model_fields_set)
        return self

    def with_starts_from(self, folder: Path) -> Self:
        own = super().with_starts_from(folder)
        has_final = "final" in self.model_fields_set
        return (
            own.model_copy(update={"final": self.final.with_starts_from(folder)})
            if has_final
            else own
        )

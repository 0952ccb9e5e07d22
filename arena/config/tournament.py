"""The settings of a tournament and of a duel. A tournament's keys are also its file's keys."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from arena.config.bracket import BracketSettings
from arena.config.settings import Count, RunSettings, Text
from arena.config.toml import ConfigModel
from arena.config.units import Duration

MAX_MATCHES = 1_000_000_000
MAX_BOTS = 1000


class ScheduleName(StrEnum):
    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"
    ADAPTIVE = "adaptive"
    SWISS = "swiss"
    KNOCKOUT = "knockout"

    @property
    def has_bracket(self) -> bool:
        return self in (ScheduleName.SWISS, ScheduleName.KNOCKOUT)


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_table(value: Any) -> Any:
    return {"bot": value} if isinstance(value, str | os.PathLike) else value


class BotEntry(ConfigModel):
    """One of [[bots]]."""

    bot: Annotated[str, BeforeValidator(_path_as_text)]
    name: str | None = None
    params: dict[str, Text] = Field(default_factory=dict)
    env: tuple[str, ...] = ()
    """The names of the organiser's environment variables that this bot gets."""


BotEntries = tuple[Annotated[BotEntry, BeforeValidator(_as_table)], ...]


class _OwnBotsSettings(RunSettings):
    """The settings of a run whose bots the user names."""

    bots: Annotated[BotEntries, Field(max_length=MAX_BOTS)] = ()
    sandbox: bool | None = None
    """Short for the key of the same name in [hosting], which it overrides."""

    def resolve_paths(self, file: Path) -> Self:
        return super().resolve_paths(file).with_sandbox(self.sandbox)


class Tournament(_OwnBotsSettings, BracketSettings):
    games: tuple[str, ...] = ()
    matches: Annotated[Count, Field(le=MAX_MATCHES)] | None = None
    schedule: ScheduleName = ScheduleName.ROUND_ROBIN
    challengers: tuple[str, ...] = ()
    precision: Annotated[float, Field(ge=0.1)] | None = None
    max_time: Annotated[Duration, Field(gt=0)] | None = None
    ratings: Path | None = None
    """The results folder whose ratings seed a bracket."""

    def resolve_paths(self, file: Path) -> Self:
        ratings = self.ratings and file.parent / self.ratings.expanduser()
        return super().resolve_paths(file).model_copy(update={"ratings": ratings})


class DuelSettings(_OwnBotsSettings):
    """Its two bots are NEW and OLD."""

    board: str
    matches: Annotated[Count, Field(ge=2, le=MAX_MATCHES)] = 20_000
    elo0: float = 0.0
    elo1: float = 20.0

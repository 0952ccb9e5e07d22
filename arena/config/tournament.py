"""The settings of a tournament, a duel and a search. A tournament's are also its file's keys."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from arena.config.bracket import BracketSettings
from arena.config.game_folders import from_base
from arena.config.match_terms import path_as_text
from arena.config.settings import Count, RunSettings, Text
from arena.config.toml import ConfigModel
from arena.config.units import Duration

MAX_MATCHES = 1_000_000_000
MAX_BOTS = 1000
Matches = Annotated[Count, Field(le=MAX_MATCHES)]


class ScheduleName(StrEnum):
    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"
    ADAPTIVE = "adaptive"
    SWISS = "swiss"
    KNOCKOUT = "knockout"

    @property
    def has_bracket(self) -> bool:
        return self in (ScheduleName.SWISS, ScheduleName.KNOCKOUT)


def _as_table(value: Any) -> Any:
    return {"bot": value} if isinstance(value, str | os.PathLike) else value


def _with_dotted_options(params: Any) -> Any:
    """TOML reads an engine's `option.Hash = 16` as a table called `option`."""
    if isinstance(params, dict) and isinstance(options := params.get("option"), dict):
        others = {key: value for key, value in params.items() if key != "option"}
        return others | {f"option.{name}": value for name, value in options.items()}
    return params


Params = Annotated[dict[str, Text], BeforeValidator(_with_dotted_options)]


class BotEntry(ConfigModel):
    """One of [[bots]]."""

    bot: Annotated[str, BeforeValidator(path_as_text)]
    name: str | None = None
    params: Params = Field(default_factory=dict)
    env: tuple[str, ...] = ()
    """The names of the organiser's environment variables that this bot gets."""


BotEntries = tuple[Annotated[BotEntry, BeforeValidator(_as_table)], ...]


class _OwnBotsSettings(RunSettings):
    """The settings of a run whose bots the user names."""

    bots: Annotated[BotEntries, Field(max_length=MAX_BOTS)] = ()
    sandbox: bool | None = None
    """Short for the key of the same name in [hosting], which it overrides."""
    budget: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field(
        default_factory=dict
    )
    """The most that the bots may count together, by the name of the counter."""

    def resolve_paths(self, file: Path) -> Self:
        return super().resolve_paths(file).with_sandbox(self.sandbox)


class Tournament(_OwnBotsSettings, BracketSettings):
    games: tuple[Annotated[str, BeforeValidator(path_as_text)], ...] = ()
    matches: Matches | None = None
    schedule: ScheduleName = ScheduleName.ROUND_ROBIN
    challengers: tuple[str, ...] = ()
    precision: Annotated[float, Field(ge=0.1)] | None = None
    max_time: Annotated[Duration, Field(gt=0)] | None = None
    ratings: Path | None = None
    """The results folder whose ratings seed a bracket."""

    def resolve_paths(self, file: Path) -> Self:
        games = tuple(from_base(board, file.parent) for board in self.games)
        ratings = self.ratings and file.parent / self.ratings.expanduser()
        return super().resolve_paths(file).model_copy(update={"ratings": ratings, "games": games})


class DuelSettings(_OwnBotsSettings):
    """Its two bots are NEW and OLD."""

    board: Annotated[str, BeforeValidator(path_as_text)]
    matches: Annotated[Count, Field(ge=2, le=MAX_MATCHES)] = 20_000
    elo0: float = 0.0
    elo1: float = 20.0


class TuneSettings(_OwnBotsSettings):
    """Its first bot is the one to tune, and the others are the opponents."""

    board: Annotated[str, BeforeValidator(path_as_text)]
    matches: Matches | None = None
    max_time: Annotated[Duration, Field(gt=0)] | None = None

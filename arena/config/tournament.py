"""The tournament file. Its keys are also the flags of `arena run`."""

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from arena.config.settings import Count, RunSettings, Text
from arena.config.toml import ConfigModel
from arena.config.units import Duration

MAX_MATCHES = 1_000_000_000
MAX_BOTS = 1000


class ScheduleName(StrEnum):
    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"
    ADAPTIVE = "adaptive"


class BotEntry(ConfigModel):
    """One of [[bots]]."""

    bot: str
    name: str | None = None
    params: dict[str, Text] = Field(default_factory=dict)


BotEntries = tuple[
    Annotated[BotEntry, BeforeValidator(lambda bot: {"bot": bot} if isinstance(bot, str) else bot)],
    ...,
]


class Tournament(RunSettings):
    games: tuple[str, ...] = ()
    bots: Annotated[BotEntries, Field(max_length=MAX_BOTS)] = ()
    matches: Annotated[Count, Field(le=MAX_MATCHES)] | None = None
    schedule: ScheduleName = ScheduleName.ROUND_ROBIN
    challengers: tuple[str, ...] = ()
    precision: Annotated[float, Field(ge=0.1)] | None = None
    max_time: Annotated[Duration, Field(gt=0)] | None = None
    sandbox: bool | None = None
    """Short for the key of that name in [hosting]."""

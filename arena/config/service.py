"""The tables of a competition file that say how its service runs, and what a team may ask."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StrictBool

from arena.config.limits import MAX_BOT_BYTES, MAX_BOT_FILES
from arena.config.settings import Concurrency, Count
from arena.config.toml import ConfigModel
from arena.config.tournament import Matches
from arena.config.units import Duration, Size

SmallCount = Annotated[Count, Field(le=1000)]
AN_HOUR_AT_MOST = Field(ge=0, le=3600)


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
    stored_size: Size = 200 << 20
    """The disk space for its versions that qualified. Those that count are kept in any case."""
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
    allowance: Annotated[Duration, AN_HOUR_AT_MOST] = 1.0
    """Extra seconds for each decision, for the network."""
    at_once: SmallCount = 8
    concurrency: Concurrency = 1
    """The most decisions that a remote bot may ask to be sent at once."""

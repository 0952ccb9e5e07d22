"""The settings of a Swiss tournament or a knockout. Tournaments and competitions share them."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field, StrictBool

from arena.config.settings import Count
from arena.config.toml import ConfigModel

DEFAULT_BEST_OF = 5
MAX_BEST_OF = 99_999
MAX_SWISS_ROUNDS = 99


class Elimination(StrEnum):
    SINGLE = "single"
    DOUBLE = "double"


class BracketSettings(ConfigModel):
    best_of: Annotated[Count, Field(le=MAX_BEST_OF)] | None = None
    """The number of groups in a tie."""
    elimination: Elimination | None = None
    swiss_rounds: Annotated[Count, Field(le=MAX_SWISS_ROUNDS)] | None = None
    top: Annotated[Count, Field(ge=2)] | None = None
    """Only this many of the highest seeds take part."""
    hidden: StrictBool = False
    """Whether the results stay secret until the organiser reveals them."""

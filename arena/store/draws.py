"""The draw of each bracket in a folder. All else about a bracket follows from the matches."""

from collections.abc import Iterable

from pydantic import BaseModel

from arena.config.bracket import Elimination
from arena.config.tournament import ScheduleName
from arena.store.reader import ResultsReader
from arena.store.writer import ResultsWriter

_SETTING = "draws"


class Draw(BaseModel, frozen=True):
    """A board has at most one draw for each schedule."""

    board: str
    schedule: ScheduleName
    entered: tuple[str, ...]
    """The keys of the versions that were entered, including those that got no seed."""
    seeds: tuple[str, ...]
    """The keys of the versions that take part, from the first seed down."""
    best_of: int
    elimination: Elimination | None = None
    swiss_rounds: int | None = None
    top: int | None = None
    revealed: int | None = None
    """How many stages the public may see. None means all."""


def read_draws(store: ResultsReader) -> list[Draw]:
    return [Draw.model_validate(draw) for draw in store.settings().get(_SETTING, [])]


def save_draws(store: ResultsWriter, draws: Iterable[Draw]) -> None:
    """Each one replaces the stored draw of its board and schedule, if there is one."""
    merged = {(draw.board, draw.schedule): draw for draw in [*read_draws(store), *draws]}
    store.set_settings({_SETTING: [draw.model_dump(mode="json") for draw in merged.values()]})

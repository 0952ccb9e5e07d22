"""The draw of each bracket in a folder. All else about a bracket follows from the matches."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from arena.config.bracket import Elimination
from arena.config.tournament import ScheduleName
from arena.store.reader import ResultsReader, read_if_any
from arena.store.writer import ResultsWriter, write

DRAWS = "draws"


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
    is_out_of_date: bool = False


def read_draws(store: ResultsReader) -> list[Draw]:
    return [Draw.model_validate(draw) for draw in store.settings().get(DRAWS, [])]


def save_draws(store: ResultsWriter, draws: Iterable[Draw]) -> None:
    """Each one replaces the stored draw of its board and schedule, if there is one."""
    merged = {(draw.board, draw.schedule): draw for draw in [*read_draws(store), *draws]}
    store.set_settings({DRAWS: [draw.model_dump(mode="json") for draw in merged.values()]})


def mark_out_of_date(folder: Path, is_out_of_date: bool) -> None:
    """Says on every view of the folder's brackets whether their seeds and bots have changed."""
    with read_if_any(folder) as store:
        stale = (
            [d for d in read_draws(store) if d.is_out_of_date != is_out_of_date] if store else []
        )
    if stale:
        with write(folder) as writer:
            change = {"is_out_of_date": is_out_of_date}
            save_draws(writer, [draw.model_copy(update=change) for draw in read_draws(writer)])

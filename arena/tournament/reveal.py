"""Reveals the stages of hidden brackets."""

from collections.abc import Sequence

from arena.schedules.bracket import read_bracket
from arena.store.draws import Draw, save_draws
from arena.store.writer import ResultsWriter
from engine.errors import BadInput


def reveal(store: ResultsWriter, draws: Sequence[Draw], stages: str) -> list[Draw]:
    """`stages` is "next", "all", or how many are to be public. Returns the changed draws."""
    changed = [
        draw.model_copy(update={"revealed": _revealed(store, draw, stages)}) for draw in draws
    ]
    save_draws(store, changed)
    return changed


def _revealed(store: ResultsWriter, draw: Draw, stages: str) -> int | None:
    if stages == "all" or (stages == "next" and draw.revealed is None):
        return None
    if stages == "next":
        wanted = (draw.revealed or 0) + 1
    elif stages.isdecimal() and len(stages) < 9:
        wanted = int(stages)
    else:
        raise BadInput(f'--reveal takes next, all or a number of stages, not "{stages}".')
    whole = read_bracket(store, draw, with_hidden=True)
    if wanted > whole.finished_stages and not whole.champion:
        raise BadInput(
            f"{draw.board}: {whole.stages[whole.finished_stages].name} has not been played to "
            "its end. Resume the run that plays the bracket first."
        )
    return min(wanted, whole.finished_stages)

"""The Swiss and knockout schedules. A bracket is worked out from its draw and the stored matches.

So it needs no saved state, and a run that is resumed plays the same matches as an unbroken one.
"""

from dataclasses import replace
from functools import partial

from arena.config.bracket import Elimination
from arena.config.tournament import ScheduleName
from arena.schedules.base import Groups
from arena.schedules.blocks import missing_groups
from arena.schedules.knockout import TieSource, knockout_stages
from arena.schedules.swiss import swiss_stages
from arena.schedules.ties import TieRules
from arena.store.draws import Draw
from arena.store.reader import ResultsReader
from leaderboards.output.words import counted
from leaderboards.rating.bracket import Bracket, Seed, SwissRow, Tie


class BracketSchedule:
    """Plays one stage after another."""

    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        self._rules = TieRules(draw)
        self._decided: dict[tuple[int, Seed, Seed], Tie] = {}

    def next_groups(self, results: ResultsReader) -> Groups | None:
        bracket = _build(self._draw, partial(self._tie, results))
        if bracket.champion:
            return None
        done = bracket.finished_stages
        undecided = (tie for tie in bracket.stages[done].ties if not tie.ending)
        wanted = dict(self._rules.next_deals(results, done + 1, tie) for tie in undecided)
        return missing_groups(results, self._draw.board, wanted)

    def _tie(self, results: ResultsReader, stage: int, first: Seed, second: Seed) -> Tie:
        key = stage, first, second
        tie = self._decided.get(key) or self._rules.read(results, *key)
        if tie.ending:
            self._decided[key] = tie
        return tie


def read_bracket(store: ResultsReader, draw: Draw, *, with_hidden: bool = False) -> Bracket:
    """The bracket as the public may see it. The matches of hidden stages are not even read."""
    if with_hidden:
        draw = draw.model_copy(update={"revealed": None})
    rules = TieRules(draw)

    def tie_between(stage: int, first: Seed, second: Seed) -> Tie:
        if draw.revealed is not None and stage > draw.revealed:
            return Tie(first, second)
        return rules.read(store, stage, first, second)

    bracket = _build(draw, tie_between)
    out = store.disqualified()
    disqualified = [seed for seed in bracket.seeds if seed.name in out]
    return replace(bracket, disqualified=disqualified, is_out_of_date=draw.is_out_of_date)


def _build(draw: Draw, tie_between: TieSource) -> Bracket:
    seeds = [Seed(number, *key.rsplit("@", 1)) for number, key in enumerate(draw.seeds, 1)]
    table: list[SwissRow] = []
    if draw.schedule is ScheduleName.SWISS:
        rounds = draw.swiss_rounds or 1
        title = f"Swiss tournament of {counted(rounds, 'round')}"
        stages, table = swiss_stages(seeds, rounds, tie_between)
    else:
        elimination = draw.elimination or Elimination.SINGLE
        title = f"Knockout with {elimination} elimination"
        stages = knockout_stages(seeds, elimination, tie_between)
    leader = table[0].seed if table else stages[-1].ties[0].winner
    champion = leader if stages[-1].is_finished and isinstance(leader, Seed) else None
    is_hidden = draw.revealed is not None and champion is None
    rules = TieRules(draw).describe()
    return Bracket(
        draw.board, draw.schedule, title, rules, seeds, stages, champion, is_hidden, table
    )

"""Who meets whom in a knockout. Stored brackets depend on this, so it must never change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from arena.config.bracket import Elimination
from leaderboards.rating.bracket import (
    BYE,
    BracketPart,
    Contestant,
    Seed,
    Stage,
    Tie,
    TieEnding,
    Vacancy,
)

TieSource = Callable[[int, Seed, Seed], Tie]
"""Gives the tie between two bots in the stage with this number, counted from 1."""

_LAST_STAGES = {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}


def knockout_stages(
    seeds: Sequence[Seed], elimination: Elimination, tie_between: TieSource
) -> list[Stage]:
    """Every stage in the order of play. Places that are not decided yet hold a Vacancy."""
    bracket = _StageBuilder(tie_between)
    alive = _first_stage(seeds)
    if elimination is Elimination.DOUBLE:
        _double_elimination(bracket, alive)
    else:
        while len(alive) > 1:
            alive, _ = bracket.add(_LAST_STAGES.get(len(alive), f"Round of {len(alive)}"), alive)
    return bracket.stages


def _first_stage(seeds: Sequence[Seed]) -> list[Contestant]:
    """Neighbours meet. The highest seeds get the byes, and meet each other as late as possible."""
    order = [0]
    while len(order) < len(seeds):
        order = [place for top in order for place in (top, 2 * len(order) - 1 - top)]
    return [seeds[place] if place < len(seeds) else BYE for place in order]


class _StageBuilder:
    def __init__(self, tie_between: TieSource) -> None:
        self.stages: list[Stage] = []
        self._tie_between = tie_between
        self._numbers = count(1)

    def add(
        self, name: str, field: Sequence[Contestant], part: BracketPart = BracketPart.MAIN
    ) -> tuple[list[Contestant], list[Contestant]]:
        """Pairs the neighbours in the field. Returns the winners and the losers."""
        ties = list(map(self._tie, field[::2], field[1::2]))
        if any(tie.number for tie in ties):  # A stage that has only byes is left out.
            self.stages.append(Stage(name, ties, part))
        winners, losers = zip(*map(_winner_and_loser, ties), strict=True)
        return list(winners), list(losers)

    def _tie(self, first: Contestant, second: Contestant) -> Tie:
        if BYE in (first, second):
            return Tie(first, second, (), TieEnding.BYE, second if first == BYE else first)
        tie = Tie(first, second)
        if isinstance(first, Seed) and isinstance(second, Seed):
            tie = self._tie_between(len(self.stages) + 1, first, second)
        return replace(tie, number=next(self._numbers))


def _winner_and_loser(tie: Tie) -> tuple[Contestant, Contestant]:
    if tie.winner is None:
        return Vacancy(f"Winner of tie {tie.number}"), Vacancy(f"Loser of tie {tie.number}")
    return tie.winner, tie.second if tie.winner == tie.first else tie.first


def _double_elimination(bracket: _StageBuilder, unbeaten: list[Contestant]) -> None:
    """A bot's first loss moves it to the losers' bracket, and its second ends its tournament."""
    beaten: list[Contestant] = []

    def add_losers_round(field: Sequence[Contestant]) -> list[Contestant]:
        number = 1 + sum(stage.part is BracketPart.LOSERS for stage in bracket.stages)
        name = "Losers' final" if len(unbeaten) == 1 else f"Losers' round {number}"
        return bracket.add(name, field, BracketPart.LOSERS)[0]

    for number in range(1, len(unbeaten).bit_length()):
        name = "Winners' final" if len(unbeaten) == 2 else f"Winners' round {number}"
        unbeaten, dropped = bracket.add(name, unbeaten)
        if number % 2 == 0:  # This delays a second tie between the same two bots.
            dropped.reverse()
        if beaten:
            pairs = zip(dropped, beaten, strict=True)
            dropped = add_losers_round([bot for pair in pairs for bot in pair])
        beaten = add_losers_round(dropped) if len(dropped) > 1 else dropped
    finalists = [*unbeaten, *beaten]
    (winner,), (loser,) = bracket.add("Grand final", finalists)
    if winner in beaten:  # Now each finalist has lost once.
        bracket.add("Second grand final", finalists)
    elif isinstance(winner, Vacancy):
        bracket.add("Second grand final, if needed", [winner, loser])

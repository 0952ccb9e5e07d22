"""Plays two bots against each other until the sequential test can tell which is better."""

from collections.abc import Callable, Sequence
from statistics import mean

from arena.lineups import Lineup
from arena.store.records import StoredMatch
from arena.tournament.session import TournamentRun
from leaderboards.sprt import SPRT

_FIRST_ROUND = 32
_GROWTH = 0.25
"""Each round adds this share of what has been played, which bounds what is played in vain."""


def play_duel(
    session: TournamentRun,
    lineup: Lineup,
    new: str,
    test: SPRT,
    most_groups: int,
    show: Callable[[SPRT], None],
) -> None:
    """Feeds the test groups in the order of their deals, until it has a verdict or they run out.

    A line-up of two has two rotations, and the second has the bots' seats swapped.
    """
    while test.groups < most_groups:
        before = test.groups
        groups = min(before + max(_FIRST_ROUND, int(_GROWTH * before)), most_groups)
        session.play({lineup: groups})
        for group in session.store.complete_groups(lineup, range(before, groups)):
            if group[0].id.counter != test.groups:
                break
            if test.add(score(group, new)):
                return
        show(test)
        if test.groups < groups:  # A bot was suspended.
            return


def score(group: Sequence[StoredMatch], new: str) -> float:
    """From 0 to 1, and a half for equal bots at any seat count."""
    results: dict[bool, list[float]] = {True: [], False: []}
    for match in group:
        ranks = {seat.side: seat.rank for seat in match.seats}
        for seat in match.seats:
            others = [rank for side, rank in ranks.items() if side != seat.side]
            beaten = [(seat.rank < rank) + (seat.rank == rank) / 2 for rank in others]
            results[f"{seat.bot}@{seat.version}" == new].append(mean(beaten or [0.5]))
    return (1 + mean(results[True]) - mean(results[False])) / 2

"""How the stored groups decide a tie, and which groups an undecided tie needs next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import isclose
from statistics import fmean

from arena.config.tournament import ScheduleName
from arena.lineups import Lineup
from arena.schedules.pair_results import pair_results
from arena.store.draws import Draw
from arena.store.game_count import GameCount
from arena.store.reader import ResultsReader
from arena.store.records import StoredMatch
from engine.scoring import Measure
from leaderboards.output.words import counted
from leaderboards.rating.bracket import Seed, Tie, TieEnding, TieGroup, TieMatch

SUDDEN_DEATH_GROUPS = 10

# Each stage has deals of its own, far above those of other schedules. So a tie is never decided
# by matches that the two bots played before. Stored brackets depend on these numbers.
_FIRST_DEAL = {ScheduleName.KNOCKOUT: 1_000_000_000, ScheduleName.SWISS: 2_000_000_000}
_DEALS_FOR_A_STAGE = 1_000_000


class TieRules:
    """A knockout's tie stops when one bot can't be caught. A Swiss tie plays all its groups."""

    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        self._is_knockout = draw.schedule is ScheduleName.KNOCKOUT

    def describe(self) -> str:
        groups = counted(self._draw.best_of, "group")
        group = "A group is one deal that is played twice, with the seats swapped."
        if self._is_knockout:
            return (
                f"A tie is the best of {groups}. {group} A level tie goes to sudden death: the "
                f"first to win one of {SUDDEN_DEATH_GROUPS} more groups, or else the higher seed."
            )
        return (
            f"A tie has {groups}. {group} Winning more groups gives 1 point, as does a bye, and a "
            "level tie gives half. Equal points are ordered by the opponents' points (Buchholz), "
            "then by groups won minus groups lost, and then by seed."
        )

    def read(self, store: ResultsReader, stage: int, first: Seed, second: Seed) -> Tie:
        games = GameCount(store, self._draw.board)
        tie = self._decide(store, first, second, self._groups(store, stage, first, second, games))
        return replace(tie, repeats=games.repeats)

    def _decide(
        self, store: ResultsReader, first: Seed, second: Seed, stored: Iterable[TieGroup]
    ) -> Tie:
        groups: list[TieGroup] = []
        lead = 0
        for group in stored:
            groups.append(group)
            lead += (group.winner == first) - (group.winner == second)
            if ending := self._ending(len(groups), lead):
                winner = first if lead > 0 else second if lead < 0 else None
                if ending is TieEnding.HIGHER_SEED:
                    winner = _higher(first, second)
                return Tie(first, second, groups, ending, winner)
        # A suspended bot gets no more matches, so it loses the ties that it has not finished.
        out = store.excluded(self._draw.board)
        if out.isdisjoint([first.key, second.key]):
            return Tie(first, second, groups)
        able = [seed for seed in (first, second) if seed.key not in out]
        return Tie(first, second, groups, TieEnding.WALKOVER, _higher(*able or (first, second)))

    def next_deals(self, store: ResultsReader, stage: int, tie: Tie) -> tuple[Lineup, range]:
        """The deals that an undecided tie needs however they end, so that none is wasted."""
        assert isinstance(tie.first, Seed)
        assert isinstance(tie.second, Seed)
        played = len(tie.groups)
        needed = self._draw.best_of - played
        if self._is_knockout:
            lead = abs(tie.groups_won(tie.first) - tie.groups_won(tie.second))
            needed = max(needed - lead, 0) // 2 + 1
        lineup = self._lineup(store, tie.first, tie.second)
        return lineup, self._deals(stage)[played : played + needed]

    def _ending(self, played: int, lead: int) -> TieEnding | None:
        left = self._draw.best_of - played
        if not self._is_knockout:
            return None if left else TieEnding.GROUPS
        if abs(lead) > max(left, 0):
            return TieEnding.GROUPS if left >= 0 else TieEnding.SUDDEN_DEATH
        return TieEnding.HIGHER_SEED if left == -SUDDEN_DEATH_GROUPS else None

    def _lineup(self, store: ResultsReader, first: Seed, second: Seed) -> Lineup:
        return store.lineup_of(self._draw.board, [first.key, second.key])

    def _deals(self, stage: int) -> range:
        start = _FIRST_DEAL[self._draw.schedule] + stage * _DEALS_FOR_A_STAGE
        return range(start, start + _DEALS_FOR_A_STAGE)

    def _groups(
        self, store: ResultsReader, stage: int, first: Seed, second: Seed, games: GameCount
    ) -> Iterator[TieGroup]:
        """The tie's groups in the order of their deals, up to the first that is missing."""
        lineup, deals = self._lineup(store, first, second), self._deals(stage)
        measure, failed = store.boards()[lineup.board].measure, store.failed(lineup, deals)
        stored = {group[0].id.counter: group for group in store.complete_groups(lineup, deals)}
        for counter in deals:
            if group := stored.get(counter):
                games.add(group)
                matches = [
                    TieMatch(str(match.id), _better([match], first, second, measure))
                    for match in group
                ]
                yield TieGroup(_better(group, first, second, measure), matches)
            elif counter in failed:
                yield TieGroup(None)
            else:
                return


def _better(
    matches: Sequence[StoredMatch], first: Seed, second: Seed, measure: Measure
) -> Seed | None:
    """The bot whose seats did better on average, or None if they are level."""
    own, other = map(fmean, pair_results(matches, first.key, measure))
    return None if isclose(own, other) else first if own > other else second


def _higher(*seeds: Seed) -> Seed:
    return min(seeds, key=lambda seed: seed.number)

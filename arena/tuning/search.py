"""Plays the rounds of a search, and fits the model to what they stored.

A round's plan depends on the clock, so it is stored before it is played. Resuming reads the plans.
"""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from arena.lineups import Lineup
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import MAX_NAME
from arena.packages.resolve import set_params
from arena.packages.version import BotVersion
from arena.schedules.blocks import missing_in_order
from arena.schedules.pair_results import pair_results
from arena.store.game_count import GameCount
from arena.tournament.duel import SUSPENDED
from arena.tournament.run import TournamentRun
from arena.tuning.leads import Comparison, leads_of
from arena.tuning.model import Model
from arena.tuning.ranges import Point, Range, as_text, values_at
from arena.tuning.rounds import choose_candidates, fewest_candidates, ring, round_matches
from engine.errors import ArenaError, BadInput
from engine.game import Board

_TRIAL_MATCHES = 32
"""For each candidate of the first round, if the time is limited and the speed is not known yet."""

logger = logging.getLogger(__name__)


class Round(BaseModel):
    candidates: list[Point]
    failed: list[Point]
    """The candidates that did not qualify."""
    deals: int
    """For each line-up."""


def with_values(bot: BotVersion, ranges: Sequence[Range], point: Point) -> BotVersion:
    return set_params(bot, {key: as_text(value) for key, value in values_at(ranges, point).items()})


def matches_for_a_deal(opponents: int) -> int:
    """What it takes to compare two candidates on one deal against each opponent, or each other."""
    return 4 * opponents or 2


class Search:
    def __init__(
        self,
        run: TournamentRun,
        archives: ArchiveStore,
        board: Board,
        bot: BotVersion,
        ranges: Sequence[Range],
        opponents: Sequence[BotVersion],
    ) -> None:
        """With no `opponents`, the candidates play each other."""
        self._run, self._archives, self._board = run, archives, board
        self._bot, self._ranges = bot, ranges
        # Two candidates meet an opponent on the same deals, and no process may see a deal twice.
        # So each of the two has its own copy of the opponent.
        self._opponents = [
            [replace(each, name=f"opponent {n}{copy}: {each.name}"[:MAX_NAME]) for copy in "ab"]
            for n, each in enumerate(opponents, 1)
        ]
        self._cost = matches_for_a_deal(len(opponents))
        asked = [board.name, bot.key, [(each.key, each.values) for each in ranges]]
        identity = json.dumps([*asked, [each.key for each in opponents]]).encode()
        self._name = f"search {blake2b(identity, digest_size=8).hexdigest()}"
        self._rounds = [Round(**each) for each in run.store.settings().get(self._name, ())]
        self._comparisons: list[Comparison] = []
        self._failed: list[Point] = []
        self.model: Model | None = None

    @property
    def matches(self) -> int:
        """How many its rounds hold, once they are all played."""
        return sum(len(ring(each.candidates)) * each.deals * self._cost for each in self._rounds)

    @property
    def candidates(self) -> int:
        return len({point for each in self._rounds for point in each.candidates})

    @property
    def duel_series(self) -> str:
        """A search that has gone on gets a duel on new deals."""
        return f"{self._name}, duel after round {len(self._rounds)}"

    def enter(self, bots: Sequence[BotVersion]) -> set[str]:
        """Stores and qualifies the bots. Returns the keys of those that may play."""
        self._run.store.register_versions(bots, self._archives)
        return set(self._run.qualify({self._board.name: bots})[self._board.name])

    def play(self, most: int, deadline: float | None) -> None:
        """Plays until the rounds hold `most` matches, or until the monotonic time `deadline`."""
        run, others = self._run, [self._bot, *(bot for pair in self._opponents for bot in pair)]
        if len(self.enter(others)) < len(others):
            raise ArenaError("There is no search, because a bot did not qualify.")
        for number, stored in enumerate(self._rounds):
            self._play_round(number, stored)
        while not run.is_out_of_time and (plan := self._plan(most, deadline)):
            self._rounds.append(plan)
            run.store.set_settings({self._name: [each.model_dump() for each in self._rounds]})
            self._play_round(len(self._rounds) - 1, plan)

    def play_deals(self, lineups: Sequence[Lineup], deals: int) -> None:
        """Plays those of each line-up's first deals that are not stored yet."""
        run, board = self._run, self._board.name
        run.complete(board, sorted({bot for lineup in lineups for bot in lineup.members}))
        run.play_round([missing_in_order(run.store, board, lineups, range(deals))])
        if run.stopped_boards and (error := run.game_error()):
            raise error
        if run.outages.resting:
            raise ArenaError("A bot is unavailable. Run the same command again to resume.")

    def _plan(self, most: int, deadline: float | None) -> Round | None:
        fewest, left = fewest_candidates(self._ranges), most - self.matches
        matches, stats = round_matches(self.matches, left), self._run.stats
        if deadline and stats.matches:
            left = min(left, int((deadline - time.monotonic()) * stats.matches / stats.seconds))
            matches = round_matches(self.matches, left)
        elif deadline:
            matches = min(matches, fewest * max(_TRIAL_MATCHES, self._cost))
        if left < max(fewest * self._cost, self.matches / 10):  # It isn't worth its processes.
            return None
        matches = max(matches, fewest * self._cost)
        seed = blake2b(self.duel_series.encode(), key=self._run.store.secret()).digest()
        rng = np.random.default_rng(list(seed))
        points = choose_candidates(self._ranges, self.model, matches, rng)
        playing, failed = self._qualify([point for point in points if point not in self._failed])
        if self._run.is_out_of_time:
            return None
        if len(playing) < 2:  # The latest candidates that could play fill the round.
            proven = (each.first for each in reversed(self._comparisons))
            playing = list(dict.fromkeys([*playing, *proven]))[:2]
        if len(playing) < 2:
            raise BadInput(f"{self._bot.name} can't play with these values. Check each --range.")
        deals = max(matches // (len(playing) * self._cost), 1)
        return Round(candidates=playing, failed=failed, deals=deals)

    def _qualify(self, points: Sequence[Point]) -> tuple[list[Point], list[Point]]:
        """Returns the candidates that can play, and those that can't."""
        fit = self.enter([self._candidate(point) for point in points])
        failed = [point for point in points if self._candidate(point).key not in fit]
        for point in failed:
            values = values_at(self._ranges, point).items()
            listed = ", ".join(f"{key}={as_text(value)}" for key, value in values)
            logger.warning("%s can't play with %s.", self._bot.name, listed)
        return [point for point in points if point not in failed], failed

    def _play_round(self, number: int, plan: Round) -> None:
        run, board = self._run, self._board.name
        pairs = {
            pair: list(self._lineups(f"{self._name}, round {number}, pair {index}", *pair))
            for index, pair in enumerate(ring(plan.candidates))
        }
        lineups = [each for meetings in pairs.values() for both in meetings for each in both]
        self.enter([self._candidate(point) for point in plan.candidates])
        self.play_deals(lineups, plan.deals)
        out = run.store.excluded(board)
        for opponent in (bot for pair in self._opponents for bot in pair if bot.key in out):
            raise ArenaError(f"The search can't go on, since {opponent.name} {SUSPENDED}.")
        self._failed += plan.failed
        self._failed += [point for point in plan.candidates if self._candidate(point).key in out]
        self._comparisons += [
            comparison
            for pair, meetings in pairs.items()
            if set(pair).isdisjoint(self._failed) and (comparison := self._compare(*pair, meetings))
        ]
        if self._comparisons:
            leads = leads_of(self._comparisons, self._board.measure)
            self.model = Model(self._ranges, leads, self._failed)
        elif not run.is_out_of_time:
            raise ArenaError(f"No two candidates could be compared, since {self._bot.name} faults.")

    def _candidate(self, point: Point) -> BotVersion:
        return with_values(self._bot, self._ranges, point)

    def _lineups(self, series: str, first: Point, second: Point) -> Iterator[list[Lineup]]:
        """Yields the line-ups that share their deals: one for each candidate, or one for both."""
        board, keys = self._board.name, [self._candidate(first).key, self._candidate(second).key]
        if not self._opponents:
            yield [Lineup.of(board, keys, series)]
        for number, copies in enumerate(self._opponents):
            yield [
                Lineup.of(board, [key, copy.key], f"{series}, opponent {number}")
                for key, copy in zip(keys, copies, strict=True)
            ]

    def _compare(
        self, first: Point, second: Point, meetings: Sequence[Sequence[Lineup]]
    ) -> Comparison | None:
        store, games = self._run.store, GameCount(self._run.store, self._board.name)

        def margins(lineup: Lineup, point: Point) -> dict[int, float]:
            found, key = {}, self._candidate(point).key
            for group in store.complete_groups(lineup):
                games.add(group)
                own, other = pair_results(group, key, self._board.measure)
                found[group[0].id.counter] = fmean(own) - fmean(other)
            return found

        rows = []
        for lineup, *others in meetings:
            firsts = margins(lineup, first)
            seconds = margins(others[0], second) if others else dict.fromkeys(firsts, 0.0)
            rows += [(firsts[deal], seconds[deal]) for deal in firsts if deal in seconds]
        return Comparison(first, second, np.array(rows), games.repeats.weight) if rows else None

"""The ladder's thread: the one writer of results, which plans bouts and keeps the ratings."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import cycle, islice
from queue import Empty, SimpleQueue
from typing import TypeVar

from arena.competition.bouts import Bout, Bouts, Lane
from arena.competition.registry import REMOTE, Registry
from arena.competition.to_proto import leaderboard_message
from arena.config.competition import Competition
from arena.dispatch.ray_pool import RayWorkerPool
from arena.dispatch.suspension import ConsecutiveFaults
from arena.lineups import Deals, Lineup
from arena.packages.version import BotVersion
from arena.schedules.ladder import Matchmaker
from arena.store.columns import rate_board, read_columns
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, BotVersions
from copsarena.v1 import competition_pb2 as pb
from engine.game import Board

T = TypeVar("T")

_TICK = 0.05
_RESTING_TICK = 0.5
_RATING_SHARE = 0.1
"""Of this thread's time."""
_BENCH_TIME = 600.0
_VISIT_DEALS = 64


class Ladder:
    """Other threads may read its attributes, which are replaced whole, and `ask` for the rest."""

    def __init__(
        self,
        config: Competition,
        store: ResultsWriter,
        registry: Registry,
        fleet: RayWorkerPool,
        house_bots: Sequence[BotVersion],
        anchor: tuple[str, float],
        warn: Callable[[str], None],
    ) -> None:
        self.entrants: Mapping[str, BotVersion] = {}
        """The current version of each team and of each of the organiser's bots, by name."""
        self.leaderboards: Mapping[str, pb.Leaderboard] = {}
        self.is_draining = False
        """Once it is set, no bout is begun."""
        self._store, self._registry, self._fleet = store, registry, fleet
        self._house_bots, self._anchor, self._warn = house_bots, anchor, warn
        self._matchmakers = {
            board.name: Matchmaker(board, config.ladder) for board in config.boards
        }
        self._bouts = Bouts(fleet, store.archives, self._plan, self._ended)
        self._streaks = ConsecutiveFaults()
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._packages: dict[str, BotVersion] = {}
        self._retry_after: dict[str, float] = {}
        self._stale = set(self._matchmakers)
        self._rate_at = 0.0
        self._is_over = False
        self._count_matches()
        self.refresh()
        self._rate()

    @property
    def is_playing(self) -> bool:
        return bool(self._bouts)

    async def ask(self, work: Callable[[], T]) -> T:
        """Has the ladder's thread do the work."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # A result is stored even if its caller has gone.

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        self._inbox.put(run)
        return await asyncio.wrap_future(future)

    def stop(self) -> None:
        """Ends `run`, once all that was asked before is done."""
        self._inbox.put(lambda: setattr(self, "_is_over", True))

    def run(self) -> None:
        revision = None
        while not self._is_over:
            if revision != (revision := self._registry.revision()):
                self.refresh()
            if self._stale and time.monotonic() > self._rate_at:
                self._rate()
            self._bouts.fill()
            is_busy = self.is_playing or self._fleet.is_starting
            self._fleet.wait(_TICK if is_busy else 0)
            with suppress(Empty):
                self._inbox.get(timeout=0 if is_busy else _RESTING_TICK)()
                for _ in range(self._inbox.qsize()):
                    self._inbox.get()()

    def refresh(self) -> None:
        """Makes the store and the boards agree with the registry, whatever came between."""
        entrants = {bot.name: bot for bot in self._house_bots} | self._registry.entrants()
        shown = {key: each.package for key, each in self._store.versions().items() if each.shown}
        teams = (team for team in self._registry.teams() if team.disqualified is None)
        names = {*entrants, *(team.name + REMOTE for team in teams)}
        gone = {bot.name for bot in shown.values()} - names
        new = [bot for bot in entrants.values() if bot.key not in shown]
        if gone or new:
            self._store.withdraw(gone)
            self._store.enter(new, self._store.archives)
            self._stale.update(self._matchmakers)
        packages = {bot.key: bot for bot in entrants.values()}
        for key in self._packages.keys() - packages.keys():
            self._fleet.forget(self._packages[key])
        self._packages, self.entrants = packages, entrants
        suspended = {(each.board, each.bot) for each in self._store.exclusions()}
        for name, matchmaker in self._matchmakers.items():
            playing = (key for key, bot in packages.items() if bot.plays(matchmaker.board.game.id))
            matchmaker.field = [key for key in playing if (name, key) not in suspended]

    def has_met(self, remote_bot: BotVersion) -> bool:
        return remote_bot.key in self._store.versions()

    def register_remote_bot(self, remote_bot: BotVersion) -> None:
        self._store.enter([remote_bot], None)
        self._stale.update(self._matchmakers)

    def plan_remote_batch(
        self, remote_bot: BotVersion, boards: Sequence[Board], running: Collection[str]
    ) -> tuple[Batch, BotVersions] | None:
        """Rated matches for a remote bot, on the board where it has had fewest.

        Its opponents are among the `running` bots, if those are enough.
        """
        for matchmaker in sorted(
            (self._matchmakers[board.name] for board in boards),
            key=lambda each: each.played[remote_bot.key],
        ):
            # A team's remote bot could throw matches to its submitted one.
            own = self.entrants.get(remote_bot.name.removesuffix(REMOTE))
            pool = [bot for bot in self._ready(matchmaker) if not own or bot != own.key]
            quick = [bot for bot in pool if not self._bouts.is_slow(matchmaker.board.name, bot)]
            pool, wanted = quick or pool, len(matchmaker.board.slots) - 1
            warm = [bot for bot in pool if bot in running]
            others = matchmaker.opponents(
                remote_bot.key, warm if len(warm) >= wanted else pool, wanted
            )
            if others and (room := min(matchmaker.matches_left(remote_bot.key), _VISIT_DEALS)):
                packages = {key: self._packages[key] for key in others}
                return self.plan_single_matches(
                    matchmaker.board, remote_bot.key, others, room
                ), packages
        return None

    def plan_single_matches(
        self, board: Board, bot: str, others: Sequence[str], count: int
    ) -> Batch:
        """Matches that are groups of their own, on deals that are never used again.

        The bot has a slot of one seat, if the board has any.
        """
        lineup = Lineup(board.name, (bot, *islice(cycle(sorted(others)), len(board.slots) - 1)), 1)
        secret, counters = self._store.secret(), list[int]()
        while not counters:
            for counter in self._registry.reserve_deals(count):
                seats = lineup.seating(board, lineup.deal(secret, counter), 0).count(0)
                if seats == 1 or not allows_remote(board):
                    counters.append(counter)
        return Batch(board.name, 0, [Deals(lineup, counters)])

    def commit_remote_batch(self, lineup: Lineup, report: BatchResult) -> None:
        self._store.add_matches([lineup], report.rows, report.faults)
        self._matchmakers[lineup.board].played[lineup.members[0]] += len(report.rows)
        self._stale.add(lineup.board)

    def _count_matches(self) -> None:
        for name, matchmaker in self._matchmakers.items():
            for lineup in self._store.lineups(name):
                counted = lineup.members if lineup.rotations > 1 else lineup.members[:1]
                matchmaker.played.update(dict.fromkeys(counted, self._store.count(lineup)))

    def _ready(self, matchmaker: Matchmaker) -> list[str]:
        return [bot for bot in matchmaker.field if self._retry_after.get(bot, 0) < time.monotonic()]

    def _plan(self, lane: Lane) -> Bout | None:
        if self.is_draining:
            return None
        choices = []
        for name, matchmaker in self._matchmakers.items():
            pool = self._bouts.available(name, self._ready(matchmaker))
            slow = {bot for bot in pool if self._bouts.is_slow(name, bot)}
            quick, needing_matches = (
                [bot for bot in pool if bot not in slow],
                matchmaker.needing_matches(),
            )
            if lane is Lane.QUICK:
                pool = ours = quick
            else:  # A quick bot with no other to meet has to wait for a slow one.
                ours = pool if len(matchmaker.field) - len(slow) < 2 else list(slow)
            if subjects := [bot for bot in needing_matches if bot in ours]:
                choices.append(
                    (min(matchmaker.played[bot] for bot in subjects), name, subjects, pool)
                )
        for _, name, subjects, pool in sorted(choices):
            if chosen := self._matchmakers[name].choose(subjects, pool):
                lineup, groups = chosen
                self._add_played(lineup, groups)
                packages = {key: self._packages[key] for key in lineup.members}
                return Bout.of(lineup, packages, self._registry.reserve_deals(groups))
        return None

    def _add_played(self, lineup: Lineup, groups: int) -> None:
        matches = Counter(dict.fromkeys(lineup.members, groups * lineup.rotations))
        self._matchmakers[lineup.board].played.update(matches)

    def _ended(self, bout: Bout, failure: str | None) -> None:
        lineup = bout.lineup
        self._add_played(lineup, (0 if failure else bout.played[0][0].size) - bout.planned)
        self._stale.add(lineup.board)
        if failure:
            # The likeliest cause is a bot that built for its check, and doesn't on that node.
            newest = min(lineup.members, key=self._matchmakers[lineup.board].played.__getitem__)
            self._retry_after[newest] = time.monotonic() + _BENCH_TIME
            self._warn(
                f"Workers kept failing at {' against '.join(lineup.members)}, last {failure}\n"
                f"No bot is blamed. {newest} is tried again in {_BENCH_TIME / 60:g} min."
            )
            return
        rows = [row for _, report in bout.played for row in report.rows]
        faults = [fault for _, report in bout.played for fault in report.faults]
        self._store.add_matches([lineup], rows, faults)
        for batch, report in bout.played:
            for exclusion in self._streaks.note(batch, report.faults):
                self._store.exclude(exclusion)
                self._warn(str(exclusion))
                self.refresh()

    def _rate(self) -> None:
        began, stale, self._stale = time.monotonic(), self._stale, set()
        rated = {}
        for name, matchmaker in self._matchmakers.items():
            if name in stale:
                columns = read_columns(self._store, name)
                ratings = rate_board(self._store, columns, anchor=self._anchor)
                matchmaker.note(ratings)
                is_busy = matchmaker.needing_matches() or any(
                    bout.lineup.board == name for bout in self._bouts
                )
                rated[name] = leaderboard_message(ratings, resting=not is_busy)
        self.leaderboards = {**self.leaderboards, **rated}
        self._rate_at = began + max((time.monotonic() - began) / _RATING_SHARE, _RESTING_TICK)


def allows_remote(board: Board) -> bool:
    """Whether a remote bot can play it. From two seats it would see one deal twice."""
    return any(len(slot) == 1 for slot in board.slots)

"""The ladder's thread. It is the one writer of results: it plays matches and keeps the ratings."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from itertools import cycle, islice
from queue import SimpleQueue
from typing import TypeVar

from arena.competition.entries import entrants
from arena.competition.errors import ROUND_IS_OVER, Unavailable
from arena.competition.ladder_planner import LadderPlanner
from arena.competition.preflight import anchor_for
from arena.competition.registry import REMOTE, Registry
from arena.competition.rounds import Round
from arena.competition.to_proto import leaderboard_message
from arena.competition.watchdog import Watchdog
from arena.config.layout import ARCHIVES
from arena.config.settings import WorkerSettings
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import drain
from arena.dispatch.failing_games import GameFaultLog
from arena.dispatch.priority import FreeWorker, PriorityPolicy
from arena.lineups import Deals, Lineup
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.schedules.ladder import Matchmaker
from arena.store.columns import rate_board, read_columns
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, BotVersions
from copsarena.v1 import competition_pb2 as pb
from engine.errors import ArenaError
from engine.game import Board

T = TypeVar("T")

_BUSY_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.05, 0.5
_RATING_SHARE = 0.1
"""The most of this thread's time that is spent on rating."""
_RETRY_WORKERS_SECONDS = 30.0
_REMOTE_DEALS = 64

logger = logging.getLogger(__name__)


class Ladder:
    """Other threads may read its attributes. For all else they use `call_in_thread`."""

    def __init__(
        self,
        round: Round,
        store: ResultsWriter,
        registry: Registry,
        dispatcher: Dispatcher,
        house_bots: Sequence[BotVersion],
        worker_settings: WorkerSettings,
    ) -> None:
        config = round.config
        self.round, self.house_bots, self.worker_settings = round, house_bots, worker_settings
        self.entrants: Mapping[str, BotVersion] = {}
        """The current version of each team and of each of the organiser's bots, by name."""
        self.leaderboards: Mapping[str, pb.Leaderboard] = {}
        self.is_draining = self.is_paused = False
        """While either is set, no batch begins, and the workers are given up. A final pauses it."""
        self.watchdog = Watchdog()
        self._store, self._registry, self._dispatcher = store, registry, dispatcher
        self._anchor = anchor_for(config, house_bots)
        dispatcher.remember_variables(house_bots)
        self._matchmakers = {
            board.name: Matchmaker(board, config.ladder, registry.reserve_deals)
            for board in config.boards
        }
        self._policy = PriorityPolicy(self._plan, self._ended)
        self._planner = LadderPlanner(store, self._matchmakers, self._policy)
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._versions: dict[str, BotVersion] = {}
        self._game_fault_log = dispatcher.game_fault_log = GameFaultLog(store.folder)
        self._stale = set(self._matchmakers)
        self._rate_at = self._poll_at = 0.0
        self._suspensions = len(dispatcher.suspended)
        self.is_playing = self._is_over = self._is_stopped = False
        self._count_matches()
        self.refresh()
        self._rate()

    async def call_in_thread(self, work: Callable[[], T]) -> T:
        if self._is_stopped:
            raise Unavailable(ROUND_IS_OVER)
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # A result is stored even if its caller has gone.

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        self._inbox.put(run)
        return await asyncio.wrap_future(future)

    def wait_for_workers(self) -> None:
        """Returns once a worker is ready. Raises ArenaError if none can start."""
        while not self._dispatcher.has_workers:
            self._dispatcher.poll(self._policy, _IDLE_POLL_SECONDS)

    def stop(self) -> None:
        """Ends `run`, after all the calls that were made before this one."""
        self._is_stopped = True
        self._inbox.put(lambda: setattr(self, "_is_over", True))

    def run(self) -> None:
        revision = None
        while not self._is_over:
            if revision != (revision := self._registry.revision()):
                self.refresh()
            if self._stale and time.monotonic() > self._rate_at:
                self._rate()
            has_waited = self._poll() and self.is_playing
            for call in drain(self._inbox, 0 if has_waited else _IDLE_POLL_SECONDS):
                call()

    def refresh(self) -> None:
        """Makes the store and the boards agree with the registry."""
        bots = {bot.name: bot for bot in self.house_bots} | entrants(self._registry, self.round)
        stored = self._store.versions().items()
        current = {key: version.package for key, version in stored if version.shown}
        teams = (team for team in self._registry.teams() if team.disqualified is None)
        names = {*bots, *(team.name + REMOTE for team in teams)}
        gone = {bot.name for bot in current.values()} - names
        new = [bot for bot in bots.values() if bot.key not in current]
        if gone or new:
            self._store.withdraw(gone)
            self._store.register_versions(new, ArchiveStore(self._registry.folder / ARCHIVES))
            self._stale.update(self._matchmakers)
        versions = {bot.key: bot for bot in bots.values()}
        for key in self._versions.keys() - versions.keys():
            self._dispatcher.forget(self._versions[key])
        self._versions, self.entrants = versions, bots
        excluded = {(out.board, out.bot) for out in self._store.exclusions()}
        for name, matchmaker in self._matchmakers.items():
            playing = (key for key, bot in versions.items() if bot.plays(matchmaker.board.name))
            matchmaker.field = [key for key in playing if (name, key) not in excluded]

    def has_met(self, remote_bot: BotVersion) -> bool:
        return remote_bot.key in self._store.versions([remote_bot.name])

    def register_remote_bot(self, remote_bot: BotVersion) -> None:
        self._store.register_versions([remote_bot], None)
        self._stale.update(self._matchmakers)

    def plan_remote_batch(
        self, remote_bot: BotVersion, boards: Sequence[Board], running: Collection[str]
    ) -> tuple[Batch, BotVersions] | None:
        """Plans rated matches for a remote bot, on the board where it has played fewest.

        Its opponents are among the `running` bots, if those are enough.
        """
        key = remote_bot.key
        # A team's remote bot could lose on purpose to its submitted one, so they never meet.
        own = self.entrants.get(remote_bot.name.removesuffix(REMOTE))
        matchmakers = [self._matchmakers[board.name] for board in boards]
        for matchmaker in sorted(matchmakers, key=lambda matchmaker: matchmaker.played[key]):
            board = matchmaker.board
            pool = [bot for bot in self._planner.ready(matchmaker) if not own or bot != own.key]
            pool = [bot for bot in pool if not self._policy.is_slow(board.name, bot)] or pool
            warm, wanted = [bot for bot in pool if bot in running], len(board.slots) - 1
            others = matchmaker.opponents(key, warm if len(warm) >= wanted else pool, wanted)
            most = max(_REMOTE_DEALS, remote_bot.manifest.concurrency)
            if others and (count := min(matchmaker.matches_left(key), most)):
                batch = self.plan_single_matches(board, key, others, count)
                return batch, {other: self._versions[other] for other in others}
        return None

    def plan_single_matches(
        self, board: Board, bot: str, others: Sequence[str], count: int
    ) -> Batch:
        """Plans matches that are groups of their own, on deals that are never used again.

        The bot has a slot of one seat, if the board has any.
        """
        lineup = Lineup(board.name, (bot, *islice(cycle(sorted(others)), len(board.slots) - 1)), 1)
        secret, counters = self._store.secret(), list[int]()
        while not counters:
            for counter in self._registry.reserve_deals(count):
                seats = lineup.seating(board, lineup.deal(secret, counter), 0).count(0)
                if seats == 1 or not allows_remote(board):
                    counters.append(counter)
        return Batch(board.name, [Deals(lineup, counters)])

    def commit_remote_batch(self, lineup: Lineup, result: BatchResult) -> None:
        self._store.add_matches(
            [lineup], result.rows, result.faults, result.game_faults, result.notes
        )
        self._game_fault_log.record(result)
        matches = len(result.rows) + len(result.game_faults)
        self._matchmakers[lineup.board].played[lineup.members[0]] += matches
        self._stale.add(lineup.board)

    @property
    def _is_held(self) -> bool:
        return self.is_draining or self.is_paused

    def _poll(self) -> bool:
        """Gives the dispatcher a turn, unless its workers have lately failed to start."""
        if self._is_held and not self._dispatcher.is_busy:
            self._dispatcher.close()  # On a cluster, a final can only get CPUs that are free.
            self.is_playing = False
            self.watchdog.expect(None)
            return False
        if is_due := time.monotonic() >= self._poll_at:
            try:
                self._dispatcher.poll(self._policy, _BUSY_POLL_SECONDS)
            except ArenaError as error:
                logger.error("%s The ladder tries again in %g s.", error, _RETRY_WORKERS_SECONDS)
                self._poll_at = time.monotonic() + _RETRY_WORKERS_SECONDS
        self.is_playing = self._dispatcher.is_busy
        if self._suspensions != len(self._dispatcher.suspended):
            self._suspensions = len(self._dispatcher.suspended)
            self.refresh()
        self._planner.pause_failing_boards(self._dispatcher.failing_games)
        self.watchdog.expect(self._why_waiting())
        return is_due

    def _why_waiting(self) -> str | None:
        """Says what the ladder is waiting for, or None if it has no work."""
        if batches := self._policy.batches:
            if not self._dispatcher.has_workers:
                return "no worker is running"
            bots = sorted({bot for batch in batches for bot in batch.bots})
            return f"its workers have not finished the matches of {', '.join(bots[:10])}"
        if any(matchmaker.needing_matches() for matchmaker in self._matchmakers.values()):
            has_workers = self._dispatcher.has_workers
            return "workers keep failing at its matches" if has_workers else "no worker is running"
        return None

    def _count_matches(self) -> None:
        for name, matchmaker in self._matchmakers.items():
            for lineup in self._store.lineups(name):
                counted = lineup.members if lineup.rotations > 1 else lineup.members[:1]
                matchmaker.played.update(dict.fromkeys(counted, self._store.count(lineup)))

    def _plan(self, worker: FreeWorker) -> Batch | None:
        return None if self._is_held else self._planner.plan(worker, self._versions)

    def _ended(self, batch: Batch, groups: int, failure: str | None) -> None:
        matchmaker = self._matchmakers[batch.board]
        matchmaker.count(batch.split(groups)[1].deals, sign=-1)
        self._stale.add(batch.board)
        if failure is None:
            self.watchdog.record_progress()
        else:
            self._planner.postpone_newest_bot(batch, failure)

    def _rate(self) -> None:
        began, stale, self._stale = time.monotonic(), self._stale, set()
        playing, rated = {batch.board for batch in self._policy.batches}, {}
        for name, matchmaker in self._matchmakers.items():
            if name in stale:
                columns = read_columns(self._store, name)
                ratings = rate_board(self._store, columns, anchor=self._anchor)
                matchmaker.update_ratings(ratings)
                is_busy = name in playing or matchmaker.needing_matches()
                rated[name] = leaderboard_message(ratings, resting=not is_busy)
        self.leaderboards = {**self.leaderboards, **rated}
        self._rate_at = began + max((time.monotonic() - began) / _RATING_SHARE, _IDLE_POLL_SECONDS)


def allows_remote(board: Board) -> bool:
    """Whether a remote bot can play the board. From two seats it would see one deal twice."""
    return any(len(slot) == 1 for slot in board.slots)

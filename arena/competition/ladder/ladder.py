"""The ladder's thread. It is the one writer of results: it plays matches and keeps the ratings."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from itertools import cycle, islice
from queue import SimpleQueue
from typing import TypeVar

from arena.competition import disk
from arena.competition.errors import ROUND_IS_OVER, Unavailable
from arena.competition.ladder.planner import LadderPlanner
from arena.competition.ladder.watchdog import Watchdog
from arena.competition.ledger import Ledger
from arena.competition.registry.records import REMOTE
from arena.competition.registry.registry import Registry
from arena.competition.rules.rounds import Round
from arena.competition.to_proto import leaderboard_message
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES
from arena.config.settings import WorkerSettings
from arena.config.units import format_size
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import drain
from arena.dispatch.failing_games import GameFaultLog
from arena.dispatch.priority import FreeWorker, PriorityPolicy
from arena.lineups import Deals, Lineup
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.schedules.ladder import Matchmaker
from arena.store.columns import rate_board, read_columns
from arena.store.renaming import has_any, rename_bots
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BatchResult, BotVersions
from arena.worker.tasks import Errand
from bots import builtin
from copsarena.v1 import competition_pb2 as pb
from engine.errors import ArenaError
from engine.game import Board

T = TypeVar("T")

_BUSY_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.05, 0.5
_RATING_SHARE = 0.1
"""The most of this thread's time that is spent on rating."""
_RETRY_WORKERS_SECONDS, _RETRY_WRITE_SECONDS = 30.0, 5.0
_REMOTE_DEALS = 64

logger = logging.getLogger(__name__)


class Ladder:
    """Other threads may read its attributes. They may also call `keep_workers`.

    For all else they use `call_in_thread`.
    """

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
        self.is_draining = False
        """While it is set, no batch begins, and the workers are given up."""
        self.kept_workers: int | None = None
        self.watchdog = Watchdog()
        self._store, self._registry, self._dispatcher = store, registry, dispatcher
        self._anchor = anchor_for(config, house_bots)
        dispatcher.remember_variables(house_bots)
        self._matchmakers = {
            board.name: Matchmaker(board, config.ladder, registry.reserve_deals)
            for board in config.boards
        }
        self._start_planning()
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._versions: dict[str, BotVersion] = {}
        dispatcher.game_fault_log = GameFaultLog(store.folder)
        self._stale = set(self._matchmakers)
        self._rate_at = self._poll_at = 0.0
        self._suspensions = len(dispatcher.suspended)
        self.is_playing = self._is_over = self._is_stopped = self._is_disk_full = False
        self._revision: int | None = None
        self._count_matches(store.disqualified(), sign=1)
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

    @property
    def room_for_errands(self) -> int:
        is_open = self.round.config.ray_address and not self._is_held
        return self._dispatcher.room_for_errands if is_open else 0

    async def send(self, errand: Errand[T]) -> T:
        """Has a worker do the errand. Raises Unavailable if there is none, or if it fails."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def give_up(reason: str) -> None:
            future.set_exception(Unavailable(reason))

        await self.call_in_thread(lambda: self._dispatcher.send(errand, future.set_result, give_up))
        return await asyncio.wrap_future(future)

    def wait_for_workers(self) -> None:
        """Returns once a worker is ready. Raises ArenaError if none can start."""
        while not self._dispatcher.has_workers:
            self._dispatcher.poll(self._policy, _IDLE_POLL_SECONDS)

    def keep_workers(self, count: int | None) -> None:
        """Leaves the other workers to a final. With None it has them all again.

        On a cluster, any count but 0 stands for a quarter of its CPUs.
        """
        self.kept_workers = count
        if self.round.config.ray_address:
            self._dispatcher.holds_a_quarter = bool(count)
        else:
            self._dispatcher.share = count or None

    def stop(self) -> None:
        """Ends `run`, after all the calls that were made before this one."""
        self._is_stopped = True
        self._inbox.put(lambda: setattr(self, "_is_over", True))

    def run(self) -> None:
        while not self._is_over:
            has_waited = False
            try:
                has_waited = self._step()
            except Exception as error:
                if not self._lacks_room(error):
                    raise
                self._wait_for_room(error)
            for call in drain(self._inbox, 0 if has_waited else _IDLE_POLL_SECONDS):
                call()

    def refresh(self) -> None:
        """Makes the store and the boards agree with the registry."""
        ledger = Ledger(self._registry, [self.round])
        if has_any(self._store, ledger.renamed_bots):
            self._rename(ledger.renamed_bots)
        self._leave_out(ledger.unrated_bots)
        bots = {bot.name: bot for bot in self.house_bots} | ledger.entrants(self.round)
        stored = self._store.versions().items()
        current = {key: version.package for key, version in stored if version.shown}
        # A bot that is being checked again plays no match, but keeps its place until the verdict.
        checked = (each.package.name for each in ledger.awaiting_recheck(self.round))
        names = {*bots, *checked, *(team + REMOTE for team in ledger.teams)}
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
        allowed = (each for each in boards if (each.name, key) not in self._dispatcher.suspended)
        matchmakers = [self._matchmakers[board.name] for board in allowed]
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

    def commit_remote_batch(self, played: Batch, result: BatchResult) -> None:
        if not self._store.versions().keys() >= set(played.bots):
            return  # One of its teams has been renamed meanwhile.
        self._dispatcher.commit(played, result)
        ((lineup, counters),) = played.deals
        self._matchmakers[played.board].played[lineup.members[0]] += len(counters)
        self._stale.add(played.board)

    @property
    def _is_held(self) -> bool:
        return self.is_draining or self.kept_workers == 0 or self._is_disk_full

    def _step(self) -> bool:
        """Returns whether it has waited for the workers."""
        self._watch_disk()
        if self._revision != (revision := self._registry.revision()):
            self.refresh()
            self._revision = revision
        if self._stale and time.monotonic() > self._rate_at:
            self._rate()
        return self._poll() and self.is_playing

    def _watch_disk(self) -> None:
        folder, was_full = self._registry.folder, self._is_disk_full
        self._is_disk_full = disk.is_full(folder)
        if self._is_disk_full and not was_full:
            message = 'The disk of "%s" is full. Uploads and matches wait until %s are free.'
            logger.error(message, folder, format_size(disk.RESERVE))
        elif was_full and not self._is_disk_full:
            logger.info("The disk has room again.")

    def _lacks_room(self, error: Exception) -> bool:
        return disk.is_out_of_room(error) or disk.is_full(self._registry.folder)

    def _wait_for_room(self, error: Exception) -> None:
        if self._policy.batches:
            logger.error("The matches in progress are dropped, for lack of room: %s", error)
        self._drop_batches()
        self._poll_at = time.monotonic() + _RETRY_WRITE_SECONDS

    def _rename(self, names: Mapping[str, str]) -> None:
        self._drop_batches()  # They would be stored under the old names.
        self._count_matches(self._store.disqualified(), sign=-1)
        rename_bots(self._store, names)
        self._count_matches(self._store.disqualified(), sign=1)

    def _drop_batches(self) -> None:
        """Forgets the matches in progress. No bot is blamed."""
        for batch in self._policy.batches:
            self._matchmakers[batch.board].take_back(batch.deals)
        self._dispatcher.close()
        self._start_planning()
        self.is_playing = False
        self._stale.update(self._matchmakers)

    def _start_planning(self) -> None:
        self._policy = PriorityPolicy(self._plan, self._ended, lambda: self._planner.lacking())
        self._planner = LadderPlanner(self._store, self._matchmakers, self._policy)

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
                if self._lacks_room(error):
                    raise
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
        if self.kept_workers and not self._dispatcher.has_workers:
            return None  # A final has them all.
        if batches := self._policy.batches:
            if not self._dispatcher.has_workers:
                return "no worker is running"
            bots = sorted({bot for batch in batches for bot in batch.bots})
            return f"its workers have not finished the matches of {', '.join(bots[:10])}"
        if any(matchmaker.needing_matches() for matchmaker in self._matchmakers.values()):
            has_workers = self._dispatcher.has_workers
            return "workers keep failing at its matches" if has_workers else "no worker is running"
        return None

    def _leave_out(self, disqualified: Collection[str]) -> None:
        """The others lose their matches with these bots, and so may need more."""
        before = self._store.disqualified()
        if self._store.disqualify(disqualified):
            self._count_matches(before, sign=-1)
            self._count_matches(disqualified, sign=1)
            self._stale.update(self._matchmakers)

    def _count_matches(self, without: Collection[str], sign: int) -> None:
        for name, matchmaker in self._matchmakers.items():
            for lineup in self._store.lineups(name, without):
                counted = lineup.members if lineup.rotations > 1 else lineup.members[:1]
                matchmaker.played.update(dict.fromkeys(counted, sign * self._store.count(lineup)))

    def _plan(self, worker: FreeWorker) -> Batch | None:
        return None if self._is_held else self._planner.plan(worker, self._versions)

    def _ended(self, batch: Batch, groups: int, failure: str | None) -> None:
        matchmaker = self._matchmakers[batch.board]
        matchmaker.take_back(batch.split(groups)[1].deals)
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


def anchor_for(config: Competition, house_bots: Sequence[BotVersion]) -> tuple[str, float]:
    """A bot that never changes keeps ratings comparable from one week to the next."""
    names = [bot.name for bot in house_bots if any(map(bot.plays, config.games))]
    built_in = [name for name in names if name in builtin.names(config.boards[0].name)]
    return config.ladder.anchor or [*built_in, *names][0], config.ladder.anchor_elo

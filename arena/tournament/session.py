"""One sitting at a results folder. Ray starts only once there is something to play."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from arena.config.settings import RunSettings, WorkerSettings
from arena.dispatch.dispatcher import Dispatcher, ProgressListener, RunStats
from arena.dispatch.missing import count_missing
from arena.dispatch.ray_init import check_address
from arena.dispatch.ray_pool import ClusterSettings, open_ray_pool
from arena.hosting.host import check_sandbox
from arena.lineups import Quota
from arena.packages.version import BotVersion
from arena.store.records import Exclusion
from arena.store.settings import save_or_check_settings
from arena.store.writer import ResultsWriter, write
from arena.worker.messages import QualificationFailure
from engine.game import Board

_LOG_LINES = 12


def validate_settings(settings: RunSettings) -> None:
    """Refuses, before anything is stored, what this machine can't do."""
    settings.check_workers()
    if settings.ray_address is not None:
        check_address(settings.ray_address)
    else:
        check_sandbox(settings.hosting)


class TournamentRun:
    def __init__(
        self,
        store: ResultsWriter,
        watcher: ProgressListener,
        connect: Callable[[], Dispatcher],
        max_time: float,
    ) -> None:
        self.store = store
        self.out_of_time = False
        self._watcher = watcher
        self._connect = connect
        self._deadline = time.monotonic() + max_time
        self._dispatcher: Dispatcher | None = None
        self._began = self._ended = 0.0

    @property
    def tally(self) -> RunStats:
        return self._dispatcher.tally if self._dispatcher else RunStats()

    @property
    def seconds(self) -> float:
        """From when the first worker was ready until the last match was stored."""
        return self._ended - self._began

    def qualify(self, entries: Mapping[str, Sequence[BotVersion]]) -> set[tuple[str, str]]:
        """Tries the bots that are new to their boards. Returns each (board, bot) left out."""
        proven = {(each.board, bot) for each in self.store.lineups() for bot in each.members}
        untried: dict[str, tuple[BotVersion, list[str]]] = {}
        for board, packages in entries.items():
            for package in packages:
                if (board, package.key) not in proven:
                    untried.setdefault(package.key, (package, []))[1].append(board)
        for package, boards in untried.values():
            self._started().qualify(package, boards, partial(self._tried, package, boards))
        if untried:
            self._finish()
        return {(each.board, each.bot) for each in self.store.exclusions() if not each.suspended}

    def play(self, quota: Quota) -> None:
        """Plays what is missing of the quota, unless the time runs out first."""
        if not self.out_of_time and (self._dispatcher or count_missing(self.store, quota)):
            self._started().add(quota)
            self._finish()

    def _started(self) -> Dispatcher:
        if self._dispatcher is None:
            self._dispatcher = self._connect()
            self._dispatcher.deadline = self._deadline
            self._began = self._ended = time.monotonic()
        return self._dispatcher

    def _finish(self) -> None:
        try:
            self.out_of_time |= not self._started().finish()
        finally:
            self._ended = time.monotonic()

    def _tried(
        self, package: BotVersion, boards: list[str], refusals: dict[str, QualificationFailure]
    ) -> None:
        reported = set()
        for board in boards:
            if (refused := refusals.get(board)) is None:
                self.store.readmit(board, package.key)
                continue
            self.store.exclude(Exclusion(board, package.key, False, refused.reason, refused.log))
            if refused.reason not in reported:
                reported.add(refused.reason)
                alike = [name for name, each in refusals.items() if each.reason == refused.reason]
                said = Exclusion(", ".join(alike), package.key, False, refused.reason)
                log = [f"    {line}" for line in refused.log.splitlines()[-_LOG_LINES:]]
                self._watcher.warn("\n".join([str(said), *log]))


@contextmanager
def open_run(
    settings: RunSettings,
    boards: Sequence[Board],
    schedule: str,
    watcher: ProgressListener,
    max_time: float | None = None,
) -> Iterator[TournamentRun]:
    def connect(worker_settings: WorkerSettings) -> Dispatcher:
        games = {board.game.id for board in boards}
        cluster = ClusterSettings(settings.ray_address, settings.workers, games)
        fleet = stack.enter_context(open_ray_pool(cluster, worker_settings, watcher.warn))
        while fleet.is_starting and time.monotonic() < give_up_at:
            fleet.wait(0.25)
        store.record_run(schedule, ", ".join(sorted(fleet.enforcement)))
        return Dispatcher(store, fleet, watcher)

    give_up_at = time.monotonic() + (max_time or math.inf)
    with write(settings.out) as store, ExitStack() as stack:
        worker_settings = save_or_check_settings(store, settings, boards)
        yield TournamentRun(store, watcher, partial(connect, worker_settings), max_time or math.inf)

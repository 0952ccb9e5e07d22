"""One run in a results folder: it qualifies bots, and then plays what the schedules ask for."""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

from arena.config.settings import RunSettings
from arena.dispatch.dispatcher import Dispatcher, RunStats
from arena.dispatch.queue import WorkQueue
from arena.dispatch.start import open_dispatcher, validate_settings
from arena.packages.version import BotVersion
from arena.programs.games import prepare
from arena.report.queries.verify import changed_match
from arena.schedules.base import Groups, Schedule
from arena.schedules.blocks import incomplete_groups
from arena.starts.pool import NO_POOL, Pools
from arena.store.pools import openings_ran_out
from arena.store.reader import read_if_any
from arena.store.records import Exclusion
from arena.store.settings import (
    SettingsMismatch,
    check_before_writing,
    load_pools,
    save_or_check_settings,
)
from arena.store.writer import ResultsWriter, archive_folder, write
from arena.tournament.budget import Budget
from arena.tournament.game_faults import check_that_matches_end, clear_fixed_faults, game_error
from arena.tournament.outages import Outages
from arena.tournament.policy import RunPolicy
from arena.worker.messages import QualificationFailure
from engine.catalog import game_ids
from engine.counters import Counts
from engine.errors import ArenaError, BadInput
from engine.game import Board

_LOG_LINES = 12
_POLL_SECONDS = 0.25

logger = logging.getLogger(__name__)


class ProgressListener:
    """Hears how a run is going. This class ignores all of it."""

    def expect(self, matches: int) -> None:
        """About this many more matches are to be played."""

    def advance(self, matches: int) -> None:
        """This many more matches have been stored."""

    def set_status(self, status: str) -> None:
        """Describes a run that cannot know how many matches it needs."""


class TournamentRun:
    def __init__(
        self,
        store: ResultsWriter,
        dispatcher: Dispatcher,
        progress: ProgressListener,
        max_time: float,
        budget: Counts | None = None,
    ) -> None:
        self.store = store
        self.budget, self.outages = Budget(store, budget or {}), Outages()
        self.is_out_of_time = False
        self.stopped_bots: Callable[[], Collection[str]] = tuple
        self._dispatcher = dispatcher
        self._progress = progress
        self._out_of_openings: set[str] = set()
        self._fields: dict[str, Sequence[str]] = {}
        self.begin_phase(time.monotonic() + max_time)

    @property
    def is_cut_short(self) -> bool:
        """Whether groups that it was asked for are left to a later run."""
        return self.is_out_of_time or self.budget.is_spent or bool(self.outages.groups)

    @property
    def stats(self) -> RunStats:
        return self._dispatcher.stats

    @property
    def stopped_boards(self) -> set[str]:
        """The boards that are not played further, because nearly every group fails."""
        return self._dispatcher.failing_games.boards

    def game_error(self) -> ArenaError | None:
        """Describes the groups of this run, or of earlier ones, in which the game fails."""
        return game_error(self.store, self._fields, self.stopped_boards)

    def qualify(self, entries: Mapping[str, Sequence[BotVersion]]) -> dict[str, list[str]]:
        """Tries the bots that are new to their boards. Returns the keys that may play each."""
        played = filter(self.store.has_matches, self.store.lineups())
        proven = {(lineup.board, bot) for lineup in played for bot in lineup.members}
        untried: dict[str, tuple[BotVersion, list[str]]] = {}
        for board, bots in entries.items():
            self._dispatcher.remember_variables(bots)
            for bot in bots:
                if (board, bot.key) not in proven:
                    untried.setdefault(bot.key, (bot, []))[1].append(board)
        for bot, boards in untried.values():
            self._dispatcher.qualify(bot, boards, partial(self._record_qualification, bot, boards))
        self._finish()
        left_out = {(out.board, out.bot) for out in self.store.exclusions() if not out.suspended}
        return {
            board: [bot.key for bot in bots if (board, bot.key) not in left_out]
            for board, bots in entries.items()
        }

    def complete(self, board: str, field: Sequence[str]) -> None:
        """Queues the rest of any partly stored groups, and frees those whose game is fixed."""
        self._fields[board] = field
        self.budget.add_stored(board, field)
        clear_fixed_faults(self.store, board, field)
        self._queue.add(board, incomplete_groups(self.store, board, field), 0)

    def play(self, schedules: Sequence[Schedule]) -> None:
        """Plays a round of every schedule at a time, until they end or the run must stop."""
        while schedules and not (self.is_out_of_time or self.budget.is_spent):
            asked = [(schedule, schedule.next_groups(self.store)) for schedule in schedules]
            rounds = {
                schedule: groups
                for schedule, groups in asked
                if groups and groups.board not in self.stopped_boards
            }
            schedules, before = list(rounds), self.stats.matches
            self.play_round(rounds.values())
            if self.outages.resting and self.stats.matches == before:
                return  # A bracket would ask for the groups of a resting bot without end.

    def play_round(self, boards: Iterable[Groups]) -> None:
        for groups in boards:
            self._queue.add(groups.board, groups.blocks, groups.matches)
            self._progress.expect(groups.matches)
        self._finish()
        for board in self._fields.keys() - self._out_of_openings:
            if warning := openings_ran_out(self.store.sql, board, self.store.pool(board)):
                self._out_of_openings.add(board)
                logger.warning(warning)

    def begin_phase(self, deadline: float) -> None:
        """Forgets what is still queued. What follows has until this monotonic time."""
        self.is_out_of_time = False
        self._queue = WorkQueue(self._dispatcher.suspended, deadline, self._dispatcher.concurrency)
        self._policy = RunPolicy(self._queue, self.budget, self.outages)

    def stop_at(self, deadline: float) -> None:
        """No match goes on after this monotonic time."""
        self._queue.deadline = deadline

    def _finish(self) -> None:
        dispatcher, queue = self._dispatcher, self._queue
        while dispatcher.is_busy or not (queue.is_empty or self.budget.is_spent):
            left = queue.deadline - time.monotonic()
            if left <= 0 or (queue.is_out_of_time and not dispatcher.is_busy):
                if dispatcher.is_busy:
                    logger.warning("The matches that are still in progress are dropped.")
                self.is_out_of_time = True
                return
            stopped = [*self.stopped_bots(), *self.outages.resting]
            dispatcher.suspended.update(product(self._fields, stopped))
            before = self.stats.matches
            dispatcher.poll(self._policy, min(left, _POLL_SECONDS))
            for board in self.stopped_boards:
                queue.drop(board)
            if self.stats.matches > before:
                self._progress.advance(self.stats.matches - before)

    def _record_qualification(
        self, bot: BotVersion, boards: list[str], failures: dict[str, QualificationFailure]
    ) -> None:
        for board in boards:
            if failure := failures.get(board):
                if failure.bad_input:
                    raise BadInput(failure.reason)
                self.store.exclude(Exclusion(board, bot.key, False, failure.reason, failure.log))
            else:
                self.store.readmit(board, bot.key)
        for reason, failure in {failure.reason: failure for failure in failures.values()}.items():
            alike = ", ".join(board for board in failures if failures[board].reason == reason)
            log = [f"    {line}" for line in failure.log.splitlines()[-_LOG_LINES:]]
            logger.warning("\n".join([str(Exclusion(alike, bot.key, False, reason)), *log]))


def _check_rules_are_unchanged(folder: Path, boards: Sequence[Board]) -> None:
    """Only a game from another package can change while its `rules_version` stays the same."""
    outside = set(game_ids()) - set(game_ids(outside=False))
    with read_if_any(folder) as store:
        for board in boards:
            if store and board.game.id in outside and (match := changed_match(store, board.name)):
                raise SettingsMismatch(
                    f'The results in "{folder}" were made with other rules of {board}: match '
                    f"{match} goes differently now. Increase the game's rules_version."
                )


@contextmanager
def open_run(
    settings: RunSettings,
    boards: Sequence[Board],
    schedule_name: str,
    progress: ProgressListener,
    *,
    fresh: bool = False,
    max_time: float | None = None,
    pools: Pools | None = None,
    budget: Counts | None = None,
) -> Iterator[TournamentRun]:
    """With `fresh`, a folder that has results is renamed first."""
    validate_settings(settings)
    for board in boards:
        prepare(board.game)
    pools = load_pools(settings, boards) if pools is None else pools
    for board in boards:
        check_that_matches_end(board, pools.get(board.name, NO_POOL))
    if fresh and (renamed := archive_folder(settings.out)):
        logger.info('The old results are now in "%s".', renamed)
    check_before_writing(settings, boards, pools)
    _check_rules_are_unchanged(settings.out, boards)
    for board in boards:
        if board.name != board.spec:
            logger.info(
                'In "%s", %s keeps its old rules, which are now called %s.',
                settings.out,
                board,
                board.spec,
            )
    with write(settings.out) as store:
        worker_settings = save_or_check_settings(store, settings, boards, pools)
        with open_dispatcher(store, settings, worker_settings, boards, schedule_name) as dispatcher:
            run = TournamentRun(store, dispatcher, progress, max_time or math.inf, budget)
            yield run
            for warning in (*run.outages.warnings(), *run.budget.warnings()):
                logger.warning("%s", warning)

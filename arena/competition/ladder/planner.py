"""Chooses the ladder's next batch. It leaves out bots and boards that have lately failed."""

import logging
import time
from collections.abc import Iterator, Mapping

from arena.dispatch.failing_games import FailingGames
from arena.dispatch.priority import FreeWorker, Priority, PriorityPolicy
from arena.schedules.ladder import Demand, Matchmaker
from arena.store.writer import ResultsWriter
from arena.worker.messages import Batch, BotVersions

_RETRY_BOT_SECONDS = _RETRY_BOARD_SECONDS = 600.0

logger = logging.getLogger(__name__)


class LadderPlanner:
    def __init__(
        self, store: ResultsWriter, matchmakers: Mapping[str, Matchmaker], policy: PriorityPolicy
    ) -> None:
        self._store, self._matchmakers, self._policy = store, matchmakers, policy
        self._retry_after: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}

    def pause_failing_boards(self, failing: FailingGames) -> None:
        for board in sorted(failing.boards):
            failing.forget(board)
            self._paused_until[board] = time.monotonic() + _RETRY_BOARD_SECONDS
            logger.error(
                "Nearly every group of %s fails, so the ladder pauses that board for %g min.",
                *(board, _RETRY_BOARD_SECONDS / 60),
            )

    def postpone_newest_bot(self, batch: Batch, failure: str) -> None:
        matchmaker = self._matchmakers[batch.board]
        # The likeliest cause is a bot that built for its check, and doesn't build on that node.
        newest = min(batch.bots, key=matchmaker.played.__getitem__)
        self._retry_after[newest] = time.monotonic() + _RETRY_BOT_SECONDS
        logger.warning(
            "Workers kept failing at a batch of %s. The last one failed %s. "
            "No bot is blamed. Its newest bot, %s, is tried again in %g min.",
            *(batch.board, failure, newest, _RETRY_BOT_SECONDS / 60),
        )

    def ready(self, matchmaker: Matchmaker) -> list[str]:
        """Returns the bots that may play on the board now."""
        if self._paused_until.get(matchmaker.board.name, 0) > time.monotonic():
            return []
        return [bot for bot in matchmaker.field if self._retry_after.get(bot, 0) < time.monotonic()]

    def lacking(self) -> Iterator[tuple[str, str, float]]:
        """Each board and bot that could join a batch now, with the matches that it needs."""
        for board, matchmaker in self._matchmakers.items():
            available = self._policy.available(board, self.ready(matchmaker))
            for bot in set(matchmaker.needing_matches()).intersection(available):
                yield board, bot, matchmaker.matches_left(bot)

    def plan(self, worker: FreeWorker, versions: BotVersions) -> Batch | None:
        """Plans a batch on the board that has the bot with the fewest matches."""
        demands = []
        for name, matchmaker in self._matchmakers.items():
            demand = self._demand(matchmaker, worker, versions)
            if demand.subjects:
                demands.append(
                    (min(matchmaker.played[bot] for bot in demand.subjects), name, demand)
                )
        for _, name, demand in sorted(demands, key=lambda choice: choice[:2]):
            if groups := self._matchmakers[name].next_groups(self._store, demand):
                return next(iter(groups.blocks))
        return None

    def _demand(self, matchmaker: Matchmaker, worker: FreeWorker, versions: BotVersions) -> Demand:
        """Bots that may be slow get one line-up at a time, so that they hold up few others."""
        board, policy = matchmaker.board.name, self._policy
        pool = policy.available(board, self.ready(matchmaker))
        needing = set(matchmaker.needing_matches()).intersection(pool)
        slow = {bot for bot in pool if policy.is_slow(board, bot)}
        if worker.priority is Priority.SLOW:
            # A quick bot with no other quick bot to meet has to wait for a slow one.
            subjects = needing if len(matchmaker.field) - len(slow) < 2 else needing & slow
            return self._for_waiting_bot(matchmaker, Demand(subjects=subjects, pool=pool), versions)
        pool = [bot for bot in pool if bot not in slow]
        quick = [bot for bot in pool if policy.is_quick(board, bot)]
        if untried := needing.difference(quick, slow):
            demand = Demand(subjects=untried, pool=pool, running=worker.running)
            return self._for_waiting_bot(matchmaker, demand, versions)
        if len(quick) < min(len(pool), len(matchmaker.board.slots)):
            return Demand(subjects=needing - slow, pool=pool, running=worker.running)
        return Demand(policy.groups_in_a_batch(board), needing - slow, quick, worker.running)

    def _for_waiting_bot(
        self, matchmaker: Matchmaker, demand: Demand, versions: BotVersions
    ) -> Demand:
        """If the subject with the fewest matches waits, asks for all that it can play at once."""
        at_once = {bot: versions[bot].manifest.concurrency for bot in demand.subjects or ()}
        # One that waits may be a little ahead, or else it would only be the opponent of others.
        bot = min(at_once, key=lambda bot: matchmaker.played[bot] - at_once[bot], default=None)
        if bot is None or (groups := at_once[bot]) <= demand.groups:
            return demand
        board, pool = matchmaker.board.name, set(demand.pool or ()) - {bot}
        opponents = {other for other in pool if not self._policy.is_slow(board, other)} or pool
        return Demand(groups, {bot}, {bot, *opponents}, demand.running, at_once=True)

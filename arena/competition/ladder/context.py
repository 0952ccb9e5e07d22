"""What the parts of a running service share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from arena.competition.access import AccessControl
from arena.competition.errors import Unavailable
from arena.competition.ladder.ladder import Ladder, anchor_for
from arena.competition.rate_limits import RateLimits
from arena.competition.registry.registry import Registry
from arena.competition.rules.rounds import Round
from arena.competition.turns import Turns
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES
from arena.config.settings import WorkerSettings
from arena.hosting.host import describe_python
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.store.reader import read
from arena.worker.match_runner import MatchRunner, open_runner
from arena.worker.tasks import Errand

T = TypeVar("T")

logger = logging.getLogger(__name__)


class ServiceContext:
    def __init__(
        self, config: Competition, registry: Registry, rounds: Sequence[Round], ladder: Ladder
    ) -> None:
        self.config = config
        """The whole file. Games and limits are in each round's own settings."""
        self.registry = registry
        self.rounds = rounds
        self.ladder = ladder
        """It is replaced when the next round begins."""
        self.archives = ArchiveStore(config.out / ARCHIVES)
        """Holds every version that has qualified."""
        self.access = AccessControl(rounds, registry)
        self.rate_limits = RateLimits(config.allowances, registry)
        self.python = describe_python(config.hosting)
        self.starters: dict[str, str] = {}
        """The protocol of each language's starter. A language is added once its starter works."""
        self.check_slots = Turns(config.checks_at_once, lambda: self.ladder.room_for_errands)
        """For checks and unrated matches."""
        self._slots_here = asyncio.Semaphore(config.checks_at_once)

    @property
    def round(self) -> Round:
        """The round whose ladder is being played."""
        return self.ladder.round

    @property
    def begun_rounds(self) -> Sequence[Round]:
        return self.rounds[: self.round.number]

    @property
    def house_bots(self) -> Sequence[BotVersion]:
        return self.ladder.house_bots

    @property
    def worker_settings(self) -> WorkerSettings:
        return self.ladder.worker_settings

    def check_settings(self, round: Round) -> WorkerSettings:
        """The settings for a check. A team with extra time may be in an earlier round."""
        if round.number == self.round.number:
            return self.worker_settings  # They name the packages' versions, which a node must get.
        with read(round.folder) as store:
            config, pools = round.config, store.pools()
        return replace(
            self.worker_settings, limits=config.limits, hosting=config.hosting, pools=pools
        )

    async def run_errand(
        self,
        round: Round,
        errand: Errand[T],
        here: Callable[[MatchRunner], Awaitable[T]] | None = None,
    ) -> T:
        """Does it on this machine, with `here` if that is given. In a rush the cluster helps.

        The workers have the games of the ladder's round only.
        """
        is_rush = self._slots_here.locked() and self.ladder.room_for_errands
        if is_rush and round.number == self.round.number:
            try:
                return await self.ladder.send(errand)
            except Unavailable as error:
                bots = " and ".join(errand.bots)
                logger.warning("This machine tries %s, since no worker could: %s", bots, error)
        async with self._slots_here, open_runner(errand.settings, errand.archives.path) as runner:
            return await (here or errand.work)(runner)

    def anchor(self, round: Round) -> tuple[str, float]:
        return anchor_for(round.config, self.house_bots)

    async def refresh_ladder(self) -> None:
        await self.ladder.call_in_thread(self.ladder.refresh)

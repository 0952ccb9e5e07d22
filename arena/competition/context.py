"""What the parts of a running service share."""

from collections.abc import Sequence
from dataclasses import replace

from arena.competition.auth import AccessControl
from arena.competition.ladder import Ladder
from arena.competition.preflight import anchor_for
from arena.competition.rate_limits import PerTeamSemaphore, RateLimits
from arena.competition.registry import Registry
from arena.competition.rounds import Round
from arena.config.competition import Competition
from arena.config.layout import ARCHIVES
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore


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
        self.check_slots = PerTeamSemaphore(config.checks_at_once)
        """For checks and unrated matches. They run on the service's machine, not on workers."""

    @property
    def round(self) -> Round:
        """The round whose ladder is being played."""
        return self.ladder.round

    @property
    def worker_settings(self) -> WorkerSettings:
        return self.ladder.worker_settings

    def check_settings(self, round: Round) -> WorkerSettings:
        """The settings for a check. A team with extra time may be in an earlier round."""
        return replace(
            self.worker_settings, limits=round.config.limits, hosting=round.config.hosting
        )

    def anchor(self, round: Round) -> tuple[str, float]:
        return anchor_for(round.config, self.ladder.house_bots)

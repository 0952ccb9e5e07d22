"""What the parts of a running service share."""

from arena.competition.auth import AccessControl
from arena.competition.ladder import Ladder
from arena.competition.rate_limits import PerTeamSemaphore, RateLimits
from arena.competition.registry import Registry
from arena.config.competition import Competition
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore


class ServiceContext:
    def __init__(
        self,
        config: Competition,
        worker_settings: WorkerSettings,
        registry: Registry,
        ladder: Ladder,
        archives: ArchiveStore,
    ) -> None:
        self.config = config
        self.worker_settings = worker_settings
        self.registry = registry
        self.ladder = ladder
        self.archives = archives
        """Holds every version that has qualified."""
        self.access = AccessControl(config, registry)
        self.rate_limits = RateLimits(config.allowances, registry)
        self.check_slots = PerTeamSemaphore(config.checks_at_once)
        """For checks and unrated matches. They run on the service's machine, not on workers."""

"""Opens a competition for its organiser, and holds what all the operations share."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from arena.competition.finals import publish
from arena.competition.finals.scoreboard import Scoreboard
from arena.competition.finals.upgrade import needs_upgrade, upgrade
from arena.competition.ledger import Ledger
from arena.competition.registry import log, served_file
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.rules.rounds import Round
from arena.config.competition import Competition
from arena.config.layout import FINALS_LOCK, RESULTS
from engine.errors import ArenaError

logger = logging.getLogger(__name__)


class BaseOrganiser:
    def __init__(
        self, registry: Registry, config: Competition | None = None, user: str | None = None
    ) -> None:
        """Without `config`, it follows the competition file as it was last served.

        The log names `user`, or else the account that runs this process.
        """
        self.registry, self._config, self._user = registry, config, user
        if needs_upgrade(registry):
            upgrade(registry)
        served_file.add_served_games(registry)

    @classmethod
    def open(
        cls, file: Path | None, out: Path | None, *, create: bool = False, only_reads: bool = False
    ) -> Self:
        """With `only_reads`, a folder of an earlier release stays as it is."""
        config = served_file.read_file(file, out) if file else None
        registry = Registry(out or (config.out if config else RESULTS), create=create)
        if config is None:
            served_file.warn_if_changed(registry)
        if only_reads and needs_upgrade(registry):
            registry.work_on_a_copy()
        elif only_reads and publish.was_interrupted(registry):
            with suppress(OSError, ArenaError):  # It may be a copy that can't be written.
                publish.publish(registry)
        return cls(registry, config and config.model_copy(update={"out": registry.folder}))

    @property
    def config(self) -> Competition:
        return self._config or served_file.served_competition(self.registry)

    def ledger(self) -> Ledger:
        if self._config or self.registry.get_metadata(MetadataKey.FILE):
            return Ledger.of(self.registry, self.config)
        # Teams can be managed before there is a file. They are then in a round with no games.
        return Ledger.of(
            self.registry, Competition.model_construct(games=(), out=self.registry.folder)
        )

    def scoreboard(self) -> Scoreboard:
        return Scoreboard(Ledger.of(self.registry, self.config))

    def publish(self) -> None:
        publish.publish(self.registry)

    @contextmanager
    def _logged(self, *actions: str, then: Callable[[], object] = tuple) -> Iterator[list[str]]:
        """Gives the lines for the log, to which the operation may add."""
        lines = list(actions)
        with self.registry.transaction():
            yield lines
            for line in lines:
                log.record(self.registry, line, self._user)
        then()
        self.publish()

    @contextmanager
    def _only_one_final(self) -> Iterator[None]:
        lock = FileLock(self.registry.folder / FINALS_LOCK)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            logger.info(
                "Another final or the bracket is being played. This waits until it is over."
            )
            held = lock.acquire()
        with held:
            yield


def last_closed(ledger: Ledger) -> Round:
    return next(
        (each for each in reversed(ledger.rounds) if each.is_over(ledger.now)), ledger.current
    )

"""The two things that a worker can be asked to do. An executor runs either in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner
from arena.worker.messages import Batch, BatchResult, BotVersions, QualificationFailure


@dataclass(frozen=True)
class QualifyTask:
    bot: BotVersion
    boards: Sequence[str]

    @property
    def bots(self) -> BotVersions:
        return {self.bot.key: self.bot}

    async def run(self, runner: MatchRunner) -> dict[str, QualificationFailure]:
        return await runner.qualify(self.bot, self.boards)


@dataclass(frozen=True)
class PlayTask:
    batch: Batch
    bots: BotVersions
    seconds: float
    """About how long the batch may take. The worker leaves the groups that don't fit."""

    async def run(self, runner: MatchRunner) -> BatchResult:
        return await runner.play(self.batch, self.bots, self.seconds)


Task = QualifyTask | PlayTask

"""Says how long a final will take: beforehand from the ladder's speeds, and then as it plays."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from arena.competition.finals.play import describe, plan_attempt
from arena.competition.ledger import Ledger
from arena.competition.registry.records import Attempt
from arena.competition.rules.rounds import Round
from arena.config.settings import RunSettings, usable_cpus
from arena.config.units import format_duration
from arena.dispatch.demand import quarter_of
from arena.schedules.timed import opening_groups
from arena.store.columns import read_columns
from arena.store.reader import ResultsReader, read
from arena.tournament.dry_run import BoardWork, work_left
from arena.tournament.entrants import BoardPlan
from arena.tournament.run import ProgressListener
from leaderboards.output.words import counted

_FIRST_REPORT, _MAX_REPORT = 30.0, 900.0

logger = logging.getLogger(__name__)


def split_workers(settings: RunSettings) -> tuple[int | None, int]:
    """The workers of a final, and those of this machine that a later round's ladder keeps."""
    if settings.ray_address:
        return settings.workers, 0
    workers = settings.workers or usable_cpus()
    return workers - quarter_of(workers), quarter_of(workers)


@dataclass(frozen=True)
class Estimate:
    what: str
    matches: int
    seconds: float
    """On one worker."""
    opening_seconds: float
    """The part of them that is played even if `max_time` is too short for it."""
    max_time: float | None
    unmeasured: Sequence[str]
    """The bots that have no match on the ladder of one of their boards."""

    def lines(self, workers: int | None, ray_address: str | None) -> Iterator[str]:
        count = workers or (1 if ray_address else usable_cpus())
        seconds = self.seconds / count
        yield (
            f"At the ladder's speeds, {self.what} takes about {format_duration(seconds)} on "
            f"{counted(count, 'worker')}, for {counted(self.matches, 'match', 'matches')}."
        )
        if ray_address and not workers:
            yield "Divide that by the number of CPUs in the cluster."
        elif self.max_time and self.opening_seconds / count > self.max_time:
            yield (
                "final.max_time is too short to give every team a rank. The final will play for "
                f"about {format_duration(self.opening_seconds / count)}, unless you add workers."
            )
        elif self.max_time and seconds > self.max_time:
            yield (
                f"final.max_time ends it after {format_duration(self.max_time)}, with about "
                f"{self.max_time / seconds:.1%} of those matches."
            )
        elif not self.max_time and seconds > 3600:
            yield "To end it sooner, set final.max_time, lower final.matches or add workers."
        if self.unmeasured:
            yield (
                f"The ladder has not measured {counted(len(self.unmeasured), 'bot')} yet, such as "
                f"{self.unmeasured[0]}. Such a bot is taken to use all of its time."
            )


def estimate(ledger: Ledger, round: Round, attempt: Attempt) -> Estimate:
    """A worker lets one bot think at a time, so a match takes the sum of its seats' times."""
    plan, _ = plan_attempt(ledger, round, attempt)
    matches, seconds, opening, unmeasured = 0, 0.0, 0.0, set[str]()
    with read(round.folder) as ladder:
        for board, work in zip(plan.boards, work_left(plan, fresh=not attempt.id), strict=True):
            measured = _seconds_in_a_seat(ladder, board.board.name)
            unmeasured |= {bot.name for bot in board.bots if bot.key not in measured}
            matches += work.matches
            # Both count the messages and the bots' own work, so a sum would count those twice.
            whole = max(work.seconds, work.matches * _thinking(board, work, measured))
            seconds += whole
            size = min(len(board.board.slots), len(board.bots))
            opening += whole * min(opening_groups(len(board.bots), size) * size / board.matches, 1)
    max_time = None if attempt.joins else attempt.terms.max_time
    what = describe(attempt, round)
    return Estimate(what, matches, seconds, opening, max_time, sorted(unmeasured))


def _seconds_in_a_seat(ladder: ResultsReader, board: str) -> dict[str, float]:
    """How long each version has thought in one seat of a match, on average."""
    if board not in ladder.boards():
        return {}
    columns = read_columns(ladder, board)
    player, thinking = columns.player.ravel(), columns.seats["thinking"].ravel()
    means = np.bincount(player, thinking) / np.bincount(player)
    return dict(zip(columns.keys, means.tolist(), strict=True))


def _thinking(plan: BoardPlan, work: BoardWork, measured: dict[str, float]) -> float:
    """The seconds that the bots of an average match think. A late entry is in every match."""
    seats, size = plan.board.seats, min(len(plan.board.slots), len(plan.bots))
    times = {
        bot.key: measured.get(bot.key, work.most_thinking / seats) / bot.manifest.concurrency
        for bot in plan.bots
    }
    late = [times.pop(key) for key in plan.challengers]
    field = sum(times.values()) / max(len(times), 1)
    return seats * (sum(late) + (size - len(late)) * field) / size


class LoggedProgress(ProgressListener):
    """Tells the service's log how a final is going, often at first and then less often."""

    def __init__(self, what: str) -> None:
        self._what, self._status = what, ""
        self._total = self._done = 0
        self._began = self._report_at = 0.0

    def set_status(self, status: str) -> None:
        self._status = status

    def expect(self, matches: int) -> None:
        if not self._total:
            self._began = time.monotonic()
            self._report_at = self._began + _FIRST_REPORT
        self._total += matches

    def advance(self, matches: int) -> None:
        self._done += matches
        if (now := time.monotonic()) < self._report_at or self._done >= self._total:
            return
        spent = now - self._began
        self._report_at = now + min(spent, _MAX_REPORT)
        left = format_duration(spent * (self._total - self._done) / self._done)
        outlook = f"It plays {self._status}" if self._status else f"It needs about {left} more"
        played = f"{self._done:,}" if self._status else f"{self._done:,} of {self._total:,}"
        logger.info("The %s has played %s matches. %s.", self._what, played, outlook)

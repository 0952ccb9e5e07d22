"""Does what falls due as time passes: the next round's ladder, new checks, and the finals."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from arena.competition import disk
from arena.competition.finals.bracket import is_bracket_due
from arena.competition.finals.duration import LoggedProgress, split_workers
from arena.competition.finals.play import is_due
from arena.competition.finals.scoreboard import LiveScoreboard
from arena.competition.intake.submissions import SubmissionQueue
from arena.competition.ladder.context import ServiceContext
from arena.competition.ledger import Ledger
from arena.competition.organiser import Organiser
from arena.competition.registry import log
from arena.competition.registry.records import Flaw
from arena.competition.rules.rounds import Round, current_round
from arena.competition.service.child import run_in_child
from arena.config.units import format_duration
from arena.store.reader import read
from leaderboards.output.words import counted

_POLL_SECONDS, _MAX_POLL_SECONDS = 1.0, 30.0
_CPU_SHARE = 0.05
"""With many teams and rounds it looks less often, so that it takes no more of a CPU than this."""
_HEAD_START_PER_TEAM = 0.01
"""In a large competition its first look takes seconds, so the first readers go before it."""
_FIRST_WAIT, _MAX_WAIT = 30.0, 3600.0
_HOUR, _DAY = 3600.0, 86400.0
_NOTICE = 14 * _DAY
"""For this long before a deadline, the log says how long its final will take."""

logger = logging.getLogger(__name__)


class Timekeeper:
    """It keeps no plan. All that is due follows from the clock and from what is stored."""

    def __init__(
        self,
        service: ServiceContext,
        submissions: SubmissionQueue,
        scoreboard: LiveScoreboard,
        begin_round: Callable[[Round], Awaitable[None]],
    ) -> None:
        self._service = service
        self._submissions = submissions
        self._scoreboard = scoreboard
        self._begin_round = begin_round
        self._organiser = Organiser(service.registry, service.config)
        self._published_state: object = None
        self._estimate_at: dict[int, float] = {}
        self._retry_at: dict[str, float] = {}
        self._failures: dict[str, int] = {}

    async def run(self) -> None:
        """Runs until it is cancelled, or a round's ladder cannot be opened."""
        head_start = self._service.registry.count_teams() * _HEAD_START_PER_TEAM
        looks = [self._follow_entries, self._estimate_final, self._play_what_is_due]
        steps = map(partial(_repeat, head_start), looks)
        tasks = list(map(asyncio.create_task, [self._follow_deadlines(), *steps]))
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _follow_deadlines(self) -> None:
        while True:
            round = current_round(self._service.rounds, time.time())
            if round.number > self._service.round.number and not self._is_disk_full():
                await self._begin_round(round)
                self._published_state = None  # The old ladder's folder can be written now.
            await asyncio.sleep(0.2)

    def _is_disk_full(self) -> bool:
        return disk.is_full(self._service.config.out)

    def _ledger(self) -> Ledger:
        return Ledger(self._service.registry, self._service.begun_rounds)

    async def _follow_entries(self) -> None:
        ledger = await asyncio.to_thread(self._ledger)
        for round in reversed(ledger.rounds):
            for entry in await asyncio.to_thread(ledger.awaiting_recheck, round):
                self._submissions.recheck(round, entry)
        await asyncio.to_thread(self._publish, ledger)

    def _publish(self, ledger: Ledger) -> None:
        """Standings also change without any command, as when extra time ends or a team signs up."""
        logged, state = log.length(ledger.registry), ledger.closing_state()
        if (logged, state) != self._published_state:
            self._scoreboard.expire_unless_it_matches(state)
            self._organiser.publish()
            self._published_state = logged, state

    async def _estimate_final(self) -> None:
        """Once a day, and more often as the deadline nears and the teams' bots change."""
        round, now = self._service.round, time.time()
        left = round.deadline.timestamp() - now if round.deadline else 0
        if not 0 < left < _NOTICE or now < self._estimate_at.get(round.number, 0):
            return
        if await asyncio.to_thread(self._is_measured, round):
            self._estimate_at[round.number] = now + min(max(left / 2, _HOUR), _DAY)
            await run_in_child(self._service.config, partial(_log_estimate, round.name or None))

    def _is_measured(self, round: Round) -> bool:
        """Whether there would be a final, and the ladder has played most of its bots."""
        ledger = self._ledger()
        if not ledger.has_opponents(round):
            return False
        keys = [bot.key for bot in ledger.entrants(round).values()]
        with read(round.folder) as ladder:
            return len(+ladder.count_matches_of(keys)) > len(keys) / 2

    async def _play_what_is_due(self) -> bool:
        """Returns whether it has played."""

        def first_due() -> Round | None:
            ledger = self._ledger()
            ready = (round for round in ledger.rounds if not self._must_wait(f"final of {round}"))
            return next((round for round in ready if is_due(ledger, round)), None)

        if self._is_disk_full():
            return False
        if round := await asyncio.to_thread(first_due):
            # Playing again would not mend a bug in the game, so that waits for the organiser.
            play = partial(
                Organiser.play_final,
                round_name=round.name or str(round.number),
                progress=LoggedProgress(f"final of {round}"),
                mended=[Flaw.NO_MATCHES_LEFT],
            )
            await self._play(
                f"final of {round}",
                play,
                lambda: is_due(self._ledger(), round),
                is_shared=round.number < self._service.round.number,
            )
            return True
        if self._service.config.bracket and not self._must_wait("bracket"):

            def is_needed() -> bool:
                return is_bracket_due(self._organiser.scoreboard())

            if await asyncio.to_thread(is_needed):
                play_bracket = partial(Organiser.play_bracket, progress=LoggedProgress("bracket"))
                await self._play("bracket", play_bracket, is_needed)
                return True
        return False

    async def _play(
        self,
        what: str,
        operation: Callable[[Organiser], object],
        is_needed: Callable[[], bool],
        *,
        is_shared: bool = False,
    ) -> None:
        """With `is_shared`, the ladder keeps some of the workers if there are enough."""
        service, config = self._service, self._service.config
        workers, kept = split_workers(config) if is_shared else (config.workers, 0)
        meanwhile = f"keeps {counted(kept, 'worker')}" if kept else "waits until it is over"
        if is_shared and config.ray_address:
            kept, meanwhile = 1, "keeps a quarter of the cluster"
        logger.info("Playing the %s. The ladder %s.", what, meanwhile)
        field = await asyncio.to_thread(self._field)
        service.ladder.keep_workers(kept)
        try:
            await run_in_child(config.model_copy(update={"workers": workers}), operation)
        finally:
            service.ladder.keep_workers(None)
        if not await asyncio.to_thread(is_needed):
            self._failures.pop(what, None)
            logger.info("The %s is over.", what)
        elif await asyncio.to_thread(self._field) != field:
            logger.info("The entries changed during the %s, so there is more to play.", what)
        else:
            self._wait_before_retry(what)

    def _field(self) -> object:
        """Who is to play in the rounds that are over."""
        ledger = self._ledger()
        return [ledger.entries(round) for round in ledger.rounds if round.is_over(ledger.now)]

    def _must_wait(self, what: str) -> bool:
        return time.monotonic() < self._retry_at.get(what, 0)

    def _wait_before_retry(self, what: str) -> None:
        failures = self._failures.get(what, 0)
        wait = min(_FIRST_WAIT * 2**failures, _MAX_WAIT)
        self._failures[what] = min(failures + 1, 10)
        self._retry_at[what] = time.monotonic() + wait
        logger.error("The %s is not over. It resumes in %s.", what, format_duration(wait))


def _log_estimate(round_name: str | None, organiser: Organiser) -> None:
    logger.info("%s", " ".join(organiser.estimate_final(round_name)))


async def _repeat(first_wait: float, step: Callable[[], Awaitable[bool | None]]) -> None:
    """A failure is logged and the step is tried again, since the rest of the service may work."""
    await asyncio.sleep(first_wait)
    while True:
        began = time.monotonic()
        try:
            # The time of a final is spent by its workers, so it is no reason to look less often.
            has_played = await step()
            spent = 0 if has_played else time.monotonic() - began
            wait = min(max(spent / _CPU_SHARE, _POLL_SECONDS), _MAX_POLL_SECONDS)
        except Exception as error:
            logger.error("%s The service tries again in %g s.", error, _FIRST_WAIT)
            wait = _FIRST_WAIT
        await asyncio.sleep(wait)

"""Does what falls due as time passes: the next round's ladder, new checks, and the finals."""

import asyncio
import logging
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial

from arena.competition.bracket import is_bracket_due
from arena.competition.context import ServiceContext
from arena.competition.entries import awaiting_recheck, entrants, open_reason
from arena.competition.final import is_due
from arena.competition.publish import publish
from arena.competition.rounds import Round, current_round
from arena.competition.scoreboard import Scoreboard
from arena.competition.submissions import SubmissionQueue
from arena.config.layout import NEXT_FINAL
from arena.config.units import format_duration
from arena.report.final_standings import read_record

_POLL_SECONDS, _MAX_POLL_SECONDS = 1.0, 30.0
_CPU_SHARE = 0.05
"""With many teams and rounds it looks less often, so that it takes no more of a CPU than this."""
_FIRST_WAIT, _MAX_WAIT = 30.0, 3600.0
_MAX_LINE = 1 << 20

logger = logging.getLogger(__name__)


class Timekeeper:
    """It keeps no plan. All that is due follows from the clock and from what is stored."""

    def __init__(
        self,
        service: ServiceContext,
        submissions: SubmissionQueue,
        begin_round: Callable[[Round], Awaitable[None]],
    ) -> None:
        self._service = service
        self._submissions = submissions
        self._begin_round = begin_round
        self._published_state: list[object] = []
        self._retry_at: dict[str, float] = {}
        self._failures: dict[str, int] = {}

    async def run(self) -> None:
        """Runs until it is cancelled, or a round's ladder cannot be opened."""
        tasks = [
            asyncio.create_task(self._follow_deadlines()),
            *map(
                asyncio.create_task, map(_repeat, [self._recheck, self._publish, self._play_final])
            ),
        ]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _follow_deadlines(self) -> None:
        while True:
            if (round := current_round(self._service.rounds)).number > self._service.round.number:
                await self._begin_round(round)
            await asyncio.sleep(0.2)

    @property
    def _begun(self) -> list[Round]:
        return list(self._service.rounds[: self._service.round.number])

    async def _recheck(self) -> None:
        for round in reversed(self._begun):
            for entry in await asyncio.to_thread(awaiting_recheck, self._service.registry, round):
                self._submissions.recheck(round, entry)

    async def _publish(self) -> None:
        """Standings also change without any command, as when extra time ends or a team signs up."""
        registry = self._service.registry

        def state(round: Round) -> object:
            is_open = open_reason(registry, round) is not None
            return is_open, entrants(registry, round), [team.name for team in registry.teams()]

        states = await asyncio.to_thread(lambda: list(map(state, self._begun)))
        if states != self._published_state:
            await asyncio.to_thread(publish, registry)
            self._published_state = states

    async def _play_final(self) -> None:
        """In a file without [[rounds]], the organiser starts the final and the bracket."""
        config, registry = self._service.config, self._service.registry
        if not config.rounds:
            return
        for round in self._begun:
            is_final_due = partial(is_due, registry, round)
            await self._play(f"final of {round}", is_final_due, partial(_final_command, round))
        if config.bracket:
            await self._play(
                "bracket",
                lambda: is_bracket_due(Scoreboard(registry, config), registry),
                lambda: ["bracket", "--play"],
            )

    async def _play(
        self, what: str, is_needed: Callable[[], bool], command: Callable[[], list[str]]
    ) -> None:
        config = self._service.config
        if time.monotonic() < self._retry_at.get(what, 0) or not await asyncio.to_thread(is_needed):
            return
        logger.info("Playing the %s. The ladder waits until it is over.", what)
        flags = {"out": config.out, "workers": config.workers, "ray-address": config.ray_address}
        given = [f"--{flag}={value}" for flag, value in flags.items() if value]
        self._service.ladder.is_paused = True
        try:
            await _run_command([*command(), *given])
        finally:
            self._service.ladder.is_paused = False
        if await asyncio.to_thread(is_needed):
            self._wait_before_retry(what)
        else:
            logger.info("The %s is over.", what)

    def _wait_before_retry(self, what: str) -> None:
        failures = self._failures.get(what, 0)
        wait = min(_FIRST_WAIT * 2**failures, _MAX_WAIT)
        self._failures[what] = min(failures + 1, 10)
        self._retry_at[what] = time.monotonic() + wait
        logger.error("The %s is not over. It resumes in %s.", what, format_duration(wait))


def _final_command(round: Round) -> list[str]:
    """Teams may have seen the deals of a rehearsal, so the real final draws new ones."""
    record = read_record(round.final_folder)
    is_fresh = record and record.is_rehearsal and not (round.folder / NEXT_FINAL).exists()
    return ["final", f"--round={round.name}", *["--fresh"] * bool(is_fresh)]


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    """A failure is logged and the step is tried again, since the rest of the service may work."""
    while True:
        began = time.monotonic()
        try:
            await step()
            wait = min(
                max((time.monotonic() - began) / _CPU_SHARE, _POLL_SECONDS), _MAX_POLL_SECONDS
            )
        except Exception as error:
            logger.error("%s The service tries again in %g s.", error, _FIRST_WAIT)
            wait = _FIRST_WAIT
        await asyncio.sleep(wait)


async def _run_command(arguments: list[str]) -> None:
    """Runs arena in a process of its own, so that rating a large final delays no team's call.

    It stops when its standard input is closed, which also happens if the service is killed.
    """
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "arena", "--stop-with-stdin", *arguments),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        limit=_MAX_LINE,
    )
    assert process.stdin is not None
    assert process.stderr is not None
    try:
        async for line in process.stderr:
            if text := line.decode(errors="replace").rstrip():
                logger.info("%s: %s", arguments[0], text)
    finally:
        process.stdin.close()
        await process.communicate()

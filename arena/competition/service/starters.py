"""Finds out which starters work on this machine, by building each and asking it for a move."""

import asyncio
import logging
import tempfile
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from arena.competition.ladder.context import ServiceContext
from arena.config.settings import WorkerSettings
from arena.devtools import scaffold
from arena.hosting.files.threads import in_thread
from arena.packages.archive import ArchiveStore
from arena.packages.manifest import GRPC
from arena.report.text.faults import log_tail
from arena.worker.match_runner import open_runner
from engine.errors import ArenaError, BadInput
from engine.game import Board
from engine.referee.process import HostError

_TITLES = {
    language: {"typescript": "TypeScript", "cpp": "C++"}.get(language, language.title())
    for language in scaffold.FILE_TO_EDIT_IN_LINES
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    protocol: str
    problem: str | None
    """Why the starter did not play, with the end of its log."""


def titles(languages: Collection[str]) -> dict[str, str]:
    """By language, in the order in which pages show them."""
    return {language: title for language, title in _TITLES.items() if language in languages}


async def try_language(language: str, board: Board, settings: WorkerSettings) -> list[Trial]:
    """Tries its starters, the best first, until one works."""
    # Python's gRPC comes with the arena. The other languages have to download theirs.
    can_have_grpc = language == "python" or settings.hosting.may_fetch
    trials = []
    for protocol, languages in scaffold.STARTERS.items():
        if language in languages and (can_have_grpc or protocol != GRPC):
            trials.append(Trial(protocol, await _problem(language, protocol, board, settings)))
            if trials[-1].problem is None:
                break
    return trials


async def _problem(
    language: str, protocol: str, board: Board, settings: WorkerSettings
) -> str | None:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder, archives = Path(scratch, "starter"), ArchiveStore(Path(scratch, "packed"))
            await in_thread(scaffold.write, folder, language, board.game, protocol)
            starter = await in_thread(archives.add_folder, folder)
            async with open_runner(settings, archives.path) as runner:
                failures = await runner.qualify(starter, [board.name])
    except (ArenaError, BadInput, HostError, OSError) as error:
        return str(error)
    if failure := failures.get(board.name):
        return "\n".join([f"It {failure.reason.rstrip('.')}.", *log_tail(failure.log)])
    return None


@asynccontextmanager
async def offering(service: ServiceContext) -> AsyncIterator[None]:
    """Adds the starters that work in the background, since a first build can take minutes."""
    if "python" in service.config.starters:  # It needs no build, and no more than a built-in bot.
        service.starters["python"] = GRPC
    trying = asyncio.create_task(_offer_the_others(service))
    try:
        yield
    finally:
        trying.cancel()
        await asyncio.wait([trying])


async def _offer_the_others(service: ServiceContext) -> None:
    board, settings = service.round.config.boards[0], service.worker_settings
    for language, title in titles({*service.config.starters} - {*service.starters}).items():
        *_, last = await try_language(language, board, settings)
        if last.problem is None:
            service.starters[language] = last.protocol
        else:
            logger.warning(
                "The %s starter is not offered. `arena doctor` says how to fix it. %s",
                title,
                last.problem,
            )
    logger.info("Starters on offer: %s.", ", ".join(titles(service.starters).values()) or "none")

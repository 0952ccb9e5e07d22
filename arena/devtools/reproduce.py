"""Asks a bot the decisions of a stored match again, so that its author can see it fail."""

from arena.config.settings import WorkerSettings
from arena.devtools.single_match import built_player
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.worker.match_runner import open_runner
from engine.faults import format_answer, summarize_answer
from engine.referee import probe
from engine.replay import Replay


async def reproduce_fault(
    worker_settings: WorkerSettings,
    archives: ArchiveStore,
    package: BotVersion,
    replay: Replay,
    seat: int,
    last: int | None,
) -> tuple[bool, str]:
    """Asks the seat's decisions up to number `last`. Returns whether it passed, and a message."""
    async with open_runner(worker_settings, archives.path, echo=True) as runner:
        session = await built_player(runner, package)
        verdict = True, f"Seat {seat} has no decision in this match."
        async for reply in probe.ask_again(session, replay, seat):
            where = f"at its decision {reply.decision + 1}"
            if reply.failure:
                verdict = False, f"{package.name} {reply.failure} ({reply.failure.kind}), {where}."
                break
            assert reply.answer is not None
            answer = format_answer(summarize_answer(replay.board.game, reply.answer))
            verdict = True, f"{package.name} did not fault. It answered {answer} {where}."
            if reply.decision == last:
                break
        await session.close()
    return verdict

"""Receives uploads, and builds and checks them. An acknowledged submission is never lost."""

import asyncio
import logging
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from arena.competition.context import ServiceContext
from arena.competition.entries import record_recheck
from arena.competition.errors import TimedOut
from arena.competition.kept import keep_failed
from arena.competition.registry import Submission, SubmissionState
from arena.competition.rounds import Round
from arena.competition.same_code import note_submission
from arena.competition.to_proto import truncate_text, verdict_message
from arena.competition.upload_formats import too_large
from arena.competition.uploads import repack
from arena.config.layout import UPLOADED_BOT, UPLOADS
from arena.config.units import format_duration, format_size
from arena.devtools.check import check_bot
from arena.devtools.check_report import format_check
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.store.game_faults import save_and_describe
from arena.worker.match_runner import open_runner
from copsarena.v1 import competition_pb2 as pb
from engine.errors import BadInput
from engine.game import Board

OnProgress = Callable[[str], None]
"""Passes a progress report to the team that is waiting for the verdict."""
Check = Callable[[], Awaitable[pb.Verdict]]

_FIRST_WAIT, _MAX_WAIT = 2.0, 300.0

logger = logging.getLogger(__name__)


class SubmissionQueue:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._uploads = service.config.out / UPLOADS
        self._tasks: set[asyncio.Task[pb.Verdict]] = set()
        self._rechecked: set[tuple[str, int, str]] = set()

    def resume(self) -> None:
        """Checks the submissions that an earlier run acknowledged, and deletes other uploads."""
        pending = self._service.registry.pending()
        self._uploads.mkdir(exist_ok=True)
        for name in set(os.listdir(self._uploads)) - {submission.upload for submission in pending}:
            self.discard(self._uploads / name)
        for submission in pending:
            self.validate(submission, lambda _: None)

    async def close(self) -> None:
        """Checks in progress stay pending, and the next run does them."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def new_folder(self) -> Path:
        folder = self._uploads / secrets.token_hex(8)
        folder.mkdir()
        return folder

    def discard(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)

    @asynccontextmanager
    async def within_limits(self, size: int) -> AsyncIterator[None]:
        """Refuses an upload that is too large, or that takes too long to arrive."""
        limits = self._service.config.allowances
        if size > limits.upload_size:
            raise too_large(f"{format_size(limits.upload_size)} packed")
        try:
            async with asyncio.timeout(limits.upload_time):
                yield
        except TimeoutError:
            reason = f"The upload took over {format_duration(limits.upload_time)}. Try again."
            raise TimedOut(reason) from None

    async def receive(
        self, team: str, size: int, chunks: AsyncIterator[bytes], folder: Path
    ) -> tuple[BotVersion, float]:
        """Saves the bot in the folder. Returns it, named after its team, and when it arrived."""
        limits, archive = self._service.config.allowances, folder / "upload"
        async with self.within_limits(size):
            await _save(chunks, size, archive)
        received = time.time()
        package = await asyncio.to_thread(
            repack, archive, ArchiveStore(folder / UPLOADED_BOT), limits
        )
        archive.unlink()
        return replace(package, name=team), received

    def boards_for(
        self, round: Round, package: BotVersion, wanted: Sequence[str] = ()
    ) -> list[Board]:
        config = round.config
        boards = list(dict.fromkeys(map(config.board_named, wanted))) or config.boards
        if played := [board for board in boards if package.plays(board.name)]:
            return played
        games = ", ".join(dict.fromkeys(board.game.id for board in boards))
        raise BadInput(f"The bot plays none of these games: {games}. See `games` in its bot.toml.")

    async def accept(
        self,
        round: Round,
        package: BotVersion,
        folder: Path,
        received: float,
        on_progress: OnProgress,
    ) -> tuple[Submission, asyncio.Task[pb.Verdict]]:
        """Writes the submission to the disk, and starts its check."""

        def save() -> Submission:
            _sync_folders(folder / UPLOADED_BOT, folder, self._uploads)
            return self._service.registry.add_submission(
                package, folder.name, received, round.number
            )

        submission = await asyncio.to_thread(save)
        return submission, self.validate(submission, on_progress)

    def validate(self, submission: Submission, on_progress: OnProgress) -> asyncio.Task[pb.Verdict]:
        check = partial(self._validate_once, submission, on_progress)
        return self._start(submission, check, on_progress)

    def recheck(self, round: Round, entry: Submission) -> None:
        """Starts to check an entry under the terms of a round, unless that has begun already."""
        if (key := (entry.package.name, entry.number, round.terms)) not in self._rechecked:
            self._rechecked.add(key)
            self._start(entry, partial(self._recheck_once, round, entry), lambda _: None)

    def _start(
        self, submission: Submission, check: Check, on_progress: OnProgress
    ) -> asyncio.Task[pb.Verdict]:
        task = asyncio.create_task(self._until_done(submission, check, on_progress))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def check(
        self,
        round: Round,
        package: BotVersion,
        archives: ArchiveStore,
        boards: Sequence[Board],
        on_progress: OnProgress,
    ) -> pb.Verdict:
        service, settings = self._service, self._service.check_settings(round)
        if service.check_slots.must_wait(package.name):
            on_progress("Waiting for its turn")
        async with (
            service.check_slots.take(package.name),
            open_runner(settings, archives.path) as runner,
        ):
            on_progress("Building")
            check_result = await check_bot(runner, package, boards, on_progress)
            if not check_result.passed:
                runner.host.check_health()
        for board_check in check_result.boards:
            for fault in board_check.game_faults[:1]:
                logger.error("In a check of %s: %s", package.key, save_and_describe(fault))
        log = check_result.build_log
        if check_result.problem and not check_result.build_seconds:
            log, check_result.log = check_result.log, ""
        report = "\n".join(format_check(check_result, package, settings))
        return pb.Verdict(
            passed=check_result.passed, report=truncate_text(report), build_log=truncate_text(log)
        )

    async def _until_done(
        self, submission: Submission, check: Check, on_progress: OnProgress
    ) -> pb.Verdict:
        """A bot is never blamed for a failure of the service, so this retries until it works."""
        wait = _FIRST_WAIT
        while True:
            try:
                return await check()
            except Exception as error:
                logger.error("Could not check %s: %r", submission.package.key, error)
                on_progress(f"The service failed, not the bot. It tries again in {wait:g} s")
                await asyncio.sleep(wait)
                wait = min(2 * wait, _MAX_WAIT)

    async def _validate_once(self, submission: Submission, on_progress: OnProgress) -> pb.Verdict:
        service, package = self._service, submission.package
        folder = self._uploads / submission.upload
        round = service.rounds[submission.round - 1]
        if earlier := service.registry.qualified(package, round.terms):
            on_progress(
                f"These are the files of submission {earlier.number}, so it is the same version"
            )
            verdict = verdict_message(earlier)
        else:
            archives = ArchiveStore(folder / UPLOADED_BOT)
            verdict = await self._check_every_board(round, package, archives, on_progress)
        checked = _with_verdict(submission, round, verdict)

        def save() -> None:
            if verdict.passed:
                service.archives.copy_from(ArchiveStore(folder / UPLOADED_BOT), package)
                _sync_folders(service.archives.folder)
            note_submission(service.registry, submission, service.config.all_games)
            if not verdict.passed:
                keep_failed(service.registry, submission, service.config.allowances.failed_size)
            service.registry.record_verdict(checked)
            self.discard(folder)

        await asyncio.to_thread(save)
        await service.ladder.call_in_thread(service.ladder.refresh)
        logger.info("Submission %d of %s has %s.", submission.number, package.key, checked.state)
        return verdict

    async def _recheck_once(self, round: Round, entry: Submission) -> pb.Verdict:
        service = self._service
        verdict = await self._check_every_board(
            round, entry.package, service.archives, lambda _: None
        )
        checked = _with_verdict(entry, round, verdict)
        await asyncio.to_thread(record_recheck, service.registry, round, checked)
        logger.info(
            "%s was checked again for %s, and has %s.", entry.package.key, round, checked.state
        )
        return verdict

    async def _check_every_board(
        self, round: Round, package: BotVersion, archives: ArchiveStore, on_progress: OnProgress
    ) -> pb.Verdict:
        try:
            boards = self.boards_for(round, package)
            return await self.check(round, package, archives, boards, on_progress)
        except BadInput as error:  # The boards have changed since it was received.
            return pb.Verdict(report=f"Failed: {error}")


def _with_verdict(submission: Submission, round: Round, verdict: pb.Verdict) -> Submission:
    state = SubmissionState.QUALIFIED if verdict.passed else SubmissionState.FAILED
    return replace(
        submission,
        state=state,
        report=verdict.report,
        build_log=verdict.build_log,
        terms=round.terms,
    )


async def _save(chunks: AsyncIterator[bytes], size: int, path: Path) -> None:
    left = size
    with path.open("wb") as file:
        async for chunk in chunks:
            left -= len(chunk)
            if left >= 0:
                file.write(chunk)
            if left <= 0:
                break
    if left or not size:
        raise BadInput(
            f"The upload does not have the size that its first message gave, {size:,} bytes. "
            "Send it again."
        )


def _sync_folders(*folders: Path) -> None:
    """A new file survives a power cut only if its folder has been written to the disk too."""
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

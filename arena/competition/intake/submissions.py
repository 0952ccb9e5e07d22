"""Receives uploads, and builds and checks them. An acknowledged submission is never lost."""

import asyncio
import logging
import os
import secrets
import shutil
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from arena.competition import disk
from arena.competition.errors import TimedOut, Unavailable
from arena.competition.intake.check import Checked, check_on_worker, check_upload
from arena.competition.intake.kept import keep_failed
from arena.competition.intake.quota import enforce_quota
from arena.competition.intake.same_code import note_submission
from arena.competition.intake.upload_formats import too_large
from arena.competition.intake.uploads import repack
from arena.competition.registry import submissions
from arena.competition.registry.records import Submission, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.rules.rounds import Round
from arena.competition.tasks import Tasks
from arena.competition.to_proto import truncate_text, verdict_message
from arena.competition.turns import LAST, CrowdedOut, Place, Turns
from arena.config.competition import Competition
from arena.config.layout import UPLOADED_BOT, UPLOADS
from arena.config.settings import WorkerSettings
from arena.config.units import format_duration, format_size
from arena.hosting.files.threads import in_thread
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.store.game_faults import save_and_describe
from arena.worker.match_runner import MatchRunner
from arena.worker.tasks import Errand
from copsarena.v1 import competition_pb2 as pb
from engine.errors import ArenaError, BadInput
from engine.game import Board

OnProgress = Callable[[str], None]
"""Passes a progress report to the team that is waiting for the verdict."""
Check = Callable[[], Awaitable[pb.Verdict]]

_FIRST_WAIT, _MAX_WAIT = 2.0, 300.0
_ON_TIME, _LATE, _RECHECK = range(3)
"""The order of a team's checks for one round. Its trials come after those of every round."""
_MAX_PENDING = 2
"""A team's submissions for one round that wait or are being checked. Late ones count apart."""
_CROWDED_OUT = (
    "Not checked: your team sent newer submissions before this one's turn came. "
    f"Only {_MAX_PENDING} are checked or wait at a time. To use this one, send it again."
)

logger = logging.getLogger(__name__)


class Service(Protocol):
    """What the queue needs of the running service."""

    config: Competition
    registry: Registry
    rounds: Sequence[Round]
    archives: ArchiveStore
    check_slots: Turns

    @property
    def house_bots(self) -> Sequence[BotVersion]: ...

    def check_settings(self, round: Round) -> WorkerSettings: ...

    async def run_errand(
        self,
        round: Round,
        errand: Errand[Checked],
        here: Callable[[MatchRunner], Awaitable[Checked]],
    ) -> Checked: ...

    async def refresh_ladder(self) -> None: ...


class SubmissionQueue:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._uploads = service.config.out / UPLOADS
        self._tasks = Tasks()
        self._rechecked: set[tuple[str, int, str]] = set()
        self._storing = threading.Lock()

    def resume(self) -> None:
        """Checks the submissions that an earlier run acknowledged, and deletes other uploads."""
        pending = submissions.pending(self._service.registry)
        self._uploads.mkdir(exist_ok=True)
        for name in set(os.listdir(self._uploads)) - {submission.upload for submission in pending}:
            self.discard(self._uploads / name)
        for submission in pending:
            self.validate(submission, lambda _: None)

    async def close(self) -> None:
        """Checks in progress stay pending, and the next run does them."""
        await self._tasks.cancel()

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
        disk.require_room(self._uploads, size)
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
        # If the sender leaves, the folder is deleted only once nothing writes to it any more.
        package = await in_thread(repack, archive, ArchiveStore(folder / UPLOADED_BOT), limits)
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
        *,
        round_is_chosen: bool,
        label: str,
    ) -> tuple[Submission, asyncio.Task[pb.Verdict]]:
        """Writes the submission to the disk, and starts its check."""

        def save() -> Submission:
            _sync_folders(folder / UPLOADED_BOT, folder, self._uploads)
            return submissions.add(
                self._service.registry,
                package,
                folder.name,
                received,
                round.number,
                round_is_chosen=round_is_chosen,
                label=label,
            )

        try:
            # The registry does not keep the names of the .env files, which the check will report.
            submission = replace(await asyncio.to_thread(save), package=package)
        except Exception:
            self.discard(folder)
            raise
        return submission, self.validate(submission, on_progress)

    def validate(self, submission: Submission, on_progress: OnProgress) -> asyncio.Task[pb.Verdict]:
        check = partial(self._validate_once, submission, on_progress)
        return self._tasks.start(self._until_done(submission, check, on_progress))

    def recheck(self, round: Round, entry: Submission) -> None:
        """Starts to check an entry under the terms of a round, unless that has begun already."""
        if (key := (entry.package.name, entry.number, round.terms)) not in self._rechecked:
            self._rechecked.add(key)
            check = partial(self._recheck_once, round, entry)
            self._tasks.start(self._until_done(entry, check, lambda _: None))

    async def check(
        self,
        round: Round,
        package: BotVersion,
        archives: ArchiveStore,
        boards: Sequence[Board],
        on_progress: OnProgress,
        place: Place = LAST,
    ) -> pb.Verdict:
        service, settings = self._service, self._service.check_settings(round)
        if service.check_slots.must_wait(package.name):
            on_progress("Waiting for its turn")
        there = partial(check_on_worker, package, settings, [board.name for board in boards])
        here = partial(check_upload, package, settings, boards, on_progress)
        errand = Errand(there, settings, {package.key: package}, archives)
        async with service.check_slots.take(package.name, place):
            on_progress("Building")
            checked = await service.run_errand(round, errand, here)
        if not checked.passed:
            disk.require_room(self._uploads)
        for fault in checked.game_faults:
            logger.error("In a check of %s: %s", package.key, save_and_describe(fault))
        report, log = truncate_text(checked.report), truncate_text(checked.build_log)
        return pb.Verdict(passed=checked.passed, report=report, build_log=log)

    async def _until_done(
        self, submission: Submission, check: Check, on_progress: OnProgress
    ) -> pb.Verdict:
        """A bot is never blamed for a failure of the service, so this retries until it works."""
        wait = _FIRST_WAIT
        while True:
            while disk.is_full(self._uploads):
                await asyncio.sleep(_FIRST_WAIT)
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
        if earlier := submissions.qualified(service.registry, package, round.terms):
            on_progress(
                f"These are the files of submission {earlier.number}, so it is the same version"
            )
            verdict = verdict_message(earlier)
        else:
            archives = ArchiveStore(folder / UPLOADED_BOT)
            is_on_time = round.is_on_time(service.registry.team(package.name), submission.received)
            line = round.number, _ON_TIME if is_on_time else _LATE
            newest_first = Place(line, -submission.number, _MAX_PENDING)
            verdict = await self._check_every_board(
                round, package, archives, on_progress, newest_first
            )
        checked = _with_verdict(submission, round, verdict)
        await asyncio.to_thread(self._store, checked)
        with suppress(Unavailable, ArenaError, OSError):  # The ladder will notice it by itself.
            await service.refresh_ladder()
        logger.info("Submission %d of %s has %s.", submission.number, package.key, checked.state)
        return verdict

    def _store(self, checked: Submission) -> None:
        """Moves the upload to where it is kept, and records its verdict."""
        service, package, folder = self._service, checked.package, self._uploads / checked.upload
        registry, limits = service.registry, service.config.allowances
        note_submission(registry, checked, service.config.all_games)
        with self._storing:
            if checked.state is SubmissionState.QUALIFIED:
                service.archives.copy_from(ArchiveStore(folder / UPLOADED_BOT), package)
                _sync_folders(service.archives.folder)
                submissions.mark_deleted(registry, package.name, package.files, is_deleted=False)
            else:
                keep_failed(registry, checked, limits.failed_size)
            submissions.record_verdict(registry, checked)
            house_files = {bot.files for bot in service.house_bots}
            enforce_quota(registry, service.rounds, package.name, limits.stored_size, house_files)
        self.discard(folder)

    async def _recheck_once(self, round: Round, entry: Submission) -> pb.Verdict:
        service = self._service
        verdict = await self._check_every_board(
            round, entry.package, service.archives, lambda _: None, Place((round.number, _RECHECK))
        )
        checked = _with_verdict(entry, round, verdict)
        await asyncio.to_thread(submissions.record_recheck, service.registry, checked)
        logger.info(
            "%s was checked again for %s, and has %s.", entry.package.key, round, checked.state
        )
        return verdict

    async def _check_every_board(
        self,
        round: Round,
        package: BotVersion,
        archives: ArchiveStore,
        on_progress: OnProgress,
        place: Place,
    ) -> pb.Verdict:
        try:
            boards = self.boards_for(round, package)
            return await self.check(round, package, archives, boards, on_progress, place)
        except CrowdedOut:
            return pb.Verdict(report=_CROWDED_OUT)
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

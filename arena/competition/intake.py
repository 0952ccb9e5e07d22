"""Takes in uploads, and builds and checks them, so that none that was acknowledged is lost."""

import asyncio
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from grpc import StatusCode

from arena.authoring.checkup import check_bot
from arena.authoring.findings import findings
from arena.competition.grounds import Grounds
from arena.competition.registry import State, Submission
from arena.competition.uploads import repack, too_large
from arena.competition.wire import sendable, verdict_message
from arena.packages.archive import Shelf
from arena.packages.package import Package
from arena.play.stage import open_stage
from arena.store.layout import UPLOADS
from arena.units import show_duration, show_size
from copsarena.v1 import competition_pb2 as pb
from engine.errors import BadInput
from engine.game import Board
from engine.referee.line import Refusal

Say = Callable[[str], None]

_FIRST_WAIT, _LONGEST_WAIT = 2.0, 300.0
_BOT = "bot"


class Intake:
    def __init__(self, grounds: Grounds) -> None:
        self._grounds = grounds
        self._uploads = grounds.config.out / UPLOADS
        self._tasks: set[asyncio.Task[pb.Verdict]] = set()

    def resume(self) -> None:
        """Carries on with what an earlier run acknowledged, and clears away what it didn't."""
        pending = self._grounds.registry.pending()
        self._uploads.mkdir(exist_ok=True)
        for name in set(os.listdir(self._uploads)) - {each.upload for each in pending}:
            self.discard(self._uploads / name)
        for submission in pending:
            self.judge(submission, lambda _: None)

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

    async def receive(
        self, team: str, size: int, chunks: AsyncIterator[bytes], folder: Path
    ) -> tuple[Package, float]:
        """The bot, named after its team and kept in the folder, and when its last byte came."""
        allowances, archive = self._grounds.config.allowances, folder / "upload"
        if size > allowances.upload_size:
            raise too_large(f"{show_size(allowances.upload_size)} packed")
        try:
            async with asyncio.timeout(allowances.upload_time):
                await _save(chunks, size, archive)
        except TimeoutError:
            reason = f"The upload took over {show_duration(allowances.upload_time)}. Try again."
            raise Refusal(StatusCode.DEADLINE_EXCEEDED, reason) from None
        received = time.time()
        package = await asyncio.to_thread(repack, archive, Shelf(folder / _BOT), allowances)
        archive.unlink()
        return replace(package, name=team), received

    def boards_for(self, package: Package, wanted: Sequence[str] = ()) -> list[Board]:
        config = self._grounds.config
        boards = list(dict.fromkeys(map(config.board_named, wanted))) or config.boards
        if played := [board for board in boards if package.plays(board.game.id)]:
            return played
        games = ", ".join(dict.fromkeys(board.game.id for board in boards))
        raise BadInput(f"The bot plays none of these games: {games}. See `games` in its bot.toml.")

    async def enter(
        self, package: Package, folder: Path, received: float, say: Say
    ) -> tuple[Submission, asyncio.Task[pb.Verdict]]:
        """Makes the submission safe, and begins to judge it."""

        def keep() -> Submission:
            _sync_folders(folder / _BOT, folder, self._uploads)
            return self._grounds.registry.add_submission(package, folder.name, received)

        submission = await asyncio.to_thread(keep)
        return submission, self.judge(submission, say)

    def judge(self, submission: Submission, say: Say) -> asyncio.Task[pb.Verdict]:
        task = asyncio.create_task(self._judge(submission, say))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def check(
        self, package: Package, folder: Path, boards: Sequence[Board], say: Say
    ) -> pb.Verdict:
        grounds = self._grounds
        if grounds.trials.must_wait(package.name):
            say("Waiting for its turn")
        async with (
            grounds.trials.take(package.name),
            open_stage(grounds.conditions, Shelf(folder / _BOT).path) as stage,
        ):
            say("Building")
            checkup = await check_bot(stage, package, boards, say)
            if not checkup.passed:
                stage.host.check_health()
        log = checkup.build_log
        if checkup.problem and not checkup.build_seconds:
            log, checkup.log = checkup.log, ""
        report = "\n".join(findings(checkup, package, grounds.conditions))
        return pb.Verdict(passed=checkup.passed, report=sendable(report), build_log=sendable(log))

    async def _judge(self, submission: Submission, say: Say) -> pb.Verdict:
        """A failure on our side is never the bot's, so it is tried for as long as it takes."""
        wait = _FIRST_WAIT
        while True:
            try:
                return await self._settle(submission, say)
            except Exception as error:
                self._grounds.log(f"Could not check {submission.package.key}: {error!r}")
                say(f"The service failed, not the bot. It tries again in {wait:g} s")
                await asyncio.sleep(wait)
                wait = min(2 * wait, _LONGEST_WAIT)

    async def _settle(self, submission: Submission, say: Say) -> pb.Verdict:
        grounds, package = self._grounds, submission.package
        folder = self._uploads / submission.upload
        if earlier := grounds.registry.qualified(package):
            say(f"These are the files of submission {earlier.number}, so it is the same version")
            verdict = verdict_message(earlier)
        else:
            try:
                verdict = await self.check(package, folder, self.boards_for(package), say)
            except BadInput as error:  # The boards have changed since it was received.
                verdict = pb.Verdict(report=f"Failed: {error}")
        state = State.QUALIFIED if verdict.passed else State.FAILED

        def keep() -> None:
            if verdict.passed:
                grounds.shelf.copy_from(Shelf(folder / _BOT), package)
                _sync_folders(grounds.shelf.folder)
            grounds.registry.settle(
                replace(submission, state=state, report=verdict.report, build_log=verdict.build_log)
            )
            self.discard(folder)

        await asyncio.to_thread(keep)
        await grounds.ladder.ask(grounds.ladder.refresh)
        grounds.log(f"{package.name}: submission {submission.number}, {package.version}, {state}.")
        return verdict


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
            f"The upload is not of the size that its first message gave, {size:,} bytes. "
            "Send it again."
        )


def _sync_folders(*folders: Path) -> None:
    """A new file outlasts a power cut only once its folder is on the disk too."""
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""Builds and checks an upload, on the service's machine or on a worker of its cluster."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.config.settings import WorkerSettings
from arena.devtools.check import check_bot
from arena.devtools.check_report import format_check
from arena.packages.files import env_files_notice
from arena.packages.version import BotVersion
from arena.worker.match_runner import MatchRunner
from engine.game import Board
from engine.game_faults import GameFault


class Checked(NamedTuple):
    passed: bool
    report: str
    build_log: str
    game_faults: list[GameFault]
    """The first one of each board."""


async def check_upload(
    package: BotVersion,
    settings: WorkerSettings,
    boards: Sequence[Board],
    on_progress: Callable[[str], None],
    runner: MatchRunner,
) -> Checked:
    result = await check_bot(runner, package, boards, on_progress)
    if not result.passed:
        runner.host.check_health()
    log = result.build_log
    if result.problem and not result.build_seconds:
        log, result.log = result.log, ""
    notices = [env_files_notice(package.env_files)] if package.env_files else []
    report = "\n".join([*notices, *format_check(result, package, settings)])
    game_faults = [fault for board in result.boards for fault in board.game_faults[:1]]
    return Checked(result.passed, report, log, game_faults)


async def check_on_worker(
    package: BotVersion, settings: WorkerSettings, boards: Sequence[str], runner: MatchRunner
) -> Checked:
    opened = [await runner.board(name) for name in boards]
    return await check_upload(package, settings, opened, lambda _: None, runner)

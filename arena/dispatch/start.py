"""Chooses the executor that a run's settings ask for, and opens a dispatcher on it."""

import logging
from collections.abc import Iterable
from contextlib import closing
from importlib.util import find_spec

from arena.config.settings import RunSettings, WorkerSettings
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import Executor
from arena.dispatch.local_executor import LocalExecutor
from arena.dispatch.ray_executor import RayExecutor
from arena.dispatch.ray_init import check_address
from arena.dispatch.ray_pool import ClusterSettings
from arena.hosting.host import check_sandbox
from arena.store.writer import ResultsWriter
from engine.errors import BadInput
from engine.game import Board

_NO_RAY = "Ray is not installed. It has no build for Intel Macs or for Windows on ARM."

logger = logging.getLogger(__name__)


def validate_settings(settings: RunSettings) -> None:
    """Refuses what this machine cannot do, before anything is stored."""
    settings.check_workers()
    if settings.ray_address is None:
        check_sandbox(settings.hosting)
        return
    check_address(settings.ray_address)
    if not find_spec("ray"):
        raise BadInput(f"--ray-address needs Ray. {_NO_RAY} Leave the flag out to play here.")


def open_dispatcher(
    store: ResultsWriter,
    settings: RunSettings,
    worker_settings: WorkerSettings,
    boards: Iterable[Board],
    schedule_name: str,
) -> closing[Dispatcher]:
    sent = {program.name for program in worker_settings.programs}
    games = sorted({board.game.id for board in boards} - sent)

    def start_executor(share: int | None) -> Executor:
        workers = share or settings.workers
        if workers == 1 and settings.ray_address is None:
            return LocalExecutor(worker_settings, store.archives)
        if not find_spec("ray"):
            logger.warning("%s Matches are played on one worker.", _NO_RAY)
            return LocalExecutor(worker_settings, store.archives)
        cluster = ClusterSettings(settings.ray_address, workers, games)
        return RayExecutor(cluster, worker_settings, store.archives)

    return closing(Dispatcher(store, start_executor, schedule_name))

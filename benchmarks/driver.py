"""How many results a second the dispatcher and the store can take from workers that are instant."""

import pickle
import tempfile
import time
from pathlib import Path

from arena.api import run_tournament
from arena.dispatch.demand import Demand
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import TaskDone, WorkerEvent, WorkerReady
from arena.packages.version import BotVersion
from arena.schedules.round_robin import RoundRobin
from arena.store.reader import read
from arena.store.records import MATCH_COLUMNS, MatchRow
from arena.store.writer import write
from arena.tournament.run import ProgressListener, TournamentRun
from arena.worker.messages import Batch, BatchResult
from arena.worker.tasks import PlayTask, Task
from engine.catalog import parse_board

_GROUPS_IN_A_BATCH = 1000
"""About what a real worker plays of higgins in one batch."""


def sample_matches(board: str, folder: Path) -> list[MatchRow]:
    run_tournament(games=[board], bots=["a=random", "b=random"], matches=200, out=folder, workers=1)
    with read(folder) as store:
        return store.sql.execute(f"SELECT {', '.join(MATCH_COLUMNS)} FROM matches").fetchall()


def copied_result(batch: Batch, sample: list[MatchRow], seconds: float) -> BatchResult:
    """Copies of a few real matches, pickled as they are for Ray."""
    rows = [
        (lineup.id, rotation, counter, *sample[counter % len(sample)][3:])
        for lineup, counters in batch.deals
        for rotation in batch.rotations
        for counter in counters
    ]
    result: BatchResult = pickle.loads(
        pickle.dumps(BatchResult(batch.groups, rows, [], 0, seconds, 0))
    )
    return result


class RepeatingExecutor:
    """Answers every batch at once."""

    def __init__(self, sample: list[MatchRow]) -> None:
        self._sample = sample
        self._events: list[WorkerEvent] = [WorkerReady(0, "none")]

    def submit(self, worker: int, task: Task) -> None:
        assert isinstance(task, PlayTask)
        batch = task.batch.split(_GROUPS_IN_A_BATCH)[0]
        self._events.append(TaskDone(worker, copied_result(batch, self._sample, task.seconds)))

    def poll(self, seconds: float) -> list[WorkerEvent]:
        events, self._events = self._events, []
        return events

    def want(self, demand: Demand) -> None:
        """There is always one worker."""

    def forget(self, bot: BotVersion) -> None:
        """Nothing is held."""

    def close(self) -> None:
        """Nothing was started."""


def driver_rate(board: str, matches: int) -> float:
    """Matches stored for each second of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        sample = sample_matches(board, Path(folder))
        with write(Path(folder)) as store:
            dispatcher = Dispatcher(store, lambda _: RepeatingExecutor(sample), "round-robin")
            run = TournamentRun(store, dispatcher, ProgressListener(), float("inf"))
            began = time.process_time()
            run.play([RoundRobin(parse_board(board), list(store.versions()), 200 + matches)])
            return run.stats.matches / (time.process_time() - began)

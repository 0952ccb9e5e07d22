"""How many results a second the dispatcher and the store can take from workers that are instant."""

import pickle
import tempfile
import time
from functools import partial
from pathlib import Path

from arena.api import run_tournament
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import TaskDone, WorkerEvent, WorkerReady
from arena.packages.version import BotVersion
from arena.schedules.round_robin import RoundRobin
from arena.store.records import MATCH_COLUMNS, MatchRow
from arena.store.writer import write
from arena.tournament.run import ProgressListener, TournamentRun
from arena.worker.messages import BatchResult
from arena.worker.tasks import PlayTask, Task
from engine.catalog import parse_board

_GROUPS_IN_A_BATCH = 1000
"""About what a real worker plays of higgins in one batch."""


class RepeatingExecutor:
    """Answers every batch with copies of a few real matches, pickled as they are for Ray."""

    def __init__(self, sample: list[MatchRow]) -> None:
        self._sample = sample
        self._events: list[WorkerEvent] = [WorkerReady(0, "none")]

    def submit(self, worker: int, task: Task) -> None:
        assert isinstance(task, PlayTask)
        batch, sample = task.batch.split(_GROUPS_IN_A_BATCH)[0], self._sample
        rows = [
            (lineup.id, rotation, counter, *sample[counter % len(sample)][3:])
            for lineup, counters in batch.deals
            for rotation in batch.rotations
            for counter in counters
        ]
        result = BatchResult(batch.groups, rows, [], 0, task.seconds, 0, 0)
        self._events.append(TaskDone(worker, pickle.loads(pickle.dumps(result))))

    def poll(self, seconds: float) -> list[WorkerEvent]:
        events, self._events = self._events, []
        return events

    def forget(self, bot: BotVersion) -> None:
        """Nothing is held."""

    def close(self) -> None:
        """Nothing was started."""


def driver_rate(board: str, matches: int) -> float:
    """Matches stored for each second of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        bots = ["a=random", "b=random"]
        run_tournament(games=[board], bots=bots, matches=200, out=folder, workers=1)
        with write(Path(folder)) as store:
            sample = store.sql.execute(f"SELECT {', '.join(MATCH_COLUMNS)} FROM matches").fetchall()
            dispatcher = Dispatcher(store, partial(RepeatingExecutor, sample), "round-robin")
            run = TournamentRun(store, dispatcher, ProgressListener(), float("inf"))
            began = time.process_time()
            run.play([RoundRobin(parse_board(board), list(store.versions()), 200 + matches)])
            return run.stats.matches / (time.process_time() - began)

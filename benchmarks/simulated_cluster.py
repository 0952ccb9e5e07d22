"""A simulation: the real dispatcher and store, in real time, with 1,000 workers that only wait.

Ray and the network take no part. Each answer is made of copies of a few real matches, and making
it counts as the driver's CPU time. One node in 50 is slow, and one falls silent near the end.
"""

import argparse
import heapq
import random
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from arena.dispatch.demand import Demand
from arena.dispatch.executor import TaskDone, WorkerEvent, WorkerReady
from arena.packages.version import BotVersion
from arena.store.records import MatchRow
from arena.worker.tasks import PlayTask, Task
from benchmarks.driver import copied_result, sample_matches
from benchmarks.usage import watch_run

_BOARD, _BOTS = "higgins", 20
_MATCHES_A_SECOND = 20
_WORKERS_ON_A_NODE, _SLOW_EVERY, _SLOWER = 4, 50, 4
_SILENT_NODE, _SILENT_AFTER = 1, 0.9


class SimulatedExecutor:
    def __init__(self, workers: int, matches: int, sample: list[MatchRow]) -> None:
        self._sample, self._until_silence = sample, _SILENT_AFTER * matches
        self._events: list[WorkerEvent] = [
            WorkerReady(worker, "none", str(worker // _WORKERS_ON_A_NODE))
            for worker in range(workers)
        ]
        self._playing: list[tuple[float, int, PlayTask, int, float]] = []
        self._random = random.Random(0)

    def submit(self, worker: int, task: Task) -> None:
        if not isinstance(task, PlayTask):
            self._events.append(TaskDone(worker, {}))  # The bot has qualified.
            return
        for_a_group = len(task.batch.rotations) / _MATCHES_A_SECOND * self._random.uniform(0.9, 1.1)
        if worker // _WORKERS_ON_A_NODE % _SLOW_EVERY == 0:
            for_a_group *= _SLOWER
        groups = min(task.batch.groups, max(int(task.seconds / for_a_group), 1))
        seconds = groups * for_a_group
        heapq.heappush(self._playing, (time.monotonic() + seconds, worker, task, groups, seconds))

    def poll(self, seconds: float) -> list[WorkerEvent]:
        events, self._events = self._events, []
        if self._playing and not events:
            time.sleep(min(max(self._playing[0][0] - time.monotonic(), 0), seconds))
        now = time.monotonic()
        while self._playing and self._playing[0][0] <= now:
            _, worker, task, groups, took = heapq.heappop(self._playing)
            if self._until_silence > 0 or worker // _WORKERS_ON_A_NODE != _SILENT_NODE:
                result = copied_result(task.batch.split(groups)[0], self._sample, took)
                self._until_silence -= len(result.rows)
                events.append(TaskDone(worker, result))
        return events

    def want(self, demand: Demand) -> None:
        """The cluster keeps its size."""

    def forget(self, bot: BotVersion) -> None:
        """Nothing is held."""

    def close(self) -> None:
        """Nothing was started."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    workers, seconds = (12, 1) if parser.parse_args().quick else (1000, 120)
    matches = workers * seconds * _MATCHES_A_SECOND
    with tempfile.TemporaryDirectory() as folder:
        sample = sample_matches(_BOARD, Path(folder, "sample"))
        usage = watch_run(
            lambda *_: SimulatedExecutor(workers, matches, sample),
            games=[_BOARD],
            bots=[f"bot{number}=random" for number in range(_BOTS)],
            matches=matches,
            out=Path(folder, "results"),
        )
    assert usage.matches == matches
    print(tabulate([row[:2] for row in usage.rows()], ["a simulation", "measured"], "github"))


if __name__ == "__main__":
    main()

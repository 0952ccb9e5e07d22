"""Hands out the batches of a run's queue as its budget allows, and notes the outages in them."""

import math
from dataclasses import replace

from arena.dispatch.demand import Demand
from arena.dispatch.dispatcher import Assignment
from arena.dispatch.queue import WorkQueue
from arena.tournament.budget import Budget
from arena.tournament.outages import Outages
from arena.worker.messages import BatchResult


class RunPolicy:
    def __init__(self, queue: WorkQueue, budget: Budget, outages: Outages) -> None:
        self._queue, self._budget, self._outages = queue, budget, outages
        self._queued: dict[Assignment, Assignment] = {}
        """For each batch in progress, the queue's batch that it is the start of."""

    def assign(self, worker: int, workers: int) -> Assignment | None:
        if not self._budget.has_room or not (queued := self._queue.assign(worker, workers)):
            return None
        allowed = replace(queued, batch=self._budget.reserve(workers, queued.batch))
        self._queued[allowed] = queued
        return allowed

    def backlog(self) -> Demand:
        return self._queue.backlog() if self._budget.has_room else Demand(0, 0)

    def patience(self, assignment: Assignment) -> float:
        """Under a budget no batch is played twice, since only one of the two would be counted."""
        if self._budget.has_limits:
            return math.inf
        return self._queue.patience(self._queued[assignment])

    def done(self, assignment: Assignment, result: BatchResult) -> None:
        self._budget.record(assignment.batch, result)
        self._outages.record(assignment.batch, result)
        self._queue.done(self._queued.pop(assignment), result)

    def give_up(self, assignment: Assignment, reason: str) -> None:
        self._queue.give_up(self._queued.pop(assignment), reason)

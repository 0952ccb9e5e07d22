"""The dispatcher's choices, with workers whose answers the test gives."""

import math
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from arena.dispatch import dispatcher as module
from arena.dispatch.demand import ALL_CPUS, IDLE_SECONDS, Demand, RecentPeak
from arena.dispatch.dispatcher import Dispatcher
from arena.dispatch.executor import MAX_ATTEMPTS, TaskDone, WorkerLost, WorkerReady
from arena.dispatch.queue import WorkQueue
from arena.lineups import Deals, Lineup
from arena.tournament.budget import Budget
from arena.tournament.policy import RunPolicy
from arena.worker.messages import Batch, BatchResult
from arena.worker.tasks import Errand

LINEUP = Lineup.of("one", "ab")
ERRAND = Errand(print, None, {}, None)


class Cluster:
    def __init__(self, clock, nodes):
        self.clock, self.tasks, self.demand, self.events = clock, {}, None, []
        self.store = Mock(exclusions=list, versions=lambda: dict.fromkeys("ab", Mock()))
        self.dispatcher, self.queue = Dispatcher(self.store, lambda _: self, "test"), WorkQueue(())
        self.policy = self.queue
        self.step(*(WorkerReady(worker, "none", node) for worker, node in enumerate(nodes)))

    def submit(self, worker, task):
        assert self.tasks.setdefault(worker, task) is task

    def poll(self, seconds):
        events, self.events = self.events, []
        return events

    def want(self, demand):
        self.demand = demand

    def close(self):
        self.tasks.clear()

    def add(self, groups):
        self.queue.add("one", [Batch("one", [Deals(LINEUP, range(groups))])], 2 * groups)
        self.step()

    def step(self, *events, seconds=1):
        self.events = list(events)
        self.dispatcher.poll(self.policy, 0)
        self.clock.now += seconds
        self.dispatcher.poll(self.policy, 0)

    def answer(self, worker, seconds=10):
        batch = self.tasks.pop(worker).batch
        result = BatchResult(batch.groups, [()] * batch.matches, [], 0, seconds, 0)
        self.step(TaskDone(worker, result))

    def lose(self, worker, reason="on its node"):
        self.tasks.pop(worker, None)
        self.step(WorkerLost(worker, reason))


@pytest.fixture
def cluster(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    return lambda nodes: Cluster(clock, nodes)


@pytest.fixture
def late(cluster):
    """Worker 0 has the last batch, which should take 10 seconds."""
    made = cluster("aabc")
    made.add(10)
    made.answer(0)
    for _ in "bc":  # Nodes that have not played yet go first.
        made.add(10)
        made.answer(*made.tasks)
    made.add(10)
    return made


def test_an_overdue_batch_goes_to_another_node_and_only_the_first_answer_is_stored(late):
    late.step(seconds=10)
    assert list(late.tasks) == [0]
    late.step(seconds=5)
    assert late.tasks == dict.fromkeys([0, 2], late.tasks[0])
    late.answer(2)
    assert not late.dispatcher.is_busy
    late.answer(0)
    assert late.dispatcher.stats.matches == 80


def test_a_second_worker_that_is_late_too_gets_a_third(late):
    for _ in range(4):
        late.step(seconds=15)
    assert list(late.tasks) == [0, 2, 3]


def test_a_lost_worker_is_no_failure_while_another_has_its_batch(late, caplog):
    late.step(seconds=15)
    late.lose(0)
    assert (list(late.tasks), caplog.text) == ([2], "")
    late.lose(2)
    assert list(late.tasks) == [1]
    assert "Trying again" in caplog.text


def test_a_bot_with_the_organisers_variables_plays_no_batch_twice(cluster):
    made = cluster("ab")
    made.dispatcher.remember_variables([Mock(key="a", variables={"KEY": "paid"})])
    made.add(10)
    made.answer(0)
    made.add(10)
    made.step(seconds=1000)
    assert len(made.tasks) == 1


@pytest.mark.parametrize(("limits", "workers"), [({}, 2), ({"cost": 5}, 1)])
def test_a_run_with_a_budget_plays_no_batch_twice(cluster, limits, workers):
    made = cluster("ab")
    made.add(10)
    made.answer(0)
    made.policy = RunPolicy(made.queue, Budget(Mock(settings=dict), limits), Mock())
    made.add(10)
    made.step(seconds=1000)
    assert len(made.tasks) == workers


def test_the_last_batch_goes_to_the_quickest_node(cluster):
    made = cluster("abc")
    for worker, seconds in enumerate([4, 1, 2]):
        made.add(10)
        made.answer(worker, seconds)
    made.add(10)
    assert list(made.tasks) == [1]


def test_a_worker_that_is_let_go_costs_its_batch_no_attempt(cluster, caplog):
    made = cluster("a" * (MAX_ATTEMPTS + 1))
    made.add(10)
    for worker in range(MAX_ATTEMPTS):
        made.lose(worker, None)
    assert (list(made.tasks), caplog.text) == ([MAX_ATTEMPTS], "")


def test_the_demand_follows_the_work_that_is_left(cluster):
    assert cluster("").demand == ALL_CPUS
    made = cluster("a")
    assert made.demand.workers(cpus=8) == 0
    made.add(300 + 300 + 6000)
    assert made.demand.workers(cpus=8) == 8
    made.answer(0)  # 300 groups took 10 seconds, so those in the queue need over three minutes.
    assert [made.demand.workers(cpus) for cpus in (0, 1, 8)] == [4, 4, 8]
    while made.tasks:
        made.answer(0)
    assert made.demand.workers(cpus=8) == 0


def test_a_cluster_grows_in_bounded_steps_and_shrinks_after_a_pause():
    assert Demand(math.inf, math.inf).workers(cpus=100) == 356
    peak = RecentPeak()
    steps = [(8, 0), (0, 1), (2, IDLE_SECONDS), (0, IDLE_SECONDS + 1), (0, 3 * IDLE_SECONDS)]
    assert [peak.update(*step) for step in steps] == [8, 8, 8, 2, 0]


def test_errands_get_half_of_the_workers_and_come_back_if_they_are_not_done(cluster):
    made, done, given_up = cluster("aabbcc"), [], []
    for _ in range(4):
        made.dispatcher.send(ERRAND, done.append, given_up.append)
    made.step()
    assert (len(made.tasks), len(given_up), made.dispatcher.is_busy) == (3, 1, False)
    made.step(TaskDone(0, "passed"))
    made.lose(1)
    made.dispatcher.close()
    assert (done, len(given_up)) == (["passed"], 3)


def test_a_resting_ladder_holds_its_quarter_but_never_the_only_cpu(cluster):
    resting = cluster("ab")
    resting.dispatcher.holds_a_quarter = True
    resting.step()
    assert [resting.demand.workers(cpus) for cpus in (0, 1, 2, 32)] == [0, 0, 1, 8]


def test_an_error_at_one_answer_loses_no_other(cluster):
    workers, answers = cluster("abcd"), []
    workers.dispatcher.send(ERRAND, Mock(side_effect=OSError("no room")), print)
    workers.dispatcher.send(ERRAND, answers.append, print)
    workers.step()
    with pytest.raises(OSError, match="no room"):
        workers.step(TaskDone(0, "first"), TaskDone(1, "second"))
    workers.step()
    assert answers == ["second"]

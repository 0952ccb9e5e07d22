"""Keeps as many workers on a Ray cluster as the run could use. It runs in Ray's driver.

A worker for which Ray has no room waits, and that is what an autoscaler acts on. Ray's
`request_resources` would not do: a cluster has one such request, which outlives a killed run.
"""

import math
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from arena.config.hosting import NO_CGROUPS_WARNING
from arena.config.settings import WorkerSettings
from arena.dispatch.demand import ALL_CPUS, Demand, RecentPeak
from arena.dispatch.executor import MAX_ATTEMPTS, TaskDone, WorkerEvent, WorkerLost, WorkerReady
from arena.dispatch.ray_nodes import Node, RayNodes
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion, Packed
from arena.worker.tasks import Errand, Task
from engine.errors import ArenaError

_REFRESH_SECONDS = 2.0
_WARN_AFTER = 60.0
_PIECE_BYTES = 32 << 20


@dataclass(frozen=True)
class ClusterSettings:
    address: str | None = None
    """None for a private Ray."""
    workers: int | None = None
    """The most workers, or None for no limit."""
    games: Sequence[str] = ()
    """The games that every node must have."""


class _Needs(NamedTuple):
    """What a worker asks of Ray, besides a CPU."""

    memory: int
    refused_nodes: frozenset[str]


@dataclass(eq=False)
class WorkerHandle:
    actor: Any
    needs: _Needs
    node: str | None = None
    """Its id, once Ray has found room for the worker."""
    index: int | None = None
    """Its number among the workers of its node, once that node has been checked."""
    is_ready: bool = False
    is_busy: bool = False


class RayWorkerPool:
    """It is made in arena's process, and then sent to Ray's driver and opened there."""

    def __init__(
        self, cluster: ClusterSettings, settings: WorkerSettings, archives: ArchiveStore
    ) -> None:
        self.cluster = cluster
        self._settings = settings
        self._archives = archives
        self._workers: dict[int, WorkerHandle] = {}
        self._demand, self._peak, self._wanted = ALL_CPUS, RecentPeak(), 0
        self._failed_starts: Counter[str | None] = Counter()
        self._references: dict[str, list[Any]] = {}
        self._refresh_at = 0.0
        self._has_warned_of_cgroups = False

    def open(
        self,
        environment: Mapping[str, str] | None,
        call_soon: Callable[[Callable[[], None]], None],
        report: Callable[[WorkerEvent | str], None],
    ) -> None:
        """`call_soon` runs a callback on the caller's thread. `report` gets events and warnings."""
        import ray

        from arena.dispatch.ray_actor import WorkerActor

        self._ray: Any = ray
        self._actor_class = self._ray.remote(WorkerActor)
        self._environment, self._call_soon, self._report = environment, call_soon, report
        games = self.cluster.games if self.cluster.address else None
        self._nodes = RayNodes(games, self._when_done, self._node_checked)
        self._warn_at = time.monotonic() + _WARN_AFTER

    def want(self, demand: Demand) -> None:
        """A private Ray keeps all its workers, since no one else could use their CPUs."""
        if self.cluster.address:
            self._demand = demand

    def submit(self, worker: int, task: Task) -> None:
        def done(result: object) -> None:
            if handle := self._workers.get(worker):
                handle.is_busy = False
                self._report(TaskDone(worker, result))

        if not (handle := self._workers.get(worker)):
            return
        archives = self._shared(self._settings.programs)
        if isinstance(task, Errand):  # Its files may be an upload, which is soon deleted.
            try:
                archives |= {bot.files: self._put(bot, task.archives) for bot in task.bots.values()}
            except ArenaError as error:
                self._lose(worker, str(error))
                return
        else:
            archives |= self._shared(task.bots.values())
        handle.is_busy = True
        self._when_done(handle.actor.run.remote(task, archives), done, partial(self._lose, worker))

    def forget(self, bot: BotVersion) -> None:
        self._references.pop(bot.files, None)

    def close(self) -> None:
        """Lets idle workers end their bots in good order. Ray ends the others."""
        idle = [each for each in self._workers.values() if each.is_ready and not each.is_busy]
        if closing := [worker.actor.close.remote() for worker in idle]:
            self._ray.wait(closing, num_returns=len(closing), timeout=5)

    def refresh(self) -> None:
        """Follows the nodes as they come and go, and the run's demand as it changes."""
        if (now := time.monotonic()) < self._refresh_at:
            return
        self._refresh_at = now + _REFRESH_SECONDS
        before = self._nodes.living
        self._nodes.refresh()
        # Otherwise a task could use up its attempts on the idle workers of one dead node.
        for worker, handle in list(self._workers.items()):
            if handle.node and handle.node not in self._nodes.living:
                self._lose(worker, "the node has left the cluster", before)
        cpus = sum(node.cpus for node in self._nodes.usable)
        needed = min(self._demand.workers(cpus), self.cluster.workers or math.inf)
        self._wanted = self._peak.update(int(needed), now)
        self._resize(cpus)
        self._open_workers(may_pin=self._wanted >= cpus)
        if not self._wanted or any(worker.is_ready for worker in self._workers.values()):
            self._warn_at = now + _WARN_AFTER
        elif now > self._warn_at:
            self._warn_at = math.inf
            self._report("Still waiting for a node of the cluster with a free CPU and memory.")

    def _shared(self, bots: Iterable[Packed]) -> dict[str, list[Any]]:
        """Returns references to the archives. A node fetches only those that it has not built."""
        wanted = {bot.files: bot for bot in bots}
        for files in wanted.keys() - self._references.keys():
            self._references[files] = self._put(wanted[files], self._archives)
        return {files: self._references[files] for files in wanted}

    def _put(self, bot: Packed, archives: ArchiveStore) -> list[Any]:
        try:
            with archives.path(bot).open("rb") as archive:
                pieces = iter(partial(archive.read, _PIECE_BYTES), b"")
                return [self._ray.put(piece) for piece in pieces]
        except (OSError, self._ray.exceptions.RayError) as error:
            raise ArenaError(
                f"Ray could not store the files of {bot.name}: {error}\n"
                "If the disk of the temporary folder is full, free some space on it."
            ) from None

    def _when_done(
        self, call: Any, done: Callable[[Any], None], failed: Callable[[str], None]
    ) -> None:
        def finish() -> None:
            try:
                result = self._ray.get(call)
            except self._ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None)
                is_plain = isinstance(cause, ArenaError | OSError | RuntimeError)
                failed(str(cause if is_plain else error).strip())
            else:
                done(result)

        call.future().add_done_callback(lambda _: self._call_soon(finish))

    def _resize(self, cpus: int) -> None:
        shares = (min(node.memory_for_a_cpu, self._settings.memory) for node in self._nodes.usable)
        needs = _Needs(min(shares, default=0), self._nodes.refused)
        for worker, handle in list(self._workers.items()):
            asked = handle.needs
            is_outdated = asked.memory > needs.memory or asked.refused_nodes != needs.refused_nodes
            if handle.node in needs.refused_nodes or (handle.node is None and is_outdated):
                self._release(worker)
        # Those that still wait go first. The others go node by node, so that whole nodes are freed.
        idle = [worker for worker, handle in reversed(self._workers.items()) if not handle.is_busy]
        idle.sort(key=lambda worker: self._workers[worker].node or "")
        for worker in idle[: max(len(self._workers) - self._wanted, 0)]:
            self._release(worker)
        for number in range(len(self._workers), self._wanted):
            # An autoscaler that is not told its machines' memory adds none for such a request.
            self._ask_for_worker(needs if number < cpus else needs._replace(memory=0))

    def _ask_for_worker(self, needs: _Needs) -> None:
        def placed(node: str) -> None:
            handle.node, self._refresh_at = node, 0.0

        refused = ",".join(needs.refused_nodes)
        actor = self._actor_class.options(
            num_cpus=1,
            memory=needs.memory,
            scheduling_strategy="SPREAD",
            label_selector={"ray.io/node-id": f"!in({refused})"} if refused else None,
        ).remote()
        worker = secrets.randbits(63)  # No earlier driver has used this number.
        handle = self._workers[worker] = WorkerHandle(actor, needs)
        self._when_done(actor.node.remote(), placed, partial(self._lose, worker))

    def _node_checked(self, warning: str) -> None:
        self._refresh_at = 0.0
        if warning:
            self._report(warning)

    def _open_workers(self, *, may_pin: bool) -> None:
        taken = {(handle.node, handle.index) for handle in self._workers.values()}
        for worker, handle in self._workers.items():
            node = self._nodes.living.get(handle.node or "")
            if node and node.is_compatible and handle.index is None:
                handle.index = next(index for index in count() if (node.id, index) not in taken)
                taken.add((node.id, handle.index))
                memory = min(self._settings.memory, node.memory_for_a_cpu)
                own = replace(self._settings, memory=memory, pin=self._settings.pin and may_pin)
                call = handle.actor.open.remote(own, self._environment, handle.index, node.cpus)
                opened = partial(self._opened, worker, node)
                self._when_done(call, opened, partial(self._lose, worker))

    def _opened(self, worker: int, node: Node, enforcement: str) -> None:
        if worker not in self._workers:
            return
        self._workers[worker].is_ready = True
        self._failed_starts[node.id] = self._failed_starts[None] = 0
        is_weak = self._settings.hosting.sandbox and enforcement == "watch"
        if is_weak and not self._has_warned_of_cgroups:
            self._has_warned_of_cgroups = True
            self._report(NO_CGROUPS_WARNING)
        self._report(WorkerReady(worker, enforcement, node.id))

    def _release(self, worker: int) -> None:
        def kill(_: object = None) -> None:
            self._ray.kill(handle.actor)

        if (handle := self._workers.pop(worker)).is_ready:
            self._when_done(handle.actor.close.remote(), kill, kill)
            self._report(WorkerLost(worker, None))
        else:
            kill()

    def _lose(self, worker: int, reason: str, nodes: Mapping[str, Node] | None = None) -> None:
        if not (handle := self._workers.pop(worker, None)):
            return
        self._ray.kill(handle.actor)
        node = (nodes or self._nodes.living).get(handle.node or "")
        reason = f"on {node.name if node else 'a node'}: {reason}"
        if handle.is_ready:
            self._refresh_at = 0.0
            self._report(WorkerLost(worker, reason))
            return
        self._failed_starts[handle.node] += 1
        if self._is_hopeless(handle.node):
            raise ArenaError(f"A worker could not start {reason}")

    def _is_hopeless(self, node: str | None) -> bool:
        """None stands for the workers that failed before they could say where they were."""
        placed, failures = {other.node for other in self._workers.values()}, self._failed_starts
        if node is None:
            return not any(placed) and failures[None] >= MAX_ATTEMPTS * max(self._wanted, 1)
        is_last = node not in placed
        return is_last and failures[node] >= MAX_ATTEMPTS and node in self._nodes.listed()

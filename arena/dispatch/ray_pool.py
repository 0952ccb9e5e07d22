"""Keeps a worker on each CPU of a Ray cluster as nodes come and go. It runs in Ray's driver."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from arena.config.hosting import NO_CGROUPS_WARNING
from arena.config.settings import WorkerSettings
from arena.dispatch.executor import MAX_ATTEMPTS, TaskDone, WorkerEvent, WorkerLost, WorkerReady
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.release import fingerprint
from arena.worker.tasks import Task
from engine.catalog import find_game
from engine.errors import ArenaError

_REFRESH_SECONDS = 2.0
_WARN_AFTER = 60.0
_PIECE_BYTES = 32 << 20


@dataclass(frozen=True)
class ClusterSettings:
    address: str | None = None
    """None for a private Ray."""
    workers: int | None = None
    """None for one worker on each CPU."""
    games: Sequence[str] = ()
    """The games that every node must have."""


@dataclass(eq=False)
class WorkerHandle:
    actor: Any
    node: Mapping[str, Any]
    index: int
    """Its number among the workers of its node."""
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
        self._compatible: dict[str, bool | None] = {}
        """Whether each node has our release. It is None while we wait for the answer."""
        self._failed_starts: Counter[str] = Counter()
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
        self._warn_at = time.monotonic() + _WARN_AFTER

    def submit(self, worker: int, task: Task) -> None:
        def done(result: object) -> None:
            self._workers[worker].is_busy = False
            self._report(TaskDone(worker, result))

        if handle := self._workers.get(worker):
            handle.is_busy = True
            call = handle.actor.run.remote(task, self._put(task.bots.values()))
            self._when_done(call, done, partial(self._lose, worker))

    def forget(self, bot: BotVersion) -> None:
        self._references.pop(bot.files, None)

    def close(self) -> None:
        """Lets idle workers end their bots in good order. Ray ends the others."""
        idle = [worker for worker in self._workers.values() if worker.is_ready > worker.is_busy]
        if closing := [worker.actor.close.remote() for worker in idle]:
            self._ray.wait(closing, num_returns=len(closing), timeout=5)

    def refresh_nodes(self) -> None:
        """Checks the nodes that have joined, and starts a worker on each free CPU."""
        if time.monotonic() < self._refresh_at:
            return
        self._refresh_at = time.monotonic() + _REFRESH_SECONDS
        nodes = [node for node in self._ray.nodes() if node["Alive"] and _cpus(node)]
        if not nodes and self.cluster.address is None:
            raise ConnectionError("Ray has stopped.")
        for node in nodes:
            if node["NodeID"] not in self._compatible:
                self._check_node(node)
        if nodes and all(self._compatible[node["NodeID"]] is False for node in nodes):
            raise ArenaError("No node of the cluster can play. Install this cops-arena on them.")
        self._start_workers([node for node in nodes if self._compatible[node["NodeID"]]])
        if any(worker.is_ready for worker in self._workers.values()):
            self._warn_at = time.monotonic() + _WARN_AFTER
        elif time.monotonic() > self._warn_at:
            self._warn_at = float("inf")
            self._report("Still waiting for a node of the cluster with a free CPU and memory.")

    def _put(self, bots: Iterable[BotVersion]) -> dict[str, list[Any]]:
        """Returns references to the archives. A node fetches only those that it has not built."""
        wanted = {bot.files: bot for bot in bots}
        for files in wanted.keys() - self._references.keys():
            try:
                with self._archives.path(wanted[files]).open("rb") as archive:
                    pieces = iter(partial(archive.read, _PIECE_BYTES), b"")
                    self._references[files] = [self._ray.put(piece) for piece in pieces]
            except (OSError, self._ray.exceptions.RayError) as error:
                raise ArenaError(
                    f"Ray could not store the files of {wanted[files].name}: {error}\n"
                    "If the disk of the temporary folder is full, free some space on it."
                ) from None
        return {files: self._references[files] for files in wanted}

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

    def _start_workers(self, nodes: list[dict[str, Any]]) -> None:
        running = {(worker.index, worker.node["NodeID"]) for worker in self._workers.values()}
        slots = ((index, node) for node in nodes for index in range(_cpus(node)))
        free = [(index, node) for index, node in slots if (index, node["NodeID"]) not in running]
        free.sort(key=lambda cpu: cpu[0])  # This spreads the workers over the nodes.
        wanted = self.cluster.workers
        new = free[: None if wanted is None else max(wanted - len(self._workers), 0)]
        on_node = Counter([*(id for _, id in running), *(node["NodeID"] for _, node in new)])
        for index, node in new:
            share = int(node["Resources"].get("memory", 0) / _cpus(node))
            settings = replace(self._settings, memory=min(self._settings.memory, share))
            actor = self._actor_class.options(
                num_cpus=1, memory=settings.memory, scheduling_strategy=_on(node)
            ).remote()
            worker = secrets.randbits(63)  # No earlier driver has used this number.
            self._workers[worker] = WorkerHandle(actor, node, index)
            opening = actor.open.remote(settings, self._environment, index, on_node[node["NodeID"]])
            self._when_done(opening, partial(self._opened, worker), partial(self._lose, worker))

    def _opened(self, worker: int, enforcement: str) -> None:
        self._workers[worker].is_ready = True
        self._failed_starts[self._workers[worker].node["NodeID"]] = 0
        is_weak = self._settings.hosting.sandbox and enforcement == "watch"
        if is_weak and not self._has_warned_of_cgroups:
            self._has_warned_of_cgroups = True
            self._report(NO_CGROUPS_WARNING)
        self._report(WorkerReady(worker, enforcement))

    def _lose(self, worker: int, reason: str) -> None:
        handle = self._workers.pop(worker)
        self._ray.kill(handle.actor)
        node_id, reason = handle.node["NodeID"], f"on {_name(handle.node)}: {reason}"
        if handle.is_ready:
            return self._report(WorkerLost(worker, reason))
        self._failed_starts[node_id] += 1
        is_last = all(other.node["NodeID"] != node_id for other in self._workers.values())
        if self._failed_starts[node_id] >= MAX_ATTEMPTS and is_last and self._is_alive(node_id):
            raise ArenaError(f"A worker could not start {reason}")
        return None

    def _is_alive(self, node_id: str) -> bool:
        return any(node["Alive"] and node["NodeID"] == node_id for node in self._ray.nodes())

    def _check_node(self, node: dict[str, Any]) -> None:
        node_id, games = node["NodeID"], sorted(self.cluster.games)
        if self.cluster.address is None:
            self._compatible[node_id] = True
            return
        self._compatible[node_id] = None

        def installed() -> str:  # Ray sends a nested function as code, so any release can run it.
            try:
                from arena.dispatch.ray_pool import describe_installation
            except ImportError:
                return "no cops-arena of this release"
            return describe_installation(games)

        def compare(theirs: str) -> None:
            ours = describe_installation(games)
            self._compatible[node_id], self._refresh_at = theirs == ours, 0.0
            if theirs != ours:
                self._report(f"{_name(node)} is refused: it has {theirs}, and this is {ours}.")

        task = self._ray.remote(installed).options(num_cpus=0, scheduling_strategy=_on(node))
        self._when_done(task.remote(), compare, lambda reason: compare(f"an error: {reason}"))


def describe_installation(games: Iterable[str]) -> str:
    parts = [f"cops-arena {fingerprint()}"]
    for game in games:
        with suppress(Exception):
            parts.append(f"{game} rules {find_game(game).rules_version}")
    return ", ".join(parts)


def _cpus(node: Mapping[str, Any]) -> int:
    return int(node["Resources"].get("CPU", 0))


def _name(node: Mapping[str, Any]) -> str:
    return f"node {node['NodeID'][:8]} ({node['NodeManagerHostname']})"


def _on(node: Mapping[str, Any]) -> Any:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)

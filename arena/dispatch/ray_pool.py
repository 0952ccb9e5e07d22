"""Keeps a worker on each CPU of a Ray cluster as nodes come and go, and runs jobs on them."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from arena.config.settings import WorkerSettings
from arena.dispatch.ray_actor import Files, WorkerActor
from arena.dispatch.ray_init import joined_ray, private_ray
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.release import fingerprint
from engine.catalog import find_game
from engine.errors import ArenaError

ATTEMPTS = 4
"""How often a job is tried before a failure on our side is reported."""
_LOOK_EVERY = 2.0
_WARN_AFTER = 60.0
_PIECE = 32 << 20


@dataclass(eq=False)
class WorkerHandle:
    """One worker."""

    actor: Any
    node: str
    """The node's name, for messages."""
    node_id: str
    ready: bool = False
    busy: bool = False
    rotation: int = 0
    """That of its last batch, for which its processes are of use."""


@dataclass(frozen=True)
class _Call:
    hand: WorkerHandle
    done: Callable[[Any], None]
    failed: Callable[[str], None]


@dataclass
class ClusterSettings:
    address: str | None = None
    """None for a private Ray."""
    workers: int | None = None
    """None for one on each CPU."""
    games: Iterable[str] = field(default_factory=list)
    """Those that every node must have."""
    worker: type[WorkerActor] = WorkerActor


class RayWorkerPool:
    """Everything happens in the caller's thread, inside `wait`."""

    def __init__(
        self,
        settings: ClusterSettings,
        worker_settings: WorkerSettings,
        environment: Mapping[str, str] | None,
        warn: Callable[[str], None],
    ) -> None:
        import ray

        self.enforcement: set[str] = set()
        self._ray: Any = ray
        self._actor_class = self._ray.remote(settings.worker)
        self._settings = settings
        self._worker_settings = worker_settings
        self._environment = environment
        self._warn = warn
        self._hands: list[WorkerHandle] = []
        self._calls: dict[Any, _Call] = {}
        self._fit: dict[str, bool | None] = {}
        """Whether each node has our release. None while we wait to hear."""
        self._failed_starts: Counter[str] = Counter()
        self._files: dict[str, list[Any]] = {}
        self._look_at = 0.0
        self._warn_at = time.monotonic() + _WARN_AFTER

    @property
    def size(self) -> int:
        return max(len(self._hands), 1)

    @property
    def is_starting(self) -> bool:
        return not any(hand.ready for hand in self._hands)

    def free(self) -> list[WorkerHandle]:
        return [hand for hand in self._hands if hand.ready and not hand.busy]

    def files(self, packages: Iterable[BotVersion], archives: ArchiveStore) -> Files:
        """References to the bots' archives. A node fetches only those that it hasn't built."""
        wanted = {package.files: package for package in packages}
        for files in wanted.keys() - self._files.keys():
            with archives.path(wanted[files]).open("rb") as archive:
                pieces = iter(partial(archive.read, _PIECE), b"")
                self._files[files] = [self._ray.put(piece) for piece in pieces]
        return {files: self._files[files] for files in wanted}

    def forget(self, package: BotVersion) -> None:
        """Frees the object store of a bot that will not play again."""
        self._files.pop(package.files, None)

    def call(
        self,
        hand: WorkerHandle,
        method: str,
        *arguments: object,
        done: Callable[[Any], None],
        failed: Callable[[str], None],
    ) -> None:
        """Starts a method of Worker. If that fails, the worker is replaced."""
        hand.busy = True
        self._calls[getattr(hand.actor, method).remote(*arguments)] = _Call(hand, done, failed)

    def wait(self, seconds: float) -> None:
        """Waits at most so long for a call to end, and runs the callbacks of all that have."""
        if time.monotonic() >= self._look_at:
            self._look_at_nodes()
        pending = list(self._calls)
        if not pending:
            time.sleep(seconds)
        elif self._ray.wait(pending, timeout=seconds)[0]:
            for ended in self._ray.wait(pending, num_returns=len(pending), timeout=0)[0]:
                self._finish(ended, self._calls.pop(ended))

    def close(self) -> None:
        """Lets idle workers end their bots in good order. Ray ends the others."""
        closing = [hand.actor.close.remote() for hand in self.free()]
        if closing:
            self._ray.wait(closing, num_returns=len(closing), timeout=5)

    def _finish(self, reference: Any, call: _Call) -> None:
        hand = call.hand
        hand.busy = False
        try:
            result = self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            if hand in self._hands:
                self._hands.remove(hand)
                self._ray.kill(hand.actor)
            cause = getattr(error, "cause", None)
            plain = isinstance(cause, ArenaError | OSError | RuntimeError)
            call.failed(f"on {hand.node}: {cause if plain else str(error).strip()}")
        else:
            call.done(result)

    def _look_at_nodes(self) -> None:
        self._look_at = time.monotonic() + _LOOK_EVERY
        nodes = [each for each in self._ray.nodes() if each["Alive"] and _cpus(each)]
        for node in nodes:
            if node["NodeID"] not in self._fit:
                self._inspect(node)
        if nodes and all(self._fit.get(node["NodeID"]) is False for node in nodes):
            raise ArenaError(
                "No node of the cluster can play. Install this same cops-arena on them."
            )
        self._hire([node for node in nodes if self._fit.get(node["NodeID"])])
        if not self.is_starting:
            self._warn_at = time.monotonic() + _WARN_AFTER
        elif time.monotonic() > self._warn_at:
            self._warn_at = float("inf")
            self._warn("Still waiting for a node of the cluster with a free CPU and memory.")

    def _hire(self, nodes: list[dict[str, Any]]) -> None:
        hired = Counter(hand.node_id for hand in self._hands)
        vacant = [(n, node) for node in nodes for n in range(hired[node["NodeID"]], _cpus(node))]
        vacant.sort(key=lambda place: place[0])  # Spread over the nodes.
        wanted = self._settings.workers
        for _, node in vacant[: None if wanted is None else max(wanted - len(self._hands), 0)]:
            share = int(node["Resources"].get("memory", 0) / _cpus(node))
            worker_settings = replace(
                self._worker_settings, memory=min(self._worker_settings.memory, share)
            )
            actor = self._actor_class.options(
                num_cpus=1, memory=worker_settings.memory, scheduling_strategy=_on(node)
            ).remote()
            hand = WorkerHandle(actor, _name(node), node["NodeID"])
            self._hands.append(hand)
            opened, failed = partial(self._opened, hand), partial(self._did_not_open, hand)
            self.call(hand, "open", worker_settings, self._environment, done=opened, failed=failed)

    def _opened(self, hand: WorkerHandle, enforcement: str) -> None:
        hand.ready = True
        self.enforcement.add(enforcement)
        self._failed_starts[hand.node_id] = 0

    def _did_not_open(self, hand: WorkerHandle, why: str) -> None:
        self._failed_starts[hand.node_id] += 1
        beside = sum(each.node_id == hand.node_id for each in self._hands)
        if self._failed_starts[hand.node_id] >= ATTEMPTS and not beside and self._is_alive(hand):
            raise ArenaError(f"A worker could not start {why}")

    def _is_alive(self, hand: WorkerHandle) -> bool:
        return any(node["Alive"] and node["NodeID"] == hand.node_id for node in self._ray.nodes())

    def _inspect(self, node: dict[str, Any]) -> None:
        node_id = node["NodeID"]
        if self._settings.address is None:
            self._fit[node_id] = True
            return
        self._fit[node_id] = None
        games = sorted(self._settings.games)

        def installed() -> str:  # A nested function travels by value, so any release can run it.
            try:
                from arena.dispatch.ray_pool import describe_installation
            except ImportError:
                return "no cops-arena"
            return describe_installation(games)

        def heard(theirs: str) -> None:
            ours = describe_installation(games)
            self._fit[node_id], self._look_at = theirs == ours, 0.0
            if theirs != ours:
                self._warn(f"{_name(node)} is refused: it has {theirs}, and this is {ours}.")

        task = self._ray.remote(installed).options(num_cpus=0, scheduling_strategy=_on(node))
        asked = WorkerHandle(None, _name(node), node_id)
        self._calls[task.remote()] = _Call(asked, heard, lambda why: heard(f"an error {why}"))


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


@contextmanager
def open_ray_pool(
    settings: ClusterSettings, worker_settings: WorkerSettings, warn: Callable[[str], None]
) -> Iterator[RayWorkerPool]:
    # A private Ray has a home of its own, and its bots' toolchains need the user's.
    environment = None if settings.address else dict(os.environ)
    with joined_ray(settings.address) if settings.address else private_ray(settings.workers):
        fleet = RayWorkerPool(settings, worker_settings, environment, warn)
        yield fleet
        fleet.close()

"""Knows which nodes of a Ray cluster are alive, and which may play. It runs in Ray's driver."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from arena.release import fingerprint
from engine.catalog import find_game
from engine.errors import ArenaError

WhenDone = Callable[[Any, Callable[[Any], None], Callable[[str], None]], None]
"""Takes a call of Ray's, a callback for its result, and one for the reason if it fails."""


@dataclass(eq=False)
class Node:
    id: str
    name: str
    cpus: int
    memory_for_a_cpu: int
    is_compatible: bool | None = None
    """Whether it has our release. It is None while we wait for the answer."""


class RayNodes:
    def __init__(
        self, games: Sequence[str] | None, when_done: WhenDone, checked: Callable[[str], None]
    ) -> None:
        """With None for `games`, no node is checked. `checked` gets a warning, or else ""."""
        import ray

        self.living: dict[str, Node] = {}
        """Those that have a CPU, by their ids."""
        self._ray: Any = ray
        self._games, self._when_done, self._checked = games, when_done, checked

    @property
    def usable(self) -> list[Node]:
        return [node for node in self.living.values() if node.is_compatible is not False]

    @property
    def refused(self) -> frozenset[str]:
        return frozenset(self.living.keys() - {node.id for node in self.usable})

    def refresh(self) -> None:
        """Checks the nodes that have joined, and forgets those that have left."""
        listed = self.listed()
        if self._ray.get_runtime_context().get_node_id() not in listed:
            raise ConnectionError("Ray has stopped.")
        self.living = {
            id: self.living.get(id) or self._meet(node)
            for id, node in listed.items()
            if node["Resources"].get("CPU", 0) >= 1
        }
        if self.living and not self.usable:
            raise ArenaError("No node of the cluster can play. Install this cops-arena on them.")

    def listed(self) -> dict[str, dict[str, Any]]:
        """Asks the head which nodes are alive."""
        try:
            return {node["NodeID"]: node for node in self._ray.nodes() if node["Alive"]}
        except self._ray.exceptions.RayError:
            raise ConnectionError("Ray has stopped.") from None

    def _meet(self, listed: dict[str, Any]) -> Node:
        id, cpus = listed["NodeID"], int(listed["Resources"]["CPU"])
        name = f"node {id[:8]} ({listed['NodeManagerHostname']})"
        node = Node(id, name, cpus, int(listed["Resources"].get("memory", 0) / cpus))
        if self._games is None:
            node.is_compatible = True
        else:
            self._check(node, sorted(self._games))
        return node

    def _check(self, node: Node, games: list[str]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        def installed() -> str:  # Ray sends a nested function as code, so any release can run it.
            try:
                from arena.dispatch.ray_nodes import describe_installation
            except ImportError:
                return "no cops-arena of this release"
            return describe_installation(games)

        def compare(theirs: str) -> None:
            ours = describe_installation(games)
            node.is_compatible = theirs == ours
            refusal = f"{node.name} is refused: it has {theirs}, and this is {ours}."
            self._checked(refusal if theirs != ours and node.id in self.listed() else "")

        there = NodeAffinitySchedulingStrategy(node.id, soft=False)
        task = self._ray.remote(installed).options(num_cpus=0, scheduling_strategy=there)
        self._when_done(task.remote(), compare, lambda reason: compare(f"an error: {reason}"))


def describe_installation(games: Iterable[str]) -> str:
    parts = [f"cops-arena {fingerprint()}"]
    for game in games:
        with suppress(Exception):
            parts.append(f"{game} rules {find_game(game).rules_version}")
    return ", ".join(parts)

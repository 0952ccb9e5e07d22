"""What `arena cluster` and its Ray process say to each other."""

from dataclasses import dataclass

from arena.config.address import Address


@dataclass(frozen=True)
class StartNode:
    """It is answered with a `NodeStatus` once the node is in the cluster, or with an error."""

    head: Address
    is_head: bool
    ip: str
    """The address at which the other nodes reach this one."""
    workers: int | None
    has_sandbox: bool


@dataclass(frozen=True)
class ListNodes:
    """It is answered with a list of `NodeStatus`, or with an error."""

    head: Address


@dataclass(frozen=True)
class NodeStatus:
    ip: str
    name: str
    is_head: bool
    is_alive: bool
    workers: int
    release: str | None
    has_sandbox: bool | None
    """This and the release are None for a node that `arena cluster` did not start."""

"""The commands under `arena cluster`."""

import shlex
import sys
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Annotated

from typer import Argument, Option, Typer

from arena.cli.console import info, show
from arena.config.address import Address
from engine.errors import BadInput
from leaderboards.output.words import counted

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Make several machines into a cluster, on which --ray-address plays.\n\n"
    "Example: arena cluster start --listen 10.0.0.1:6379",
)

Workers = Annotated[
    int | None,
    Option(metavar="N", min=0, max=4096, help="On this machine.  [default: one for each CPU]"),
]


@app.command()
def start(
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="Where the other machines reach this one.")
    ],
    workers: Workers = None,
) -> None:
    """Run a cluster's head, until SIGTERM or Ctrl-C.

    It prints what to run on the other machines. It makes a token unless ARENA_CLUSTER_TOKEN is set.

    Example: arena cluster start --listen 10.0.0.1:6379
    """
    from arena.dispatch.cluster.access import token_for_head
    from arena.dispatch.cluster.membership import keep_node

    head = _head(listen)
    starts = keep_node(head, token_for_head(head), workers, is_head=True)
    with suppress(KeyboardInterrupt), closing(starts):
        for node in starts:
            info(f"The head is running at {head}, with {counted(node.workers, 'worker')}.")
            info(_next_steps(head))


@app.command()
def join(
    address: Annotated[str, Argument(metavar="HOST:PORT", help="The cluster's head.")],
    workers: Workers = None,
) -> None:
    """Play for a cluster, until SIGTERM or Ctrl-C.

    The token is in ARENA_CLUSTER_TOKEN. If the head goes away, this waits for it and joins again.

    Example: arena cluster join 10.0.0.1:6379
    """
    from arena.dispatch.cluster.access import require_token
    from arena.dispatch.cluster.membership import keep_node

    head = _head(address)
    joins = keep_node(head, require_token(head), workers, is_head=False)
    with suppress(KeyboardInterrupt), closing(joins):
        for node in joins:
            info(f"Joined {head} as {node.ip}, with {counted(node.workers, 'worker')}.")


@app.command()
def status(
    address: Annotated[
        str | None,
        Argument(metavar="[HOST:PORT]", help="The head.  [default: that of this machine]"),
    ] = None,
) -> None:
    """List a cluster's machines.

    Example: arena cluster status
    """
    from arena.dispatch.cluster.access import last_head, require_token
    from arena.dispatch.cluster.membership import list_nodes

    head = _head(address or last_head())
    nodes = list_nodes(head, require_token(head))
    rows = [("Address", "Name", "State", "Workers", "Sandbox", "Release")]
    for node in nodes:
        state = "lost" if not node.is_alive else "head" if node.is_head else "joined"
        sandbox = {True: "yes", False: "no", None: "?"}[node.has_sandbox]
        rows.append((node.ip, node.name, state, str(node.workers), sandbox, node.release or "?"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(map(str.ljust, row, widths)).rstrip())
    workers = sum(node.workers for node in nodes if node.is_alive)
    show(f"The cluster at {head} has {counted(workers, 'worker')}.")


def _head(address: str) -> Address:
    if sys.platform != "linux" or not find_spec("ray"):
        raise BadInput("arena cluster needs Linux and Ray.")
    try:
        return Address.parse(address)
    except ValueError as error:
        raise BadInput(f"{error}.") from None


def _next_steps(head: Address) -> str:
    from arena.dispatch.cluster.access import TOKEN_VARIABLE, given_token, token_file

    steps = [f"On each other machine, set the same {TOKEN_VARIABLE}, and run:"]
    if not given_token():
        fetch = shlex.join(["ssh", head.host, "cat", str(token_file(head))])
        steps = ["On each other machine, run:", f"    export {TOKEN_VARIABLE}=$({fetch})"]
    steps.append(f"    arena cluster join {head}")
    steps.append(f"To play on the cluster, add --ray-address {head} to a command here.")
    return "\n".join(steps)

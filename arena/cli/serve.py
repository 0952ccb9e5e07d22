"""The command `arena serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import info
from engine.errors import ArenaError, BadInput


def serve(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The competition file.")],
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="For gRPC.  [default: 127.0.0.1:50051]")
    ] = None,
    web: Annotated[
        str | None,
        Option(metavar="HOST:PORT|off", help="For the web pages.  [default: the next port]"),
    ] = None,
    out: options.Out = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Listen beyond this machine without TLS.")
    ] = False,
    sandbox: Annotated[
        bool | None,
        Option("--sandbox/--no-sandbox", help="Without it, submissions run as you.  [default: on]"),
    ] = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Host a competition: take teams' bots, and keep a live ladder.

    It runs until SIGTERM or Ctrl-C. Run it again to carry on. Flags override the file.

    Example: arena serve examples/competition.toml --out results
    """
    if sys.platform != "linux":
        raise ArenaError("arena serve needs Linux. Teams can take part from any system.")
    from arena.competition import server
    from arena.competition.preflight import require_tls
    from arena.config.competition import read_competition
    from arena.store.settings import SettingsMismatch

    flags = {"listen": listen, "web": web, "out": out, "workers": workers}
    config = options.with_flags(read_competition(file), **flags, ray_address=ray_address)
    config = config.with_sandbox(sandbox)
    require_tls(config, insecure=insecure)
    if not config.hosting.sandbox:
        info("The sandbox is off: any team can read and change all that you can.")
    try:
        server.serve(config, file, info)
    except SettingsMismatch as error:
        raise BadInput(
            f"{error} Unlike results are never mixed. Set it back, or begin anew with --out."
        ) from None

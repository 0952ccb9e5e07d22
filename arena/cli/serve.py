"""The command `arena serve`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import strip_control_codes
from engine.errors import ArenaError, BadInput

_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"

logger = logging.getLogger(__name__)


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
    new_ladder: Annotated[
        bool,
        Option("--new-ladder", help="If limits or rules have changed, start the ladder afresh."),
    ] = False,
    starters: Annotated[
        list[str] | None,
        Option(metavar="LANGUAGE", help="Offer only these starters.  [default: all that work]"),
    ] = None,
    workers: options.Workers = None,
    ray_address: options.RayAddress = None,
) -> None:
    """Host a competition: take teams' bots, and keep a live ladder.

    It runs until SIGTERM or Ctrl-C. Run it again to resume. Flags override the file.

    Example: arena serve examples/competition.toml --out results
    """
    if sys.platform != "linux":
        raise ArenaError("arena serve needs Linux. Teams can take part from any system.")
    from arena.competition.registry.served_file import defaults_for
    from arena.competition.service import server
    from arena.competition.service.preflight import note_unused_seed, require_tls
    from arena.programs.competition_file import read_competition
    from arena.store.settings import SettingsMismatch

    flags = {
        "listen": listen,
        "web": web,
        "out": out,
        "starters": starters,
        "workers": workers,
        "ray_address": ray_address,
        "hosting": {"sandbox": sandbox},
    }
    config = read_competition(file, defaults_for(file, out), flags, options.flag_of)
    require_tls(config, insecure=insecure)
    try:
        with _service_log():
            if not config.hosting.sandbox:
                logger.warning("The sandbox is off: any team can read and change all that you can.")
            note_unused_seed(config)
            server.serve(config, file, new_ladder=new_ladder)
    except SettingsMismatch as error:
        raise BadInput(
            f"{error} Results from different settings can't be mixed. "
            "Change the setting back, or add --new-ladder. That starts the ladder afresh, and "
            "keeps the teams, their bots and the old ladder."
        ) from None


class _LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A team's text may be part of a message, and it must not look like a line of its own.
        return strip_control_codes(super().format(record)).replace("\n", "\n    ")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """gRPC logs an error if a caller leaves just as its call ends. Anyone could fill the log."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "ExecuteBatchError")


@contextmanager
def _service_log() -> Iterator[None]:
    """Shows the messages of arena and its libraries with their times and levels."""
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter("{asctime} {levelname} {message}", _TIME_FORMAT, "{"))
    handler.addFilter(_is_worth_logging)
    root, ours = logging.getLogger(), logging.getLogger("arena")
    before = root.handlers, ours.handlers, ours.propagate, ours.level
    root.handlers, ours.handlers, ours.propagate = [handler], [], True
    ours.setLevel(logging.INFO)
    try:
        yield
    finally:
        root.handlers, ours.handlers, ours.propagate, level = before
        ours.setLevel(level)

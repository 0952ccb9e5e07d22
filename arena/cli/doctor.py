"""The command `arena doctor`."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arena.cli import options
from arena.cli.console import show
from engine.errors import ArenaError
from leaderboards.output.words import counted


def doctor(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The competition file.")],
    out: options.Out = None,
    insecure: Annotated[
        bool, Option("--insecure", help="You will give this flag to arena serve.")
    ] = False,
) -> None:
    """Check that this machine can host a competition.

    It tries the sandbox, cgroups, disks, TLS, ports and each starter, and says how to fix what
    fails. Run it as the user who will run the service.

    Example: arena doctor examples/competition.toml
    """
    if sys.platform != "linux":
        raise ArenaError("A competition's server needs Linux. Teams can take part from any system.")
    from arena.competition.service.doctor import Verdict, examine
    from arena.programs.competition_file import read_competition

    config = read_competition(file, None, {"out": out}, options.flag_of)
    failed = []
    for subject, finding in examine(config, insecure=insecure):
        text = textwrap.indent(finding.text, " " * 9).lstrip()
        show(f"{finding.verdict:<9}{subject}: {text}")
        if finding.verdict is Verdict.FAILED:
            failed.append(subject)
    if failed:
        raise ArenaError(f"{counted(len(failed), 'check')} failed: {', '.join(failed)}.")

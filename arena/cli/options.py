"""The arguments and flags that several commands share."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from arena.config import layout
from arena.config.layout import REGISTRY
from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.config.settings import RunSettings

T = TypeVar("T", bound="RunSettings")

RESULTS = layout.RESULTS


def _results_folder(path: Path) -> Path:
    """A competition file stands for the ladder of its current round."""
    if path.suffix != ".toml" or path.is_dir():
        return path
    from arena.competition.organiser import Organiser

    return Organiser.open(path, None, only_reads=True).ledger().current.folder


Folder = Annotated[
    Path,
    Argument(
        metavar="DIR", help="The results folder, or a competition file.", callback=_results_folder
    ),
]
BoardName = Annotated[str, Argument(metavar="BOARD", help="GAME, or GAME:seats=N,OPTION=VALUE.")]
OnlyBoard = Annotated[str | None, Option("--game", metavar="BOARD", help="Only this board.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The results folder.  [default: results]")]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME.KEY=VALUE", help="A parameter for a bot. It can be repeated."),
]
Variables = Annotated[
    list[str] | None,
    Option(
        "--env",
        metavar="NAME.VARIABLE",
        help="Pass one of your environment variables to a bot. It can be repeated.",
    ),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The file's encoding, such as windows-1250.  [default: detected]"),
]
Seed = Annotated[
    str | None, Option(metavar="S", help="Makes the deals reproducible. They are then not secret.")
]
MoveTime = Annotated[str | None, Option(metavar="SECONDS", help="For each move.  [default: 1]")]
TimeBank = Annotated[
    str | None, Option(metavar="SECONDS", help="Extra, for each match.  [default: 2]")
]
Clock = Annotated[
    str | None,
    Option(metavar="BANK+ADDED", help="Seconds for a match and for each move, such as 10+0.1."),
]
Adjudicate = Annotated[
    str | None,
    Option(metavar="win=N,draw=N", help="End a match once both bots' evaluations agree."),
]
Openings = Annotated[
    str | None, Option(metavar="FILE|random:N", help="A PGN or EPD book, or N random first moves.")
]
Maps = Annotated[
    list[str] | None,
    Option(metavar="PATTERN", help="The map files, such as 'maps/*.txt'. It can be repeated."),
]
StartTime = Annotated[
    str | None, Option(metavar="SECONDS", help="For a bot to connect.  [default: 30]")
]
Sandbox = Annotated[
    bool | None, Option("--sandbox/--no-sandbox", help="Build and run bots in the sandbox.")
]
Fetch = Annotated[
    bool | None,
    Option(
        "--fetch/--no-fetch", help="Let bots download dependencies.  [default: unless sandboxed]"
    ),
]
Workers = Annotated[
    int | None, Option(metavar="N", help="With 1, Ray is not used.  [default: one for each CPU]")
]
RayAddress = Annotated[
    str | None, Option(metavar="ADDRESS", help="Join this Ray cluster, in place of a private one.")
]
Server = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Use this competition, with ARENA_TOKEN."),
]
Ca = Annotated[
    Path | None,
    Option(metavar="FILE", envvar="ARENA_CA", help="Trust this certificate for the server's TLS."),
]
Notes = Annotated[
    bool | None, Option("--notes/--no-notes", help="Store the notes that bots attach to answers.")
]
Budget = Annotated[
    list[str] | None,
    Option(
        metavar="COUNTER=LIMIT", help="Stop when the bots have counted this much, as in cost=5."
    ),
]
ShowNotes = Annotated[
    bool | None,
    Option(
        "--notes/--no-notes", help="Include the bots' notes.  [default: unless in a competition]"
    ),
]
Fresh = Annotated[bool, Option("--fresh", help="Rename the folder's old results first.")]


def parse_budget(flags: list[str] | None) -> dict[str, float]:
    limits = {}
    for flag in flags or ():
        name, _, limit = flag.rpartition("=")
        with suppress(ValueError):
            limits[name] = float(limit)
        if not name or not 0 < limits.get(name, 0) < math.inf:
            raise BadInput(
                f'--budget needs a counter and a number above 0, such as cost=2.50, not "{flag}".'
            )
    return limits


def shows_notes(folder: Path, flag: bool | None) -> bool:
    """An organiser may publish what a command prints, so the teams' notes must be asked for."""
    if flag is not None:
        return flag
    folder = folder.resolve()
    return not any((above / REGISTRY).exists() for above in (folder, *folder.parents))


def settings_from_flags(model: type[T], file: Path | None = None, **flags: Any) -> T:
    """Reads the file's settings. Each flag that was given replaces the key of the same name."""
    from arena.config.loading import load_settings

    return load_settings(model, file, flags, flag_of)


def flag_of(key: str) -> str:
    return f"--{key.replace('_', '-')}"

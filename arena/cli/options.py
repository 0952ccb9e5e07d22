"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from engine.errors import BadInput

if TYPE_CHECKING:
    from arena.config.toml import ConfigModel

T = TypeVar("T", bound="ConfigModel")

RESULTS = Path("results")

Folder = Annotated[Path, Argument(metavar="DIR", help="The results folder.")]
BoardName = Annotated[str, Argument(metavar="BOARD", help="GAME, or GAME:seats=N,OPTION=VALUE.")]
OnlyBoard = Annotated[str | None, Option("--game", metavar="BOARD", help="Only this board.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The results folder.  [default: results]")]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME.KEY=VALUE", help="A parameter for a bot. It can be repeated."),
]
Seed = Annotated[
    str | None, Option(metavar="S", help="Makes the deals reproducible, and so not secret.")
]
MoveTime = Annotated[str | None, Option(metavar="SECONDS", help="For each move.  [default: 1]")]
TimeBank = Annotated[
    str | None, Option(metavar="SECONDS", help="Extra, for each match.  [default: 2]")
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
Workers = Annotated[int | None, Option(metavar="N", help="How many.  [default: one for each CPU]")]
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
Fresh = Annotated[bool, Option("--fresh", help="Set the folder's old results aside first.")]


def with_flags(config: T, **flags: Any) -> T:
    """The settings, with each flag that was given in place of the key of that name."""
    from pydantic import TypeAdapter, ValidationError

    from arena.config.toml import describe_problem

    update = {}
    for name, value in flags.items():
        if value is not None:
            field = type(config).model_fields[name]
            try:
                update[name] = TypeAdapter(field.rebuild_annotation()).validate_python(value)
            except ValidationError as error:
                problem = describe_problem(error.errors()[0])
                raise BadInput(f"--{name.replace('_', '-')}: {problem}") from None
    return config.model_copy(update=update)

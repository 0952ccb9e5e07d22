"""The file bot.toml, which says what a bot plays and how to build and run it."""

import json
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arena.config.settings import Concurrency
from arena.config.toml import ConfigModel
from arena.config.units import Size, parse_size
from engine.dialects import DIALECTS
from engine.dialects.engines import EngineDialect
from engine.reads import Reads

FILE_NAME = "bot.toml"
MAX_NAME = 64
GRPC = "grpc"


def check_name(name: str) -> str:
    # Some scripts and many emoji are written with the two zero-width joiners.
    seen = name.replace("\u200c", "").replace("\u200d", "")
    if not seen or len(name) > MAX_NAME or seen != seen.strip() or not seen.isprintable():
        raise ValueError(
            f"The name {name[:80]!r} must be 1 to {MAX_NAME} printable characters, "
            "with no space at either end"
        )
    return name


def _argument_list(value: object) -> object:
    if isinstance(value, str):
        raise ValueError('No shell is used, so write a list of arguments: ["python", "bot.py"]')
    return value


def _without_nul(arguments: tuple[str, ...]) -> tuple[str, ...]:
    if any("\0" in argument for argument in arguments):
        raise ValueError("An argument can't hold a NUL character")
    return arguments


def _check_protocol(protocol: str) -> str:
    if protocol not in (known := [GRPC, *DIALECTS]):
        raise ValueError(f"There is no protocol {protocol[:80]!r}. Use one of: {', '.join(known)}")
    return protocol


def _check_reads(parts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        Reads.parse(parts)
    except ValueError as error:
        raise ValueError(f"The bot {error}") from None
    return parts


Name = Annotated[str, AfterValidator(check_name)]
Arguments = Annotated[tuple[str, ...], AfterValidator(_without_nul)]
Command = Annotated[Arguments, BeforeValidator(_argument_list)]


class Manifest(ConfigModel):
    name: Name
    games: tuple[str, ...] = ()
    """The ids of the games that it plays. Empty means all."""
    run: Annotated[Command, Field(min_length=1)]
    protocol: Annotated[str, AfterValidator(_check_protocol)] = GRPC
    """gRPC, or the dialect that it speaks on its standard input and output."""
    reads: Annotated[tuple[str, ...], AfterValidator(_check_reads)] | None = None
    """For `lines`: the parts of its decisions that it reads. By default it gets them all."""
    fetch: Command = ()
    """Gets dependencies. It is the only step that may have a network."""
    build: Command = ()
    requirements: Arguments = ()
    """What pip installs for a Python bot."""
    ignore: tuple[str, ...] = ()
    """Patterns of files that are not part of the bot."""
    memory: Size | None = None
    max_matches: Annotated[int, Field(ge=1)] | None = None
    """The most matches that one process holds at once."""
    concurrency: Concurrency = 1
    """For a bot that mostly waits: how many decisions it can answer in the time of one."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_games_of_protocol(cls, values: object) -> object:
        if isinstance(values, dict) and not values.get("games"):
            dialect = DIALECTS.get(str(values.get("protocol")))
            return {**values, "games": dialect.games} if dialect else values
        return values

    @model_validator(mode="after")
    def _check_keys_of_protocol(self) -> Self:
        only = DIALECTS[self.protocol].games if self.protocol != GRPC else ()
        if only and self.games != only:
            raise ValueError(f'protocol = "{self.protocol}" plays only {only[0]}. Leave out games')
        if self.reads is not None and self.protocol != "lines":
            raise ValueError('`reads` is only for protocol = "lines". Leave it out')
        if self.protocol != GRPC and max(self.concurrency, self.max_matches or 1) > 1:
            raise ValueError(
                f'With protocol = "{self.protocol}" a process plays one match at a time. '
                "Leave out concurrency and max_matches"
            )
        return self

    @property
    def is_engine(self) -> bool:
        """Whether it is a chess or Go engine. Its parameters are then limits and options."""
        return self.protocol != GRPC and issubclass(DIALECTS[self.protocol], EngineDialect)

    @property
    def matches_at_once(self) -> int | None:
        return self.max_matches if self.protocol == GRPC else 1

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @staticmethod
    def from_json(text: str) -> "Manifest":
        """Reads what `as_json` wrote, in any release. It raises if the text is damaged."""
        values = dict(json.loads(text))
        if not _is_size(values.get("memory")):
            values.pop("memory", None)  # Release 0.1.0 stored these, and they set no limit.
        return Manifest.model_validate(values)


def _is_size(value: object) -> bool:
    try:
        return bool(parse_size(value))
    except ValueError:
        return False

"""The file bot.toml, which says what a bot plays and how to build and run it."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from arena.config.settings import Concurrency
from arena.config.toml import ConfigModel
from arena.config.units import Size

FILE_NAME = "bot.toml"
MAX_NAME = 64


def check_name(name: str, longest: int = MAX_NAME) -> str:
    # Some scripts and many emoji are written with the two zero-width joiners.
    seen = name.replace("\u200c", "").replace("\u200d", "")
    if not seen or len(name) > longest or seen != seen.strip() or not seen.isprintable():
        raise ValueError(
            f"The name {name[:80]!r} must be 1 to {longest} printable characters, "
            "with no space at either end"
        )
    return name


def _argument_list(value: object) -> object:
    if isinstance(value, str):
        raise ValueError('No shell is used, so write a list of arguments: ["python", "bot.py"]')
    if isinstance(value, list) and any("\0" in str(argument) for argument in value):
        raise ValueError("An argument can't hold a NUL character")
    return value


Name = Annotated[str, AfterValidator(check_name)]
Command = Annotated[tuple[str, ...], BeforeValidator(_argument_list)]


class Manifest(ConfigModel):
    name: Name
    games: tuple[str, ...] = ()
    """The ids of the games that it plays. Empty means all."""
    run: Annotated[Command, Field(min_length=1)]
    fetch: Command = ()
    """Gets dependencies. It is the only step that may have a network."""
    build: Command = ()
    requirements: tuple[str, ...] = ()
    """What pip installs for a Python bot."""
    ignore: tuple[str, ...] = ()
    """Patterns of files that are not part of the bot."""
    memory: Size | None = None
    max_matches: Annotated[int, Field(ge=1)] | None = None
    """The most matches that one process holds at once."""
    concurrency: Concurrency = 1
    """For a bot that mostly waits: how many decisions it can answer in the time of one."""

    def as_json(self) -> str:
        """Returns text that `model_validate_json` reads back."""
        return self.model_dump_json(exclude_defaults=True)

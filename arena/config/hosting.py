"""The [hosting] table of a tournament or competition file."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import AfterValidator, Field

from arena.config.toml import ConfigModel
from arena.config.units import Duration, Size

NO_LIMIT = 1 << 50
# With less, our own start of a bot would fail, and look like a failure of the machine.
_MIN_MEMORY = 16 << 20
NO_CGROUPS_WARNING = (
    "The sandbox is running without cgroups, so the limits of bots are only checked ten times a "
    "second, and a hostile bot can exceed them in between. To use cgroups, leave [hosting] cgroups "
    "on and start arena with: systemd-run --user --scope -p Delegate=yes"
)

ProcessCount = Annotated[int, Field(ge=8, le=1 << 20)]


def _package(text: str) -> str:
    """A cluster's nodes get a package by its name and version, so it can't be a path or a link."""
    with suppress(InvalidRequirement):
        if not Requirement(text).url and not text.endswith((".whl", ".zip", ".tar.gz")):
            return text.strip()
    raise ValueError('Write one name, perhaps with a version: "torch" or "torch==2.8.0"')


class HostingSettings(ConfigModel):
    """Sizes are read only from strings with a unit, so change one with `model_copy`."""

    sandbox: bool = False
    fetch: bool | None = None
    """Whether a bot may download dependencies. By default it may only without the sandbox."""
    memory: Size = 1 << 30
    """For a bot's process, with all that it starts."""
    processes: ProcessCount = 512
    """For a bot's process. Each thread counts as one."""
    disk: Size = 256 << 20
    """For the temporary files of a bot's process in the sandbox."""
    build_time: Annotated[Duration, Field(gt=0)] = 900.0
    """For fetching and building one version."""
    build_memory: Size = 4 << 30
    """For a build in the sandbox."""
    build_disk: Size = 4 << 30
    """For a build in the sandbox, with all that it fetches."""
    cache: Size = 10 << 30
    """The size past which a node drops the builds that it used longest ago."""
    python: Path | None = None
    """An environment, or its interpreter, that runs Python bots in place of arena's own."""
    packages: tuple[Annotated[str, AfterValidator(_package)], ...] = ()
    """What pip installs for every Python bot, whether or not bots may fetch."""
    read_only: tuple[Path, ...] = ()
    """More paths that the sandbox shows, such as a toolchain that arena doesn't know."""
    hidden: tuple[Path, ...] = ()
    """Folders that the sandbox hides although they lie in a path that it shows."""
    fetch_variables: tuple[str, ...] = ()
    """More of the organiser's environment variables that a bot's fetch and build get."""
    cgroups: bool = True
    """Whether to use cgroups where they can be had. Without them, limits are checked by polling."""

    @property
    def is_sandbox_chosen(self) -> bool:
        """False if the sandbox is off only because nobody has asked for it."""
        return self.sandbox or "sandbox" in self.model_fields_set

    @property
    def may_fetch(self) -> bool:
        return not self.sandbox if self.fetch is None else self.fetch

    def with_sandbox(self, sandbox: bool | None) -> Self:
        """None stands for a flag that was not given, and changes nothing."""
        return self if sandbox is None else self.model_copy(update={"sandbox": sandbox})

    def memory_for(self, asked: int | None) -> int:
        """A bot may ask for less than the limit, and for more only without the sandbox."""
        return max(
            _MIN_MEMORY, min(asked or self.memory, self.memory if self.sandbox else NO_LIMIT)
        )

"""Describes a program to run for a bot, with its limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

FILES = "bot"
PACKAGES = "packages"


@dataclass(frozen=True)
class ResourceLimits:
    memory: int
    processes: int
    disk: int
    """For temporary files, in the sandbox."""


@dataclass(frozen=True)
class ProcessSpec:
    arguments: Sequence[str]
    tree: Path
    """Holds the bot's `FILES`, in which it runs, and its Python `PACKAGES`."""
    limits: ResourceLimits
    variables: Mapping[str, str] = field(default_factory=dict)
    home: Path | None = None
    """A permanent home folder. Only a build step has one, and only it may write to `tree`."""
    network: bool = False
    address: str | None = None
    """The referee's address."""
    pipes: bool = False
    """Whether the referee talks to its standard input and output."""
    inputs: Path | None = None
    """One more folder that it may read in the sandbox, at the same path."""
    shown_folder: str = ""
    """What the log calls the folder that it runs in: the author's own path, if that is known."""

    @property
    def plays(self) -> bool:
        """Whether it plays matches, on one core. A build may use every core."""
        return bool(self.address or self.pipes)


@dataclass(frozen=True)
class Paths:
    """The paths as the process sees them. In the sandbox they differ from the real ones."""

    tree: Path
    home: Path
    temporary: Path
    startup: Path
    """The folder of our sitecustomize.py."""
    sdk: Sequence[Path]
    """The folders that contain the SDK's packages."""
    path: Sequence[str]
    address: str | None

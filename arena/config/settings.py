"""The settings that tournaments, duels and competitions have in common."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, StrictBool

from arena.config.hosting import HostingSettings
from arena.config.toml import ConfigModel
from arena.config.units import Duration, Size
from engine.errors import BadInput
from engine.game import format_option
from engine.referee.clock import TimeControl

WORKER_MEMORY = 2 << 30
_DAY = 86400


def usable_cpus() -> int:
    """How many CPUs this process may run on, which affinity or a cpuset can limit."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _as_text(value: Any) -> Any:
    return format_option(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Count = Annotated[int, Field(strict=True, ge=1)]
Concurrency = Annotated[Count, Field(le=512)]
MoveTime = Annotated[Duration, Field(ge=0.001, le=_DAY)]
TimeBank = Annotated[Duration, Field(ge=0, le=_DAY)]
StartTime = Annotated[Duration, Field(ge=0.1, le=_DAY)]


@dataclass(frozen=True)
class WorkerSettings:
    """The settings that are the same for every match of a run."""

    secret: bytes = field(repr=False)
    limits: TimeControl
    hosting: HostingSettings
    memory: int = WORKER_MEMORY
    """The memory that one worker's bot processes may take together."""
    share_cache: bool = True
    """False for untrusted bots, so that no build can see the files of another."""
    notes: bool = False
    """Whether the notes that bots attach to their answers are kept."""
    pin: bool = False
    """Whether a worker may take a CPU for itself and its bots."""


class RunSettings(ConfigModel):
    """Where and under which limits matches are played. A competition file has these keys too."""

    pin_workers: ClassVar[bool] = True
    """False beside a service. Pinned workers would leave its checks and pages waiting for a CPU."""
    share_cache: ClassVar[bool] = True
    """False for untrusted bots, so that no build can see the files of another."""

    out: Path = Path("results")
    seed: Text | None = None
    move_time: MoveTime = TimeControl.move_time
    time_bank: TimeBank = TimeControl.time_bank
    start_time: StartTime = TimeControl.start_time
    workers: Annotated[Count, Field(le=10_000)] | None = None
    worker_memory: Size = WORKER_MEMORY
    ray_address: str | None = None
    notes: StrictBool = False
    hosting: HostingSettings = HostingSettings()

    @property
    def limits(self) -> TimeControl:
        return TimeControl(self.move_time, self.time_bank, self.start_time)

    def resolve_paths(self, file: Path) -> Self:
        """Returns a copy with relative paths resolved against the file's folder."""
        base = file.parent

        def resolve(path: Path) -> Path:
            return (base / path.expanduser()).absolute()

        hosting = self.hosting
        paths = {
            "python": hosting.python and resolve(hosting.python),
            "read_only": tuple(map(resolve, hosting.read_only)),
            "hidden": tuple(map(resolve, hosting.hidden)),
        }
        out = {"out": base / self.out.expanduser()} if "out" in self.model_fields_set else {}
        return self.model_copy(update={**out, "hosting": hosting.model_copy(update=paths)})

    def with_sandbox(self, sandbox: bool | None, fetch: bool | None = None) -> Self:
        flags = {"sandbox": sandbox, "fetch": fetch}
        given = {name: value for name, value in flags.items() if value is not None}
        return self.model_copy(update={"hosting": self.hosting.model_copy(update=given)})

    def check_workers(self) -> None:
        most = max(4 * usable_cpus(), 8)
        if not self.ray_address and self.workers and self.workers > most:
            raise BadInput(
                f"{self.workers} workers are too many for this machine's {usable_cpus()} cores. "
                f"Ask for at most {most}, or join a cluster with --ray-address."
            )

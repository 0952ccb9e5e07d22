"""The settings that tournaments, duels and competitions have in common."""

import os
import sys
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from arena.config.game_folders import GameFiles
from arena.config.hosting import HostingSettings
from arena.config.layout import RESULTS
from arena.config.match_terms import (
    AdjudicationText,
    ClockText,
    MapPatterns,
    Openings,
    clock_control,
    parse_adjudication,
)
from arena.config.toml import ConfigModel
from arena.config.units import DAY, Duration, Size
from arena.starts.load import Sources
from arena.starts.pool import Pools
from engine.errors import BadInput
from engine.game import Board, Defaults, format_option
from engine.referee.clock import TimeControl
from engine.scoresheet import Adjudication

WORKER_MEMORY = 2 << 30
REPLACED_BY_A_CLOCK = frozenset({"move_time", "time_bank"})
_OPENINGS_FOR_A_FEW_MATCHES = 500


def usable_cpus() -> int:
    """How many CPUs this process may run on, which affinity or a cpuset can limit."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check_one_kind_of_time(keys: Set[str]) -> None:
    if "clock" in keys and (others := keys & REPLACED_BY_A_CLOCK):
        raise ValueError(f"A clock replaces {' and '.join(sorted(others))}. Leave one out")


def _as_text(value: Any) -> Any:
    return format_option(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Count = Annotated[int, Field(strict=True, ge=1)]
Concurrency = Annotated[Count, Field(le=512)]
MoveTime = Annotated[Duration, Field(ge=0.001, le=DAY)]
TimeBank = Annotated[Duration, Field(ge=0, le=DAY)]
StartTime = Annotated[Duration, Field(ge=0.1, le=DAY)]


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
    counters: bool = True
    """Whether the totals of the bots' counters are kept."""
    allows_outages: bool = False
    """Whether a bot that is unavailable postpones its group. Otherwise that is a fault."""
    pin: bool = False
    """Whether a worker may take a CPU for itself and its bots."""
    defaults: Defaults = field(default_factory=dict)
    """The folder's defaults, with which a worker reads the name of a board."""
    programs: tuple[GameFiles, ...] = ()
    """The run's games that are programs. A worker gets their archives as it gets a bot's."""
    pools: Pools = field(default_factory=dict)
    adjudication: Adjudication | None = None


class RunSettings(ConfigModel):
    """Where and under which limits matches are played. A competition file has these keys too."""

    is_competition: ClassVar[bool] = False
    """Its bots are not trusted, so their builds share no cache. Its workers are not pinned, since
    the service's checks and pages would then wait for a CPU."""
    keeps_counters: ClassVar[bool] = True

    out: Path = RESULTS
    seed: Text | None = None
    move_time: MoveTime = TimeControl.move_time
    time_bank: TimeBank = TimeControl.time_bank
    start_time: StartTime = TimeControl.start_time
    clock: ClockText | None = None
    adjudicate: AdjudicationText | None = None
    openings: Openings | None = None
    maps: MapPatterns = ()
    workers: Annotated[Count, Field(le=10_000)] | None = None
    worker_memory: Size = WORKER_MEMORY
    ray_address: str | None = None
    notes: StrictBool = False
    hosting: HostingSettings = HostingSettings()

    @model_validator(mode="after")
    def _has_one_kind_of_time(self) -> Self:
        check_one_kind_of_time(self.model_fields_set)
        return self

    @property
    def limits(self) -> TimeControl:
        if self.clock:
            return clock_control(self.clock, self.start_time)
        return TimeControl(self.move_time, self.time_bank, self.start_time)

    @property
    def time_keys(self) -> dict[str, Any]:
        """The keys that `limits` follows from. Without `clock` among them, there is none."""
        names = ["clock"] if self.clock else sorted(REPLACED_BY_A_CLOCK)
        return {name: getattr(self, name) for name in [*names, "start_time"]}

    @property
    def adjudication(self) -> Adjudication | None:
        return parse_adjudication(self.adjudicate) if self.adjudicate else None

    def check_adjudication(self, boards: Sequence[Board]) -> None:
        if self.adjudicate and not any(board.can_stop for board in boards):
            raise BadInput(
                f"{boards[0]} can't be adjudicated. That needs one of OpenSpiel's games in which "
                "two seats take turns, and that is ranked by wins."
            )

    @property
    def starts(self) -> Sources:
        return Sources(self.openings, self.maps)

    def outside_results(self, boards: Sequence[Board]) -> WorkerSettings:
        """For a few matches on these boards that are not stored."""
        self.check_adjudication(boards)
        pools = self.starts.load(boards, {}, most=_OPENINGS_FOR_A_FEW_MATCHES)
        hosting, adjudication = self.hosting_that_hides(), self.adjudication
        return WorkerSettings(b"", self.limits, hosting, pools=pools, adjudication=adjudication)

    def hosting_that_hides(self, *paths: Path) -> HostingSettings:
        """The hosting, in which a sandboxed bot finds no map, no book and none of these paths."""
        hidden = tuple(dict.fromkeys([*self.hosting.hidden, *self.starts.private_paths(), *paths]))
        return self.hosting.model_copy(update={"hidden": hidden})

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
        resolved = out | vars(self.starts.relative_to(base.absolute()))
        return self.model_copy(update={**resolved, "hosting": hosting.model_copy(update=paths)})

    def with_sandbox(self, sandbox: bool | None) -> Self:
        return self.model_copy(update={"hosting": self.hosting.with_sandbox(sandbox)})

    def check_workers(self) -> None:
        most = max(4 * usable_cpus(), 8)
        if not self.ray_address and self.workers and self.workers > most:
            raise BadInput(
                f"{self.workers} workers are too many for this machine's {usable_cpus()} cores. "
                f"Ask for at most {most}, or join a cluster with --ray-address."
            )

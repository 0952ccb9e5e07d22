"""Limits, measures and pauses a bot through Linux's control groups, of either version."""

import os
import re
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

_V1_CONTROLLERS = ("memory", "pids", "cpu", "cpuacct", "freezer")
_LEAF = "arena-main"
_LOCAL_EVENTS = "pids.events.local"


class Cgroup(ABC):
    """One control group, which in version 1 is a folder for each controller."""

    _PROCS_FILE: str
    _FREEZER: tuple[str, bytes, bytes]
    _CLOCK: str

    def __init__(self, folders: Mapping[str, Path]) -> None:
        self._folders = folders
        self.folders = list(dict.fromkeys(folders.values()))
        self._open: dict[str, int] = {}

    @property
    def cgroup_procs_files(self) -> list[Path]:
        """The files to which a process with one thread writes 0, to join."""
        return [folder / self._PROCS_FILE for folder in self.folders]

    def child(self, name: str) -> "Cgroup":
        """Returns a group within this one. `make` creates it."""
        return type(self)({key: folder / name for key, folder in self._folders.items()})

    def make(self) -> None:
        for folder in self.folders:
            folder.mkdir()

    def remove(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1])
        try:
            for folder in self.folders:
                folder.rmdir()
        except OSError:  # It has groups inside, or was only partly made.
            remove_all(self.folders)

    def freeze(self, frozen: bool) -> None:
        name, thaw, freeze = self._FREEZER
        os.pwrite(self._descriptor(name, os.O_WRONLY), freeze if frozen else thaw, 0)

    def try_to_use(self) -> bool:
        """Makes this group, and returns whether it can hold working groups for bots."""
        trial = self.child("trial")
        try:
            self.make()
            self.allow_children()
            trial.make()
            trial.limit(1 << 30, 8)
            trial.freeze(False)
            trial.cpu_time()
            trial.lost_a_process_for_memory()
            trial.reached_its_memory()
            trial.was_refused_a_process()
        except (OSError, LookupError, ValueError):
            return False
        finally:
            trial.remove()
        return True

    def was_refused_a_process(self) -> bool:
        """In version 1 and on older kernels, the limit of a parent group may be the cause."""
        return self._counters("pids.events")["max"] > 0

    def reached_its_processes(self) -> bool:
        """Whether it was this group's own limit that refused it a process."""
        own = self._path("pids.max").parent
        limit = int((own / "pids.max").read_text())
        with suppress(FileNotFoundError):
            return int((own / "pids.peak").read_text()) >= limit
        # Linux before 6.1 records no peak. We check that each parent has room for the whole limit.
        missing = limit - int((own / "pids.current").read_text())
        return all(
            int((file.parent / "pids.current").read_text()) + missing <= int(parent_limit)
            for file in self._files_above("pids.max")
            if (parent_limit := file.read_text().strip()) != "max"
        )

    def refusals_above(self) -> int:
        """How often the limits of parent groups have refused a process, where Linux counts it."""
        return sum(int(file.read_text().split()[1]) for file in self._files_above(_LOCAL_EVENTS))

    @abstractmethod
    def allow_children(self) -> None:
        """Prepares it to hold a group for each bot."""

    @abstractmethod
    def limit(self, memory: int, processes: int) -> None: ...

    @abstractmethod
    def cpu_time(self) -> float: ...

    @abstractmethod
    def lost_a_process_for_memory(self) -> bool:
        """Whether the kernel killed a process because the group or the machine had no memory."""

    @abstractmethod
    def reached_its_memory(self) -> bool: ...

    def _path(self, name: str) -> Path:
        return self._folders.get(name.partition(".")[0], self._folders["memory"]) / name

    def _files_above(self, name: str) -> list[Path]:
        files = (parent / name for parent in self._path(name).parent.parents)
        return [file for file in files if file.exists()]

    def _descriptor(self, name: str, mode: int) -> int:
        """Returns a descriptor that stays open, for files that are used with every message."""
        if name not in self._open:
            self._open[name] = os.open(self._path(name), mode)
        return self._open[name]

    def _clock(self) -> bytes:
        return os.pread(self._descriptor(self._CLOCK, os.O_RDONLY), 64, 0)

    def _set(self, name: str, value: object, *, optional: bool = False) -> None:
        if not optional or self._path(name).exists():
            with open(self._path(name), "wb", 0) as file:
                file.write(str(value).encode())

    def _counters(self, name: str) -> dict[str, int]:
        with open(self._path(name), "rb", 0) as file:
            words = file.read().decode().split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))


class CgroupV1(Cgroup):
    # Moving one thread avoids the machine-wide lock that cgroup.procs takes.
    _PROCS_FILE = "tasks"
    _FREEZER = "freezer.state", b"THAWED", b"FROZEN"
    _CLOCK = "cpuacct.usage"

    def allow_children(self) -> None:
        # The kernel patches its own code when the machine's first group freezes and when its last
        # thaws, which takes a millisecond. An empty group that stays frozen avoids that cost.
        anchor = self._folders["freezer"] / "anchor"
        anchor.mkdir()
        (anchor / "freezer.state").write_text("FROZEN")

    def limit(self, memory: int, processes: int) -> None:
        self._set("memory.limit_in_bytes", memory)
        self._set("memory.memsw.limit_in_bytes", memory, optional=True)
        self._set("memory.swappiness", 0)
        self._set("pids.max", processes)

    def cpu_time(self) -> float:
        return int(self._clock()) / 1e9

    def lost_a_process_for_memory(self) -> bool:
        return self._counters("memory.oom_control").get("oom_kill", 0) > 0

    def reached_its_memory(self) -> bool:
        peak, limit = (
            int(self._path(f"memory.{name}_in_bytes").read_text())
            for name in ("max_usage", "limit")
        )
        return peak >= 0.9 * limit  # Memory is charged in batches, so the peak can be lower.


class CgroupV2(Cgroup):
    _PROCS_FILE = "cgroup.procs"
    _FREEZER = "cgroup.freeze", b"0", b"1"
    _CLOCK = "cpu.stat"

    def allow_children(self) -> None:
        # Before version 252, systemd doesn't give users the cpu controller. Limits work without it.
        has_cpu = "cpu" in self._path("cgroup.controllers").read_text().split()
        self._set("cgroup.subtree_control", "+memory +pids +cpu" if has_cpu else "+memory +pids")

    def limit(self, memory: int, processes: int) -> None:
        self._set("memory.max", memory)
        self._set("memory.swap.max", 0, optional=True)
        self._set("memory.oom.group", 1)
        self._set("pids.max", processes)

    def cpu_time(self) -> float:
        return int(self._clock().split()[1]) / 1e6

    def lost_a_process_for_memory(self) -> bool:
        return self._counters("memory.events")["oom_kill"] > 0

    def reached_its_memory(self) -> bool:
        return self._counters("memory.events")["oom"] > 0


def own_cgroup() -> Cgroup | None:
    """Returns this process's group. Bots' groups go inside it, so that its limits apply to them."""
    try:
        folders = _own_folders()
        if all(name in folders for name in _V1_CONTROLLERS):
            return CgroupV1({name: folders[name] for name in _V1_CONTROLLERS})
        if "" in folders:
            group = CgroupV2({"memory": _move_to_leaf(folders[""])})
            group.allow_children()
            return group
    except OSError:
        pass
    return None


def thaw_all(folders: Iterable[Path]) -> None:
    """In version 1 a frozen process doesn't die, even of SIGKILL, until it is thawed."""
    name, thaw, _ = CgroupV1._FREEZER
    for folder in folders:
        for group in _with_inner(folder):
            with suppress(OSError), open(os.path.join(group, name), "r+b", 0) as state:
                state.write(thaw)


def remove_all(folders: Iterable[Path]) -> None:
    for folder in folders:
        for group in _with_inner(folder):
            with suppress(OSError):
                os.rmdir(group)


def _with_inner(folder: Path) -> list[str]:
    return [group for group, _, _ in os.walk(folder, topdown=False)]


def _own_folders() -> dict[str, Path]:
    """Returns our folder for each controller of version 1, and under "" the one of version 2."""
    paths: dict[str, Path] = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, place = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), Path(place))
    folders = {}
    for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
        _, _, _, root, point, *_, kind, _, options = map(_unescape, line.split(" "))
        for name in {"cgroup": options.split(","), "cgroup2": [""]}.get(kind, []):
            if name in paths and paths[name].is_relative_to(root):
                folders[name] = point / paths[name].relative_to(root)
    return folders


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field)


def _move_to_leaf(folder: Path) -> Path:
    """Moves a delegated group's processes to a leaf, so that it can have other subgroups.

    A group that was not delegated to us is left as it is.
    """
    if folder.name == _LEAF:
        return folder.parent
    if _is_delegated(folder):
        (folder / _LEAF).mkdir(exist_ok=True)
        for _ in range(10):  # They may be forking.
            for pid in (folder / "cgroup.procs").read_text().split():
                with suppress(ProcessLookupError):
                    (folder / _LEAF / "cgroup.procs").write_text(pid)
    return folder


def _is_delegated(folder: Path) -> bool:
    """Whether the group belongs to a systemd unit with Delegate=yes."""
    marks = os.listxattr(folder) if sys.platform == "linux" else []
    if "user.delegate" in marks or "trusted.delegate" in marks:
        return True
    if folder.suffix not in (".scope", ".service") or not os.access(folder, os.W_OK):
        return False
    # A user's own systemd sets no mark, and before version 251 only root can read one.
    is_users = any(parent.match("user@*.service") for parent in folder.parents)
    manager = "--user" if is_users else "--system"
    query = ["systemctl", manager, "show", "--property=Delegate", "--value", "--", folder.name]
    answer = subprocess.run(query, stdin=subprocess.DEVNULL, capture_output=True)
    return answer.stdout.strip() == b"yes"

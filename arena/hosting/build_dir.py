"""The folder in which a bot's versions are built, one after another.

Cargo, make and CMake know what is fresh by paths and times. So each version is built at the same
path, over the last, and only the files that differ are touched. A snapshot of the result is played.
"""

import json
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.hosting import safe_fs
from arena.hosting.process_spec import FILES, PACKAGES


class IncrementalBuildDir:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tree = folder / "work"
        self.home = folder / "home"
        self._saved = folder / "resting"
        self._notes = folder / "notes.json"
        self._sources: list[str] = []
        self._snapshot: str | None = None
        self.installed: Sequence[str] = []
        """The requirements that its packages meet."""

    def open(self, sources: Path, settings: Mapping[str, Path]) -> None:
        """Brings in a version's files, and the organiser's settings files for its home."""
        # One that is there was cut short, and may hold half a file that make would take as fresh.
        safe_fs.remove(self.tree)
        given: list[str] = []
        if self._saved.exists():
            self._saved.rename(self.tree)
            notes = json.loads(self._notes.read_text())
            self._sources, self._snapshot, self.installed, given = notes
        for folder in (self.tree / FILES, self.tree / PACKAGES, self.home):
            folder.mkdir(parents=True, exist_ok=True)
        files = {
            name: sources / name
            for name, status in safe_fs.walk(sources)
            if stat.S_ISREG(status.st_mode)
        }
        _bring_in(files, self.tree / FILES, self._sources)
        _bring_in(settings, self.home, given)
        self._sources, self._given = list(files), list(settings)

    def publish(self, target: Path, final: Path) -> None:
        """Copies the result to `target`, which will be renamed to `final`."""
        safe_fs.snapshot(self.tree, target, Path(self._snapshot) if self._snapshot else None)
        self._snapshot = str(final)

    def close(self) -> None:
        """Keeps the work for the next version, under another name.

        A build that has this path baked in then fails at once, rather than playing with the files
        of whichever version was built last.
        """
        notes = [self._sources, self._snapshot, self.installed, self._given]
        with self._notes.open("w") as file:
            json.dump(notes, file)
            file.flush()
            os.fsync(file.fileno())
        self.tree.rename(self._saved)


def _bring_in(files: Mapping[str, Path], folder: Path, earlier: Sequence[str]) -> None:
    for name in set(earlier) - files.keys():
        safe_fs.remove(safe_fs.clear_way(folder, name))
    for name, source in files.items():
        safe_fs.update(source, folder, name)

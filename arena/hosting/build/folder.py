"""The folder in which a bot's versions are built, one after another.

Cargo, make and CMake use paths and times to decide what to rebuild. So each version is built at the
same path, over the last one, and only files that differ are touched. Bots run from a snapshot.
"""

import json
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.hosting.files import safe_fs
from arena.hosting.process.spec import FILES, PACKAGES


class IncrementalBuildDir:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tree = folder / "work"
        self.home = folder / "home"
        self._saved = folder / "saved"
        self._notes = folder / "notes.json"
        self._sources: list[str] = []
        self._snapshot: str | None = None
        self.installed: Sequence[str] = []
        """The requirements that its packages meet."""

    def open(self, sources: Path, settings: Mapping[str, Path]) -> None:
        """Copies in a version's files, and puts the organiser's settings files in its home."""
        # If the tree exists, a build was interrupted, and make might trust a half-written file.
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
        _sync(files, self.tree / FILES, self._sources)
        _sync(settings, self.home, given)
        self._sources, self._given = list(files), list(settings)

    def publish(self, target: Path, final: Path) -> None:
        """Copies the result to `target`, which will be renamed to `final`."""
        safe_fs.snapshot(self.tree, target, Path(self._snapshot) if self._snapshot else None)
        self._snapshot = str(final)

    def close(self) -> None:
        """Keeps the work for the next version, under another name.

        A build that has stored this path then fails at once. Otherwise it would use the files
        of whichever version was built last.
        """
        notes = [self._sources, self._snapshot, self.installed, self._given]
        with self._notes.open("w") as file:
            json.dump(notes, file)
            file.flush()
            os.fsync(file.fileno())
        self.tree.rename(self._saved)


def _sync(files: Mapping[str, Path], folder: Path, earlier: Sequence[str]) -> None:
    for name in set(earlier) - files.keys():
        safe_fs.remove(safe_fs.clear_way(folder, name))
    for name, source in files.items():
        safe_fs.update(source, folder, name)

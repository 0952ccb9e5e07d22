"""Copies a competition's folder while its service runs.

The service survives being killed at any moment, so the copy has to show the folder at one moment.
Most files never change, and are copied first. Then the registry is locked for as long as it takes
to copy what has changed meanwhile, and to open a snapshot of each database.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from arena.competition.new_folder import new_folder
from arena.config.layout import (
    DATABASE,
    FINALS_LOCK,
    LOCK,
    PUBLISH_LOCK,
    REGISTRY,
    UPLOADED_BOT,
    UPLOADS,
)
from arena.store.database import translate_errors
from engine.errors import ArenaError, BadInput

_DATABASES = DATABASE, REGISTRY
_NOT_COPIED = {LOCK, PUBLISH_LOCK, FINALS_LOCK} | {
    name + end for name in _DATABASES for end in ("-wal", "-shm", "-journal")
}
_BUSY_SECONDS = 30
_SKIPPED_DEALS = 10**9
"""Teams see the deals that are played after a backup, so a restored ladder must not use them."""


def back_up(folder: Path, target: Path) -> None:
    """Makes `target` a copy of the folder. It appears only once it is complete."""
    folder, target = folder.resolve(), target.resolve()
    if not any((folder / name).is_file() for name in _DATABASES):
        raise BadInput(f'There is no competition in "{folder}". Name its file or its folder.')
    if target.is_relative_to(folder):
        raise BadInput(f'"{target}" is inside the folder to be copied. Choose one outside it.')
    with new_folder(target) as draft, ExitStack() as stack:
        copier = _Copier(folder, draft)
        copier.update()
        with _locked(folder / REGISTRY):
            databases = copier.update()
            snapshots = {path: stack.enter_context(_snapshot(folder / path)) for path in databases}
            # An archive is written before the row that names it, so none of those is missing now.
            if copier.add_archives() != databases:
                raise ArenaError("A ladder or a final began during the backup. Run it again.")
        for path, snapshot in snapshots.items():
            _save(snapshot, folder / path, draft / path)


class _Copier:
    """Copies every file but the databases. Its methods return the paths of those."""

    def __init__(self, source: Path, target: Path) -> None:
        self._source, self._target = source, target
        self._copied: dict[Path, tuple[int, int]] = {}
        """The size and the time of each file, as they were when it was copied."""

    def update(self) -> set[Path]:
        files, databases = self._list()
        for path in self._copied.keys() - files:
            (self._target / path).unlink(missing_ok=True)
            del self._copied[path]
        for path in files:
            self._copy(path)
        return databases

    def add_archives(self) -> set[Path]:
        files, databases = self._list()
        for path in files:
            if path.suffix == ".tar":
                self._copy(path)
        return databases

    def _list(self) -> tuple[set[Path], set[Path]]:
        # The rest of an upload's folder is what the service is still unpacking.
        found = list(self._source.glob(f"{UPLOADS}/*/{UPLOADED_BOT}/*.tar"))
        walk = os.walk(self._source, onerror=_unless_missing, followlinks=True)
        for parent, folders, names in walk:
            folders[:] = [name for name in folders if name != UPLOADS and name[:7] != ".draft-"]
            links = [name for name in folders if self._is_inner_link(Path(parent, name))]
            folders[:] = set(folders).difference(links)
            found += [Path(parent, name) for name in names + links if name not in _NOT_COPIED]
        paths = {path.relative_to(self._source) for path in found}
        databases = {path for path in paths if path.name in _DATABASES}
        return paths - databases, databases

    def _is_inner_link(self, path: Path) -> bool:
        """A link within the folder stays a link. What any other link leads to is copied."""
        if not path.is_symlink() or path.readlink().is_absolute():
            return False
        return Path(os.path.normpath(path.parent / path.readlink())).is_relative_to(self._source)

    def _copy(self, path: Path) -> None:
        source, target = self._source / path, self._target / path
        with suppress(FileNotFoundError):  # The service has deleted it, so it is not needed.
            status = source.lstat()
            if self._copied.get(path) != (state := (status.st_size, status.st_mtime_ns)):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)  # A link can't be written over.
                shutil.copyfile(source, target, follow_symlinks=not self._is_inner_link(source))
                self._copied[path] = state


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _connect(path: Path) -> closing[sqlite3.Connection]:
    """Opens a database as it is. A backup must not upgrade what it copies."""
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", _BUSY_SECONDS, uri=True))


@contextmanager
def _locked(registry: Path) -> Iterator[None]:
    """Makes every writer of the registry wait. A tournament's folder has no registry."""
    with ExitStack() as stack:
        if registry.exists():
            with translate_errors(registry):
                stack.enter_context(_connect(registry)).execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def _snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    with translate_errors(path), _connect(path) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
        yield connection


def _save(snapshot: sqlite3.Connection, source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with translate_errors(target), closing(sqlite3.connect(target)) as copy:
        snapshot.backup(copy)
        with translate_errors(source):
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise BadInput(f'"{source}" is damaged, so no backup was made. Keep the last one.')
        if source.name == REGISTRY:
            with copy:
                copy.execute("UPDATE deals SET next = next + ?", [_SKIPPED_DEALS])
                # The original may publish a final that is in progress, and its secret with it.
                if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'finals'").fetchone():
                    copy.execute("UPDATE finals SET state = 'abandoned' WHERE state = 'playing'")

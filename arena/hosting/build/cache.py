"""A node's folder of builds, which its workers share."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock, Timeout

from arena.hosting.files import safe_fs

GRACE = 3600.0
"""Seconds after its last use in which an entry is never dropped."""
_FORMAT = 2
_SIZE = "size"


class Cache:
    """Entries are folders. A process must hold an entry's lock to change it."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self.folder = folder
        self._entries, self._locks = folder / "builds", folder / "locks"
        self._capacity = capacity

    def entry(self, *identity: object) -> Path:
        key = json.dumps([_FORMAT, *identity], default=str).encode()
        return self._entries / blake2b(key, digest_size=12).hexdigest()

    @asynccontextmanager
    async def locked(self, entry: Path) -> AsyncIterator[None]:
        """Holds the entry's lock. The system releases it if the worker dies."""
        for folder in (self._entries, self._locks):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        lock = self._lock(entry)
        while not _try(lock):
            await asyncio.sleep(0.05)
        try:
            yield
        finally:
            lock.release()

    def touch(self, entry: Path) -> None:
        with suppress(OSError):
            os.utime(entry)

    def record_size(self, entry: Path) -> None:
        """Stores an entry's size, so that `trim` doesn't have to measure every entry."""
        (entry / _SIZE).write_text(str(safe_fs.size_of(entry)))

    def trim(self) -> None:
        """Drops the entries that were used longest ago, until the rest fit."""
        entries = []
        for entry in self._entries.iterdir():
            with suppress(OSError):
                entries.append((entry.stat().st_mtime, _size(entry), entry))
        excess = sum(size or 0 for _, size, _ in entries) - self._capacity
        for used, size, entry in sorted(entries, key=lambda row: row[0]):
            if time.time() - used < GRACE:
                break
            if (excess > 0 or size is None) and self._drop(entry, used):
                excess -= size or 0

    def _drop(self, entry: Path, used: float) -> bool:
        if not _try(lock := self._lock(entry)):
            return False
        try:
            if entry.stat().st_mtime != used:
                return False
            # It is renamed first, so that a crash can't leave part of an entry under its name.
            renamed = entry.with_suffix(".dropped")
            if renamed != entry:
                safe_fs.remove(renamed)
            safe_fs.remove(entry.rename(renamed))
        except OSError:
            return False
        finally:
            lock.release()
        return True

    def _lock(self, entry: Path) -> FileLock:
        return FileLock(self._locks / entry.stem)


def _try(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def _size(entry: Path) -> int | None:
    """Returns None for an unfinished build or a working copy, which are dropped when unused."""
    try:
        return int((entry / _SIZE).read_text())
    except (OSError, ValueError):
        return None

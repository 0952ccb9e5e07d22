"""Gives bots that run without the sandbox a copy of their build, since they can write to it."""

import asyncio
import os
import time
from collections.abc import Iterable
from pathlib import Path

from arena.hosting.build.builder import Built
from arena.hosting.build.cache import Cache
from arena.hosting.files import safe_fs
from arena.hosting.files.threads import in_thread
from arena.hosting.process.spec import FILES, PACKAGES
from engine.referee.process import HostError


class WorkingCopies:
    """One host's copies. They are kept in the cache, which drops those that a dead host left."""

    def __init__(self, cache: Cache, host_name: str) -> None:
        self._cache, self._host_name = cache, host_name
        self._last_used: dict[Path, float] = {}
        self._lock = asyncio.Lock()

    async def tree_for(self, built: Built) -> Path:
        """Returns the copy of `built.tree`, and makes it if needed. Raises HostError."""
        copy = self._path(built)
        async with self._lock:
            if copy not in self._last_used or not copy.exists():
                try:
                    await in_thread(_make_copy, built.tree, copy)
                except OSError as error:
                    await in_thread(safe_fs.remove, copy)
                    raise HostError(f'Cannot copy a bot to "{copy}": {error}.') from error
            self._last_used[copy] = time.monotonic()
        self._cache.touch(copy)
        return copy

    async def remove_unused(self, in_use: Iterable[Built] = (), min_age: float = 0.0) -> None:
        async with self._lock:
            needed = set(map(self._path, in_use))
            for copy, used in list(self._last_used.items()):
                if copy in needed or time.monotonic() - used < min_age:
                    self._cache.touch(copy)
                else:
                    del self._last_used[copy]
                    await in_thread(safe_fs.remove, copy)

    def _path(self, built: Built) -> Path:
        return self._cache.entry("copy", self._host_name, built.entry.name)


def _make_copy(tree: Path, copy: Path) -> None:
    safe_fs.remove(copy)
    copy.mkdir()
    safe_fs.snapshot(tree / FILES, copy / FILES, None)
    # Installed packages can take gigabytes, so they are linked where the system has links.
    if os.name == "posix":
        (copy / PACKAGES).symlink_to(tree / PACKAGES)
    else:
        safe_fs.snapshot(tree / PACKAGES, copy / PACKAGES, None)

"""Caches leaderboards in the user's cache folder, so that reading never changes a results folder.

An entry is named by a hash of the results, the options and the rating code. It can't be stale.
"""

import hashlib
import logging
import os
import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from arena.config.cache import cache_folder
from leaderboards import rating
from leaderboards.rating.leaderboard import Leaderboard

MAX_BYTES = 64 << 20
"""The size to which the older entries are trimmed when a new one is saved."""

logger = logging.getLogger(__name__)


def cached(compute: Callable[[], Leaderboard], inputs: Iterable[bytes | memoryview]) -> Leaderboard:
    """Calls `compute`, unless it has been called for the same inputs before."""
    digest = hashlib.sha256(_source_code())
    for part in inputs:
        digest.update(part)
    path = cache_folder(os.environ, Path.home()) / "leaderboards" / digest.hexdigest()
    try:
        leaderboard: Leaderboard = pickle.loads(path.read_bytes())
        return leaderboard
    except Exception as error:  # A damaged pickle can raise almost anything.
        logger.debug("There is no usable leaderboard in %s: %r", path, error)
    leaderboard = compute()
    with suppress(OSError):  # Without a cache, the next command is only slower.
        _save(path, pickle.dumps(leaderboard))
    return leaderboard


def _source_code() -> bytes:
    folders = Path(rating.__file__).parent, Path(__file__).parent
    return b"".join(
        path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))
    )


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    size = 0
    for entry in sorted(path.parent.iterdir(), key=os.path.getmtime, reverse=True):
        size += entry.stat().st_size
        if size > MAX_BYTES:
            entry.unlink()
    # A pickle that is only partly written does not load, so readers need no lock.
    path.write_bytes(content)

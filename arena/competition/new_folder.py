"""Writes a folder that appears whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from engine.errors import BadInput

_PREFIX, _DRAFT, _LOCK = ".unfinished-", "draft", "lock"


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Gives a folder that only this user can read. It becomes `target` if nothing fails."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f'"{target}" exists and is not an empty folder. Name a new one with --to.')
    target.parent.mkdir(parents=True, exist_ok=True)
    _delete_abandoned(target.parent)
    with (
        tempfile.TemporaryDirectory(dir=target.parent, prefix=_PREFIX) as scratch,
        FileLock(Path(scratch, _LOCK)),
    ):
        draft = Path(scratch, _DRAFT)
        draft.mkdir(0o700)
        yield draft
        with suppress(FileNotFoundError):
            target.rmdir()
        draft.rename(target)


def _delete_abandoned(parent: Path) -> None:
    """Deletes what killed commands have left. One that is still running holds its lock."""
    for scratch in list(parent.glob(f"{_PREFIX}*")):
        with suppress(OSError):  # It is locked, or another user's.
            if not scratch.is_symlink() and (scratch / _DRAFT).is_dir():
                with FileLock(scratch / _LOCK, timeout=0):
                    shutil.rmtree(scratch / _DRAFT)
                shutil.rmtree(scratch)

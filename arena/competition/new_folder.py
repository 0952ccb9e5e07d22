"""Writes a folder that appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import BadInput


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Gives a folder that only this user can read. It becomes `target` if nothing fails."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f'"{target}" exists and is not an empty folder. Name a new one with --to.')
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".unfinished-") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(0o700)
        yield draft
        with suppress(FileNotFoundError):
            target.rmdir()
        draft.rename(target)

"""Reads the files of a submission for a person, without unpacking or running them."""

import tarfile
from dataclasses import dataclass
from itertools import islice

from arena.competition.errors import NotFound
from arena.competition.intake.kept import archive_of
from arena.competition.registry.records import Submission
from arena.competition.registry.registry import Registry
from arena.packages.manifest import FILE_NAME

MAX_FILES, MAX_BYTES = 500, 256 << 10


@dataclass(frozen=True)
class Reading:
    sizes: dict[str, int]
    """Of its first `MAX_FILES` files, by their names."""
    name: str
    text: str | None
    """That file's contents, or None if it is not text or is over `MAX_BYTES`."""


def read_file(registry: Registry, submission: Submission, name: str = "") -> Reading | None:
    """Returns None if its files are no longer kept. The default file is the one that it runs."""
    if (archive := archive_of(registry, submission)) is None:
        return None
    with tarfile.open(archive) as tar:
        # A file's name may hold bytes that are not text.
        files = {
            each.name.encode(errors="replace").decode(): each for each in islice(tar, MAX_FILES)
        }
        run = [word.removeprefix("./") for word in submission.package.manifest.run]
        likely = [*reversed(run), FILE_NAME, *files]
        name = name or next(filter(files.__contains__, likely))
        if name not in files:
            raise NotFound(f"Submission {submission.number} has no such file.")
        file = tar.extractfile(files[name]) if files[name].size <= MAX_BYTES else None
        text = _as_text(file.read()) if file else None
    return Reading({name: each.size for name, each in files.items()}, name, text)


def _as_text(data: bytes) -> str | None:
    return None if b"\0" in data else data.decode("utf-8-sig", errors="replace")

"""Where the files of each submission are kept. Of those that failed, only the newest are."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import chain
from pathlib import Path

from arena.competition.registry import submissions
from arena.competition.registry.records import Submission
from arena.competition.registry.registry import Registry
from arena.config.layout import ARCHIVES, FAILED, UPLOADED_BOT, UPLOADS
from arena.packages.archive import ArchiveStore


def archive_of(registry: Registry, submission: Submission) -> Path | None:
    """Returns None for a submission that is no longer kept."""
    package = submission.package
    stores = chain(
        [_uploaded(registry, submission), ArchiveStore(registry.folder / ARCHIVES)],
        _failed(registry, package.name),
    )
    return next(filter(Path.is_file, (store.path(package) for store in stores)), None)


def keep_failed(registry: Registry, submission: Submission, limit: int) -> None:
    """Keeps an upload that has failed. The team's newest that fit in `limit` bytes remain."""
    team, uploaded = submission.package.name, _uploaded(registry, submission)
    failed = list(_failed(registry, team))
    if uploaded.path(submission.package).is_file():
        failed[0].copy_from(uploaded, submission.package)
    sent = submissions.of_team(registry, team)
    newest_first = dict.fromkeys(store.path(each.package) for each in sent for store in failed)
    for path in filter(Path.is_file, newest_first):
        if (size := path.stat().st_size) <= limit:
            limit -= size
        else:
            path.unlink()


def _uploaded(registry: Registry, submission: Submission) -> ArchiveStore:
    return ArchiveStore(registry.folder / UPLOADS / submission.upload / UPLOADED_BOT)


def _failed(registry: Registry, team: str) -> Iterator[ArchiveStore]:
    """The team has a folder for its name, and then one for each name that it had before."""
    for name in (team, *(old for old, now in registry.former_names().items() if now == team)):
        # A team's name may hold characters that a folder's name can't.
        folder = blake2b(name.encode(), digest_size=8).hexdigest()
        yield ArchiveStore(registry.folder / FAILED / folder)

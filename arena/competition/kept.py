"""Where the files of each submission are kept. Of those that failed, only the newest are."""

from hashlib import blake2b
from pathlib import Path

from arena.competition.registry import Registry, Submission
from arena.config.layout import ARCHIVES, FAILED, UPLOADED_BOT, UPLOADS
from arena.packages.archive import ArchiveStore


def all_submissions(registry: Registry) -> list[Submission]:
    """Returns the submissions of all teams, in the order in which they arrived."""
    return registry.submissions_where("true ORDER BY received, number")


def archive_of(registry: Registry, submission: Submission) -> Path | None:
    """Returns None for a failed submission that is no longer kept."""
    package = submission.package
    stores = (
        _uploaded(registry, submission),
        ArchiveStore(registry.folder / ARCHIVES),
        _failed(registry, package.name),
    )
    return next(filter(Path.is_file, (store.path(package) for store in stores)), None)


def keep_failed(registry: Registry, submission: Submission, limit: int) -> None:
    """Keeps an upload that has failed. The team's newest that fit in `limit` bytes remain."""
    team, uploaded = submission.package.name, _uploaded(registry, submission)
    failed = _failed(registry, team)
    if uploaded.path(submission.package).is_file():
        failed.copy_from(uploaded, submission.package)
    newest_first = registry.submissions_where("team = ? ORDER BY number DESC", team)
    for path in filter(Path.is_file, dict.fromkeys(failed.path(s.package) for s in newest_first)):
        if (size := path.stat().st_size) <= limit:
            limit -= size
        else:
            path.unlink()


def _uploaded(registry: Registry, submission: Submission) -> ArchiveStore:
    return ArchiveStore(registry.folder / UPLOADS / submission.upload / UPLOADED_BOT)


def _failed(registry: Registry, team: str) -> ArchiveStore:
    # A team's name may hold characters that a folder's name can't.
    return ArchiveStore(
        registry.folder / FAILED / blake2b(team.encode(), digest_size=8).hexdigest()
    )

"""Keeps each team's qualified versions within its quota, by deleting the files of old ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from arena.competition.ledger import Ledger
from arena.competition.registry import finals, submissions
from arena.competition.registry.records import Receipt, SubmissionState
from arena.competition.registry.registry import Registry
from arena.competition.rules.entries import entry
from arena.competition.rules.rounds import Round
from arena.config.calendar import ExtraTime, after
from arena.config.layout import ARCHIVES
from arena.packages.archive import ArchiveStore

_ALWAYS_KEPT = 2
"""The newest versions. The one that was just replaced may still be in a match."""
_USUAL_EXTRA_TIMES = [ExtraTime(days=days) for days in range(1, 8)]


def enforce_quota(
    registry: Registry, rounds: Sequence[Round], team: str, quota: int, house_files: Collection[str]
) -> None:
    """What counts is kept whatever its size, and then the newest versions that fit.

    The versions that extra time could still make count have a second quota of the same size.
    No other thread may add a version meanwhile, since teams with the same files share an archive.
    """
    with registry.transaction():
        ledger = Ledger(registry, rounds, registry.team(team))
        qualified = [each for each in ledger.sent(team) if each.state is SubmissionState.QUALIFIED]
        newest_first = list(dict.fromkeys(each.files for each in reversed(qualified)))
        needed = {*newest_first[:_ALWAYS_KEPT], *_counting(ledger, team)}
        may_count = (each for each in _after_deadlines(rounds, qualified) if each not in needed)
        kept = {
            *needed,
            *_fitting(registry.folder, [*needed, *newest_first], quota),
            *_fitting(registry.folder, may_count, quota),
        }
        deleted = [files for files in newest_first if files not in kept]
        for files in deleted:
            submissions.mark_deleted(registry, team, files, is_deleted=True)
    for files in deleted:
        if files not in house_files and not submissions.is_kept(registry, files):
            for folder in {registry.folder, *(round.folder for round in rounds)}:
                _archive(folder, files).unlink(missing_ok=True)


def _counting(ledger: Ledger, name: str) -> set[str]:
    """The files of the team's entries, and of the last that were on time.

    Extra time can be taken back, so that is both with it and without it.
    """
    team, sent = ledger.teams[name], ledger.sent(name)
    entries: list[Receipt | None] = []
    for round in ledger.rounds:
        on_time = [each for each in sent if round.is_on_time(team, each.received)]
        by_deadline = [each for each in sent if not round.is_over(each.received)]
        entries += [entry(round, team, each) for each in (sent, on_time, by_deadline)]
    played = (attempt.entries.get(name) for attempt in finals.attempts(ledger.registry))
    return {each.files for each in entries if each} | {each.files for each in played if each}


def _after_deadlines(rounds: Sequence[Round], qualified: Sequence[Receipt]) -> Iterator[str]:
    """The files that would be the entry after each usual extra time, the latest round's first."""
    for deadline in filter(None, (round.deadline for round in reversed(rounds))):
        for time in _USUAL_EXTRA_TIMES:
            start, end = deadline.timestamp(), after(deadline, time).timestamp()
            yield from [each.files for each in qualified if start < each.received <= end][-1:]


def _fitting(folder: Path, best_first: Iterable[str], quota: int) -> Iterator[str]:
    for files in dict.fromkeys(best_first):
        path = _archive(folder, files)
        quota -= path.stat().st_size if path.is_file() else 0
        if quota >= 0:
            yield files


def _archive(folder: Path, files: str) -> Path:
    return ArchiveStore(folder / ARCHIVES).path_of(files)

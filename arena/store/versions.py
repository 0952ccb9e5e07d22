"""Finds the version of a bot that NAME@previous or NAME@HASH means."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from arena.config.layout import DUELS, RESULTS
from arena.packages.archive import ArchiveStore
from arena.packages.origin import is_from_competition, is_only_a_built_in
from arena.packages.resolve import BotResolver
from arena.packages.version import BotVersion
from arena.store.reader import ResultsReader, read_if_any
from arena.store.records import StoredVersion
from arena.store.writer import ResultsWriter
from engine.errors import BadInput, unknown_name_error

_REJECTED = "rejected"


@contextmanager
def open_resolver(results: Path = RESULTS) -> Iterator[BotResolver]:
    """Packs one command's bots into a temporary folder, so that bad input stores nothing.

    NAME@previous and NAME@HASH mean versions that have played in `results`.
    """
    with tempfile.TemporaryDirectory(prefix="arena-bots-") as folder:
        yield BotResolver(ArchiveStore(Path(folder)), partial(resolve_version, results))


def resolve_version(
    folder: Path, name: str, wanted: str, current: BotVersion | None
) -> tuple[BotVersion, ArchiveStore]:
    """`current` is the bot's present version, if the command names that too."""
    archived = _archived_in(folder)
    versions = [(package, archives) for package, archives in archived if package.name == name]
    if not versions:
        names = {package.name for package, _ in archived}
        if names:
            raise unknown_name_error(f'bot that has played in "{folder}" called', name, names)
        raise BadInput(
            f'No version of {name} has played in "{folder}". '
            "Before you edit a bot, let it play a duel or a tournament."
        )
    if wanted == "previous":
        edited = [pair for pair in versions if current and pair[0].files != current.files]
        rejected = _rejected_in(folder)
        found = [pair for pair in edited or versions[1:] if pair[0].key not in rejected][:1]
    else:
        prefix = "v" + wanted.removeprefix("v")
        found = [pair for pair in versions if pair[0].version.startswith(prefix)]
    if len(found) != 1:
        listed = ", ".join(package.key for package, _ in versions[:10])
        raise BadInput(
            f'{name}@{wanted} names {len(found) or "none"} of the versions stored in "{folder}". '
            f"They are, newest first: {listed}."
        )
    return found[0]


def set_rejected(duels: ResultsWriter, key: str, is_rejected: bool) -> None:
    """Records whether a version has failed to beat an older one, so that `previous` skips it."""
    others = set(duels.settings().get(_REJECTED, ())) - {key}
    duels.set_settings({_REJECTED: sorted(others | {key} if is_rejected else others)})


def _rejected_in(folder: Path) -> list[str]:
    with read_if_any(folder / DUELS) as duels:
        return list(duels.settings().get(_REJECTED, ())) if duels else []


def _archived_in(folder: Path) -> list[tuple[BotVersion, ArchiveStore]]:
    """Returns each version that has played in a tournament or a duel, newest first."""
    found = []
    for place in (folder, folder / DUELS):
        with read_if_any(place) as store:
            if store:
                found += [(stored, store.archives) for stored in versions_to_run(store).values()]
    found.sort(key=lambda pair: -pair[0].added)
    newest = {
        stored.package.key: (stored.package, archives)
        for stored, archives in found
        if not stored.remote
    }
    return list(newest.values())


def versions_to_run(store: ResultsReader) -> dict[str, StoredVersion]:
    """The folder's versions by their keys, each of which says whether a team sent it."""
    settings, is_inside = store.settings(), is_from_competition(store.folder)

    def marked(stored: StoredVersion) -> StoredVersion:
        bot = stored.package
        if is_only_a_built_in(bot, store.archives.path(bot)):
            return stored
        # A copy of a final is outside its competition, but its bots have no source on this machine.
        is_upload = bool(settings.get("sandbox")) and not bot.source
        is_foreign = is_inside or is_upload or bot.files in settings.get("from_competition", ())
        return replace(stored, package=replace(bot, from_competition=is_foreign))

    return {key: marked(stored) for key, stored in store.versions().items()}

"""The settings that all matches of a folder share, so that only comparable results are mixed."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from arena.config.settings import RunSettings, WorkerSettings
from arena.config.units import format_size
from arena.lineups import make_secret
from arena.store.reader import ResultsReader, read_if_any
from arena.store.records import BoardInfo
from arena.store.writer import ResultsWriter, check_folder
from engine.errors import BadInput
from engine.game import Board
from engine.referee.clock import TimeControl

_SIZES = ("memory", "disk")


class SettingsMismatch(BadInput):
    """A folder's results were played with other settings. The caller adds advice to the message."""


def check_settings(store: ResultsReader, settings: RunSettings, boards: Iterable[Board]) -> None:
    if store.has_matches() and (differences := list(_differences(store, settings, boards))):
        raise SettingsMismatch(
            f'The results in "{store.folder}" were made with {"; ".join(differences)}.'
        )


def check_before_writing(settings: RunSettings, boards: Iterable[Board]) -> None:
    """Opening an old folder to write upgrades it, so a run that will be refused must not."""
    check_folder(settings.out)
    with read_if_any(settings.out) as store:
        if store:
            check_settings(store, settings, boards)


def save_or_check_settings(
    store: ResultsWriter, settings: RunSettings, boards: Iterable[Board]
) -> WorkerSettings:
    """Stores the settings. If the folder has matches, they must agree with the stored ones."""
    boards = list(boards)
    check_settings(store, settings, boards)
    secret = (
        store.secret() if store.settings() and settings.seed is None else make_secret(settings.seed)
    )
    hosting = settings.hosting.model_dump(mode="json", exclude_defaults=True)
    store.set_settings({"secret": secret.hex(), **_shared_settings(settings), "hosting": hosting})
    store.add_boards(map(BoardInfo.of, boards))
    return _worker_settings(store, settings)


def stored_worker_settings(store: ResultsReader, sandbox: bool | None = None) -> WorkerSettings:
    """Returns the settings of the folder's last run, to run a bot again in the same way."""
    stored = store.settings()
    keys = {name: stored[name] for name in [*asdict(TimeControl()), "hosting"]}
    settings = RunSettings.model_validate(keys).with_sandbox(sandbox)
    return replace(_worker_settings(store, settings), share_cache=not settings.hosting.sandbox)


def _worker_settings(store: ResultsReader, settings: RunSettings) -> WorkerSettings:
    # Wherever the results are, a sandboxed bot must not find the secret in them.
    hidden = (*settings.hosting.hidden, store.folder.resolve())
    hosting = settings.hosting.model_copy(update={"hidden": hidden})
    return WorkerSettings(
        store.secret(),
        settings.limits,
        hosting,
        settings.worker_memory,
        settings.share_cache,
        settings.notes,
        settings.pin_workers,
    )


def _shared_settings(settings: RunSettings) -> dict[str, Any]:
    hosting = settings.hosting.model_dump(include={"sandbox", "memory", "processes", "disk"})
    return asdict(settings.limits) | hosting


def _differences(
    store: ResultsReader, settings: RunSettings, boards: Iterable[Board]
) -> Iterator[str]:
    stored = store.settings()
    if settings.seed is not None and make_secret(settings.seed) != store.secret():
        yield f"another seed than {settings.seed}"
    for name, value in _shared_settings(settings).items():
        if stored.get(name, value) != value:
            yield f"{name} {_show(name, stored[name])}, not {_show(name, value)}"
    known = store.boards()
    for board in boards:
        theirs, ours = known.get(board.name), BoardInfo.of(board)
        if theirs is None or theirs == ours:
            continue
        if theirs.rules_version != ours.rules_version:
            yield f"rules version {theirs.rules_version} of {board}, not {ours.rules_version}"
        elif theirs.measure != ours.measure:
            yield f"{board} ranked by {theirs.measure}, not by {ours.measure}"
        else:
            yield f"other seats, roles or sides than {board} has now"


def _show(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if name in _SIZES:
        return format_size(value)
    return f"{value:g} s" if isinstance(value, float) else str(value)

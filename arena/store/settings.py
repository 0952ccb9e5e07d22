"""The settings that all matches of a folder share, so that only comparable results are mixed."""

import logging
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from arena.config.settings import REPLACED_BY_A_CLOCK, RunSettings, WorkerSettings
from arena.config.units import format_size
from arena.hosting.host import has_packages, with_exact_packages
from arena.lineups import make_secret
from arena.programs.games import store_game
from arena.starts.pool import NO_POOL, Pools
from arena.store.reader import ResultsReader, read_if_any
from arena.store.records import BoardInfo
from arena.store.writer import ResultsWriter, check_folder
from engine.errors import BadInput
from engine.game import Board, format_option
from engine.program.game import ProgramGame
from engine.referee.clock import TimeControl

_SIZES = ("memory", "disk")

logger = logging.getLogger(__name__)


class SettingsMismatch(BadInput):
    """A folder's results were played with other settings. The caller adds advice to the message."""


def load_pools(settings: RunSettings, boards: Sequence[Board]) -> Pools:
    """Reads and checks the openings and maps. A function that is given no `pools` calls it."""
    settings.check_adjudication(boards)
    stored: Pools = {}
    if settings.starts.book:
        # The folder only saves time here, and `--fresh` must work even if it is damaged.
        with suppress(BadInput), read_if_any(settings.out) as store:
            stored = store.pools() if store else {}
    return settings.starts.load(boards, stored)


def check_settings(
    store: ResultsReader, settings: RunSettings, boards: Sequence[Board], pools: Pools | None = None
) -> None:
    if not store.has_matches():
        return
    pools = load_pools(settings, boards) if pools is None else pools
    found = *_differences(store, settings, boards), *_other_pools(store, boards, pools)
    if differences := dict.fromkeys(found):
        raise SettingsMismatch(
            f'The results in "{store.folder}" were made with {"; ".join(differences)}.'
        )


def check_before_writing(
    settings: RunSettings, boards: Sequence[Board], pools: Pools | None = None
) -> None:
    """Opening an old folder to write upgrades it, so a run that will be refused must not."""
    check_folder(settings.out)
    with read_if_any(settings.out) as store:
        if store:
            check_settings(store, settings, boards, pools)


def save_or_check_settings(
    store: ResultsWriter, settings: RunSettings, boards: Iterable[Board], pools: Pools | None = None
) -> WorkerSettings:
    """Stores the settings. If the folder has matches, they must agree with the stored ones."""
    boards = list(boards)
    pools = load_pools(settings, boards) if pools is None else pools
    check_settings(store, settings, boards, pools)
    settings = settings.model_copy(update={"hosting": with_exact_packages(settings.hosting)})
    secret = (
        store.secret() if store.settings() and settings.seed is None else make_secret(settings.seed)
    )
    hosting = settings.hosting_that_hides().model_dump(mode="json", exclude_defaults=True)
    defaults = {**store.defaults(), **{board.game.id: board.defaults for board in boards}}
    own: dict[str, Any] = {"secret": secret.hex(), "hosting": hosting, "defaults": defaults}
    if settings.is_competition:
        own["competition"] = True
    plain = {board.name for board in boards if not board.game.hides_something}
    own["without_secrets"] = sorted(plain | store.boards_without_secrets())
    games = {board.game.id: board.game for board in boards}
    used = [store_game(g, store.archives) for g in games.values() if isinstance(g, ProgramGame)]
    if used or store.programs():
        others = [stored for stored in store.programs().values() if stored.name not in games]
        own["programs"] = {stored.name: stored.files for stored in (*others, *used)}
    store.set_settings(own | _shared_settings(settings))
    store.add_boards(map(BoardInfo.of, boards))
    for board in boards:
        store.set_pool(board.name, pools.get(board.name, NO_POOL))
    return replace(
        _worker_settings(store, settings),
        programs=tuple(used),
        pools=pools,
        allows_outages=not store.is_of_competition(),
    )


def stored_worker_settings(store: ResultsReader, sandbox: bool | None = None) -> WorkerSettings:
    """Returns the settings of the folder's last run, to run a bot again in the same way."""
    stored = store.settings()
    times = ["clock"] if stored.get("clock") else REPLACED_BY_A_CLOCK
    keys = {name: stored[name] for name in [*times, "start_time", "hosting"]}
    settings = RunSettings.model_validate(keys).with_sandbox(sandbox)
    if not has_packages(hosting := settings.hosting):
        # The folder may be anyone's, and to install a package is to run its code.
        logger.warning(
            "These bots played with Python packages that the organiser listed. If this bot needs "
            "them, run: pip install %s",
            shlex.join(hosting.packages),
        )
        hosting = hosting.model_copy(update={"packages": ()})
        settings = settings.model_copy(update={"hosting": hosting})
    return _worker_settings(store, settings)


def _worker_settings(store: ResultsReader, settings: RunSettings) -> WorkerSettings:
    # Wherever the results are, a sandboxed bot must not find the secret in them.
    hosting = settings.hosting_that_hides(store.folder.resolve())
    return WorkerSettings(
        store.secret(),
        settings.limits,
        hosting,
        settings.worker_memory,
        share_cache=not settings.is_competition,
        notes=settings.notes,
        counters=settings.keeps_counters,
        pin=not settings.is_competition,
        defaults=store.defaults(),
        adjudication=settings.adjudication,
    )


def _shared_settings(settings: RunSettings) -> dict[str, Any]:
    hosting = settings.hosting.model_dump(include={"sandbox", "memory", "processes", "disk"})
    times = asdict(TimeControl()) | {"clock": None} | settings.time_keys
    return times | {"adjudicate": settings.adjudicate} | hosting


def _differences(
    store: ResultsReader, settings: RunSettings, boards: Iterable[Board]
) -> Iterator[str]:
    stored = {"clock": None, "adjudicate": None} | store.settings()
    if settings.seed is not None and make_secret(settings.seed) != store.secret():
        yield f"another seed than {settings.seed}"
    for name, value in _shared_settings(settings).items():
        if stored.get(name, value) != value:
            yield f"{name} {_show(name, stored[name])}, not {_show(name, value)}"
    known, defaults = store.boards(), store.defaults()
    for board in boards:
        if board.game.id in defaults and _has_other_files(store, board):
            yield f"another version of the game {board.game.id}, whose files have changed since"
            continue
        if board.game.id in defaults:
            for name, value in board.game.defaults(defaults[board.game.id]).items():
                if value != board.defaults[name]:
                    yield f"{name}={format_option(value)} as the default of {board.game.id}"
        theirs, ours = known.get(board.name), BoardInfo.of(board)
        if theirs is None or theirs == ours:
            continue
        if theirs.rules_version != ours.rules_version:
            yield f"rules version {theirs.rules_version} of {board}, not {ours.rules_version}"
        elif theirs.measure != ours.measure:
            yield f"{board} ranked by {theirs.measure}, not by {ours.measure}"
        else:
            yield f"other seats, roles or sides than {board} has now"


def _other_pools(store: ResultsReader, boards: Iterable[Board], pools: Pools) -> Iterator[str]:
    for board in boards:
        theirs, ours = store.pool(board.name), pools.get(board.name, NO_POOL)
        if theirs == ours or not any(map(store.has_matches, store.lineups(board.name))):
            continue
        if str(theirs) != str(ours):
            yield f"{theirs} on {board}, but this run has {ours}"
        elif edited := [start.name for start in theirs.maps if start not in ours.maps]:
            yield f"another version of the map {edited[0]}"
        else:
            yield f"another version of {theirs.book or 'the openings'}"


def _has_other_files(store: ResultsReader, board: Board) -> bool:
    game, stored = board.game, store.programs().get(board.game.id)
    return (stored and stored.files) != (game.files if isinstance(game, ProgramGame) else None)


def _show(name: str, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "on" if value else "off"
    if name in _SIZES:
        return format_size(value)
    return f"{value:g} s" if isinstance(value, float) else str(value)

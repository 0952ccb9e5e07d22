"""The copy of the competition file that is kept in the registry. All public standings follow it."""

import logging
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from arena.competition.registry import log
from arena.competition.registry.registry import MetadataKey, Registry
from arena.config.competition import Competition, competition_folder
from arena.config.game_folders import GameFiles
from arena.config.layout import ARCHIVES, REGISTRY, ROUNDS
from arena.config.toml import MAX_BYTES, decode, parse_values, validate
from arena.packages.archive import ArchiveStore
from arena.programs.competition_file import boards_with_folders, read_competition, with_ids
from arena.programs.games import add_stored_game, by_id, store_game
from arena.store.reader import defaults_in
from engine.catalog import find_game, game_id_of
from engine.errors import BadInput
from engine.game import Defaults
from engine.program.game import ProgramGame

logger = logging.getLogger(__name__)


def save_copy(registry: Registry, file: Path) -> None:
    """The organiser's log gets the lines that have changed, since they may change grades."""
    text = decode(file.read_bytes(), str(file))
    with registry.transaction():
        if (served := registry.get_metadata(MetadataKey.FILE)) is None:
            log.record(registry, f'Served "{file.absolute()}" for the first time.')
        elif changes := list(
            unified_diff(served[1].splitlines(), text.splitlines(), lineterm="", n=1)
        )[2:]:
            log.record(registry, "\n".join([f'Changed "{file.absolute()}":', *changes]))
        registry.set_metadata(MetadataKey.FILE, [str(file.absolute()), text])
        _save_games(registry, file, text)


def add_served_games(registry: Registry) -> None:
    """A round that is over keeps its games, even if the file no longer names their folders."""
    for game, files in (registry.get_metadata(MetadataKey.PROGRAMS) or {}).items():
        add_stored_game(ArchiveStore(registry.folder / ARCHIVES), GameFiles(game, files))


def read_file(file: Path, out: Path | None = None) -> Competition:
    """Reads the file as it is now, with the defaults that the competition's folder keeps."""
    return read_competition(file, defaults_for(file, out))


def defaults_for(file: Path, out: Path | None) -> Defaults | None:
    """Returns None for a competition that has no folder yet."""
    folder = out or competition_folder(file)
    return _kept_defaults(Registry(folder)) if (folder / REGISTRY).exists() else None


def _kept_defaults(registry: Registry) -> Defaults:
    kept: Defaults | None = registry.get_metadata(MetadataKey.DEFAULTS)
    if kept is not None:
        return kept
    # Release 0.1.0 recorded none, but its ladders show which games it has played.
    ladders = [registry.folder, *(registry.folder / ROUNDS).glob("*")]
    return {game: values for folder in ladders for game, values in defaults_in(folder).items()}


def served_competition(registry: Registry) -> Competition:
    if (served := registry.get_metadata(MetadataKey.FILE)) is None:
        raise BadInput(f'"{registry.folder}" has never been served. Run: arena serve FILE.toml')
    path, text = served
    # The copy may be someone else's, so the folders that it names are not read.
    add_served_games(registry)
    ids = registry.get_metadata(MetadataKey.BOARD_IDS) or {}
    values = with_ids(parse_values(text.encode(), path), ids)
    config = validate(values, Competition, path, _kept_defaults(registry))
    return config.resolve_paths(Path(path)).model_copy(update={"out": registry.folder})


def warn_if_changed(registry: Registry) -> None:
    served = registry.get_metadata(MetadataKey.FILE)
    if served and _has_changed(Path(served[0]), served[1]):
        logger.warning(
            f'"{served[0]}" has changed since it was served. This uses the copy that was saved '
            "then. Name the file to use it as it is now."
        )


def differs_from_copy(registry: Registry, file: Path) -> bool:
    served = registry.get_metadata(MetadataKey.FILE)
    return served is not None and _has_changed(file, served[1])


def _save_games(registry: Registry, file: Path, text: str) -> None:
    """Stores the versions that were packed when the file was read."""
    boards = boards_with_folders(parse_values(text.encode(), str(file)), file)
    ids = {board: by_id(board, file.parent) for board in boards}
    programs = registry.get_metadata(MetadataKey.PROGRAMS) or {}
    for game in map(find_game, map(game_id_of, ids.values())):
        assert isinstance(game, ProgramGame)
        if programs.setdefault(game.id, game.files) != game.files:
            log.record(registry, f"The files of the game {game.id} have changed.")
        programs[game.id] = store_game(game, ArchiveStore(registry.folder / ARCHIVES)).files
    if programs:
        registry.set_metadata(MetadataKey.PROGRAMS, programs)
        registry.set_metadata(MetadataKey.BOARD_IDS, ids)


def _has_changed(file: Path, text: str) -> bool:
    """A missing file counts as unchanged, because the folder may be on another machine now."""
    with suppress(OSError), file.open("rb") as original:
        try:
            return decode(original.read(MAX_BYTES + 1), str(file)) != text
        except BadInput:
            return True
    return False

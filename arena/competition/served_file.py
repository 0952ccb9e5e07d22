"""The copy of the competition file that is kept in the registry. All public standings follow it."""

import logging
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from arena.competition import log
from arena.competition.registry import MetadataKey, Registry
from arena.config.competition import Competition, read_competition
from arena.config.settings import RunSettings
from arena.config.toml import MAX_BYTES, decode, parse_toml
from engine.errors import BadInput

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


def served_competition(registry: Registry) -> Competition:
    if (served := registry.get_metadata(MetadataKey.FILE)) is None:
        raise BadInput(f'"{registry.folder}" has never been served. Run: arena serve FILE.toml')
    path, text = served
    config = parse_toml(text.encode(), Competition, path).resolve_paths(Path(path))
    return config.model_copy(update={"out": registry.folder})


def find_competition(file: Path | None, out: Path | None) -> tuple[Competition, Registry]:
    """Reads the file, or else the copy of the file that was last served in the folder."""
    config = read_competition(file) if file else None
    registry = Registry(out or (config or RunSettings()).out)
    if config:
        return config.model_copy(update={"out": registry.folder}), registry
    config = served_competition(registry)
    path, text = registry.get_metadata(MetadataKey.FILE)
    if _has_changed(Path(path), text):
        logger.warning(
            f'"{path}" has changed since it was served. This uses the copy that was saved '
            "then. Name the file to use it as it is now."
        )
    return config, registry


def differs_from_copy(registry: Registry, file: Path) -> bool:
    served = registry.get_metadata(MetadataKey.FILE)
    return served is not None and _has_changed(file, served[1])


def _has_changed(file: Path, text: str) -> bool:
    """A missing file counts as unchanged, because the folder may be on another machine now."""
    with suppress(OSError), file.open("rb") as original:
        try:
            return decode(original.read(MAX_BYTES + 1), str(file)) != text
        except BadInput:
            return True
    return False

"""Says where arena caches what it can make again, such as builds and leaderboards."""

from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(environment: Mapping[str, str], home: Path) -> Path:
    """`home` is the user's real home folder. A Ray worker's own is a temporary one."""
    if chosen := environment.get("ARENA_CACHE"):
        return Path(chosen).absolute()
    usual = user_cache_path("cops-arena", appauthor=False, opinion=False)
    return home / usual.relative_to(Path.home()) if usual.is_relative_to(Path.home()) else usual

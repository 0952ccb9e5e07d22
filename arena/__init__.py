"""Play tournaments and duels from Python, and read their results.

The public interface is the names below and the `arena` command. Every module of this package is
private, and may change in any release.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.api import (
        ArenaError,
        BadInput,
        Duel,
        Results,
        open_results,
        run_duel,
        run_tournament,
    )

__all__ = [
    "ArenaError",
    "BadInput",
    "Duel",
    "Results",
    "open_results",
    "run_duel",
    "run_tournament",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports the interface on first use, so that commands and helper processes start fast."""
        if name not in __all__:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        from arena.name_clashes import describe_name_clash

        if clash := describe_name_clash():
            raise ImportError(clash)
        from arena import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__

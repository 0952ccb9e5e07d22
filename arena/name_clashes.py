"""Finds a user's own module that hides one of ours, before an import fails with no clear cause.

Python looks in the script's folder, or in the current one, before it looks at what is installed.
"""

from importlib.util import find_spec
from pathlib import Path

_PACKAGES = {"bots": "sdk", "copsarena": "v1", "engine": "referee", "leaderboards": "rating"}
"""Each package that is installed with `arena`, and a folder by which it can be recognised."""


def describe_name_clash() -> str | None:
    """A folder without an `__init__.py` hides nothing, since Python prefers a real package."""
    for name, folder in _PACKAGES.items():
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            continue
        found = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        if not (found / folder).is_dir():
            return (
                f'"{found}" hides the package "{name}" of cops-arena, which has the same name. '
                f"Rename it, for example to my_{found.name}."
            )
    return None

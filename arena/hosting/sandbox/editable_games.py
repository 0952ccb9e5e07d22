"""Copies the games that were installed with `pip install -e`, so that the sandbox can show them.

The project's folder is never shown, since results, secrets and other bots often lie in it.
"""

import shutil
from collections.abc import Collection
from pathlib import Path

from arena.hosting.toolchains.python import SDK_PACKAGES, Survey
from arena.packages.manifest import FILE_NAME
from engine.catalog import ENTRY_POINTS

# A folder with one of these files is a project, a results folder or a bot.
_NOT_ONLY_CODE = ("pyproject.toml", "setup.py", "arena.sqlite", "competition.sqlite", FILE_NAME)


def copy_editable_games(survey: Survey, target: Path, private: Collection[Path]) -> None:
    """Copies each game's packages and modules to `target`, which is on the bots' import path.

    A package is copied with its data files. If its folder holds more than code, only the modules
    that the game imports are copied.
    """

    def is_private(path: Path) -> bool:
        return path.resolve() in private or any((path / name).exists() for name in _NOT_ONLY_CODE)

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name.startswith(".") or is_private(Path(folder, name))]

    for name, file in sorted(survey.game_modules.items()):
        parts = name.split(".")
        is_package = file.stem == "__init__"
        copy = target.joinpath(*(parts if is_package else parts[:-1]), file.name)
        if parts[0] in SDK_PACKAGES or copy.exists() or not file.is_file():
            continue
        if is_package and not is_private(file.parent):
            shutil.copytree(
                file.parent,
                copy.parent,
                ignore=left_out,
                ignore_dangling_symlinks=True,
                dirs_exist_ok=True,
            )
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copy)
    # With `setup.py develop`, the list of entry points lies in the project's folder too.
    (metadata := target / "editable_games-0.dist-info").mkdir()
    lines = [f"{game} = {value}" for game, value in survey.editable_games.items()]
    (metadata / "entry_points.txt").write_text("\n".join([f"[{ENTRY_POINTS}]", *lines]), "utf-8")

"""Reads a competition file, with the games whose folders it names. Other code knows them by id."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from arena.config.competition import Competition
from arena.config.game_folders import split_folder
from arena.config.hosting import HostingSettings
from arena.config.loading import load_settings
from arena.config.settings import RunSettings
from arena.programs.games import adopt_all
from engine.errors import BadInput
from engine.game import Defaults

Values = dict[str, Any]
"""The keys of a file before they are validated, so any of them may have the wrong type."""


def read_competition(
    file: Path,
    defaults: Defaults | None = None,
    flags: Mapping[str, Any] | None = None,
    name_of: Callable[[str], str] | None = None,
) -> Competition:
    """For a competition that has been served, give the `defaults` that its folder keeps."""
    return load_settings(Competition, file, flags or {}, name_of, defaults, _adopt_games)


def _adopt_games(values: Values, file: Path) -> Values:
    """Adds the games in the file's folders to the catalog. Returns the keys with their ids."""
    try:
        folders = boards_with_folders(values, file)
        ids = adopt_all(folders, _hosting(values, file), file.parent)
    except BadInput as error:
        raise BadInput(f"{file}: games: {error}") from None
    return with_ids(values, dict(zip(folders, ids, strict=True)))


def boards_with_folders(values: Values, file: Path) -> list[str]:
    found: dict[str, None] = {}
    _renamed(values, lambda board: found.setdefault(board) or board)
    return [board for board in found if split_folder(board, file.parent)]


def with_ids(values: Values, ids: Mapping[str, str]) -> Values:
    return dict(_renamed(values, lambda board: ids.get(board, board)))


def _renamed(table: Any, rename: Callable[[str], str]) -> Any:
    """The top of the file, a round or [bracket], with each board in it renamed."""

    def board(value: Any) -> Any:
        return rename(value) if isinstance(value, str) else value

    def changed(key: str, value: Any) -> Any:
        match key, value:
            case "games", list():
                return list(map(board, value))
            case "game", _:
                return board(value)
            case "weights", dict():
                return {board(name): weight for name, weight in value.items()}
            case "rounds", list():
                return [_renamed(round, rename) for round in value]
            case "bracket", _:
                return _renamed(value, rename)
        return value

    return {k: changed(k, v) for k, v in table.items()} if isinstance(table, dict) else table


def _hosting(values: Values, file: Path) -> HostingSettings:
    """A mistake in [hosting] is reported later, with the rest of the file."""
    with suppress(ValidationError, TypeError):
        keys = {"hosting": {"sandbox": True, **values.get("hosting", {})}}
        return RunSettings.model_validate(keys).resolve_paths(file).hosting
    return HostingSettings(sandbox=True)

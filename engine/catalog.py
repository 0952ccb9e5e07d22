"""Finds the installed games, and parses the name of a board."""

import math
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache, partial
from importlib import import_module

import engine.games
from engine import openspiel
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.game import SEATS_SYNONYMS, Board, Defaults, Game, Option, Value, format_board

ENTRY_POINTS = "cops_arena.games"

_added: dict[str, Game] = {}
"""The games that are programs, whose folders the user has named."""


def _built_in(game_id: str) -> object:
    return import_module(f"engine.games.{game_id}").GAME


@cache
def _loaders(outside: bool) -> dict[str, Callable[[], object]]:
    if outside:
        # Importing this and scanning the packages is slow, and built-in games don't need it.
        from importlib.metadata import entry_points

        return {point.name: point.load for point in entry_points(group=ENTRY_POINTS)}
    modules = pkgutil.iter_modules(engine.games.__path__)
    return {module.name: partial(_built_in, module.name) for module in modules if module.ispkg}


def game_ids(*, outside: bool = True) -> list[str]:
    """The ids of the built-in games, and then of those that other packages have registered.

    OpenSpiel's games are not among them. `engine.openspiel.game_ids` lists those.
    """
    return list(dict.fromkeys([*_loaders(False), *(sorted(_loaders(True)) if outside else ())]))


def add_game(game: Game) -> None:
    """Lets this process find the game by its id, in place of any other that has that id."""
    _added[game.id] = game


def added_games() -> list[Game]:
    return list(_added.values())


def forget_added_games() -> None:
    _added.clear()


def is_installed(game_id: str) -> bool:
    return game_id in _added or is_packaged(game_id)


def is_packaged(game_id: str) -> bool:
    """Whether the id names a game that is built in, registered by a package, or OpenSpiel's."""
    if game_id.startswith(openspiel.PREFIX):
        return openspiel.is_available() and game_id in openspiel.game_ids()
    return game_id in _loaders(False) or game_id in _loaders(True)


def find_game(game_id: str) -> Game:
    return _added.get(game_id) or _load(game_id)


@cache
def _load(game_id: str) -> Game:
    if game_id.startswith(openspiel.PREFIX):
        return openspiel.load(game_id)
    load = _loaders(False).get(game_id) or _loaders(True).get(game_id)
    if load is None:
        if is_installed(prefixed := openspiel.PREFIX + game_id):
            raise BadInput(f'There is no game "{game_id}". Did you mean "{prefixed}"?')
        raise unknown_name_error("game", game_id, game_ids())
    try:
        with _output_to_stderr():
            game = load()
    except Exception as error:
        raise ArenaError(
            f'The game "{game_id}" could not be loaded: {error!r}. Fix or uninstall its package.'
        ) from error
    if not isinstance(game, Game) or game.id != game_id:
        raise ArenaError(f'The entry point "{game_id}" must name an engine.Game with that same id.')
    return game


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Standard output holds a command's results, so what an import prints must not go there."""
    saved = os.dup(1)
    os.dup2(2, 1)  # For native code, and for programs that the import runs.
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def parse_board(text: str, defaults: Defaults | None = None, game: Game | None = None) -> Board:
    """The board that is written as `GAME` or `GAME:seats=N,OPTION=VALUE`.

    For a board of a results folder, give the `defaults` that the folder keeps, and the `game` if it
    keeps that too.
    """
    game = game or find_game(game_id_of(text))
    kept = (defaults or {}).get(game.id)
    if kept is None:
        return playable(_cached_board(game, text, None))
    return _cached_board(game, text, tuple(kept.items()))


def playable(board: Board) -> Board:
    """Refuses a board on which new matches could not be trusted."""
    if board.game.flaw:
        raise BadInput(f"The arena can't host {board}: {board.game.flaw}.")
    return board


def game_id_of(board: str) -> str:
    return board.partition(":")[0].strip()


@cache
def _cached_board(game: Game, text: str, kept: tuple[tuple[str, Value], ...] | None) -> Board:
    return Board(*_parse(game, text, None if kept is None else dict(kept)))


def board_name(text: str, defaults: Defaults | None = None, game: Game | None = None) -> str:
    """The canonical name of a board. Unlike `parse_board`, this is safe for untrusted text.

    It never gives the options to the game. OpenSpiel would allocate a board of any size, or read
    any file, that the options name.
    """
    game = game or find_game(game_id_of(text))
    return format_board(*_parse(game, text, (defaults or {}).get(game.id)))


def _parse(
    game: Game, text: str, kept: Mapping[str, Value] | None
) -> tuple[Game, int, dict[str, Value], Mapping[str, Value] | None]:
    written = text.partition(":")[2]
    options = {option.name: option for option in game.options}
    options["seats"] = Option("seats", game.default_seats, "", game.seats)
    values: dict[str, Value] = {}
    for setting in filter(str.strip, written.split(",")):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if name in SEATS_SYNONYMS and name not in options:
            name = "seats"
        if name not in options:
            raise unknown_name_error(f"{game.id} option", name, options)
        if not equals or name in values:
            raise BadInput(f'{text}: give "{name}" one value, as in {game.id}:{name}=VALUE.')
        values[name] = _parse_value(game, options[name], value)
    return game, int(values.pop("seats", game.defaults(kept)["seats"])), values, kept


def describe_values(option: Option) -> str:
    """The values that an option may have, in words."""
    allowed = option.allowed
    if isinstance(option.default, bool):
        return "true or false"
    if not allowed:
        return {int: "a whole number", float: "a number"}.get(type(option.default), "text")
    if isinstance(allowed, range):
        return f"from {allowed[0]} to {allowed[-1]}" if len(allowed) > 1 else str(allowed[0])
    return " or ".join(allowed)


def _parse_value(game: Game, option: Option, text: str) -> Value:
    value = _convert(text, option.default)
    if value is None or (option.allowed and value not in option.allowed):
        raise BadInput(
            f'In {game.id}, {option.name} must be {describe_values(option)}, not "{text}".'
        )
    return value


def _convert(text: str, default: Value) -> Value | None:
    """The text as a value of the same type as `default`, or None if it is not one."""
    if isinstance(default, bool):
        return {"true": True, "false": False}.get(text.lower())
    if isinstance(default, int):
        return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else None
    if isinstance(default, float):
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return number
        return None
    return text if text.isprintable() else None

"""Finds the installed games, and reads the name of a board."""

import pkgutil
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module

import engine.games
from engine.errors import ArenaError, BadInput, unknown_name_error
from engine.game import Board, Game, Option, Value

ENTRY_POINTS = "cops_arena.games"


def _built_in(game_id: str) -> object:
    return import_module(f"engine.games.{game_id}").GAME


@cache
def _loaders(outside: bool) -> dict[str, Callable[[], object]]:
    if outside:
        # Slow to import and to scan, so it waits until a game from outside may be meant.
        from importlib.metadata import entry_points

        return {point.name: point.load for point in entry_points(group=ENTRY_POINTS)}
    modules = pkgutil.iter_modules(engine.games.__path__)
    return {module.name: partial(_built_in, module.name) for module in modules if module.ispkg}


def game_ids(*, outside: bool = True) -> list[str]:
    """The ids of the built-in games, and then of those that other packages have registered."""
    return list(dict.fromkeys([*_loaders(False), *(sorted(_loaders(True)) if outside else ())]))


@cache
def find_game(game_id: str) -> Game:
    load = _loaders(False).get(game_id) or _loaders(True).get(game_id)
    if load is None:
        raise unknown_name_error("game", game_id, game_ids())
    try:
        game = load()
    except Exception as error:
        raise ArenaError(
            f'The game "{game_id}" could not be loaded: {error!r}. Repair or remove its package.'
        ) from error
    if not isinstance(game, Game) or game.id != game_id:
        raise ArenaError(f'The entry point "{game_id}" must name an engine.Game with that same id.')
    return game


@cache
def parse_board(text: str) -> Board:
    """The board written as `GAME` or `GAME:seats=N,OPTION=VALUE`."""
    game_id, _, written = text.partition(":")
    game = find_game(game_id.strip())
    options = {option.name: option for option in game.options}
    options["seats"] = Option("seats", game.default_seats, "", game.seats)
    values: dict[str, Value] = {}
    for setting in filter(str.strip, written.split(",")):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if name not in options:
            raise unknown_name_error(f"{game.id} option", name, options)
        if not equals or name in values:
            raise BadInput(f'{text}: give "{name}" one value, as in {game.id}:{name}=VALUE.')
        values[name] = _parse_value(game, options[name], value)
    return Board(game, int(values.pop("seats", game.default_seats)), values)


def describe_values(option: Option) -> str:
    """The values that an option may have, in words."""
    allowed = option.allowed
    if isinstance(option.default, bool):
        return "true or false"
    if isinstance(allowed, range):
        return f"from {allowed[0]} to {allowed[-1]}" if len(allowed) > 1 else str(allowed[0])
    return " or ".join(allowed)


def _parse_value(game: Game, option: Option, text: str) -> Value:
    if isinstance(option.default, bool):
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
    elif isinstance(option.default, int):
        if text.removeprefix("-").isdecimal() and len(text) < 20 and int(text) in option.allowed:
            return int(text)
    elif text in option.allowed:
        return text
    raise BadInput(f'In {game.id}, {option.name} must be {describe_values(option)}, not "{text}".')

"""Checks what a game declares, and chooses the boards on which to try it."""

import re

from google.protobuf.message import Message

from engine import openspiel
from engine.conformance.violation import Rule, blame, require
from engine.encoding import Encoding
from engine.game import Board, Game, Narrator, Option, Value
from engine.scoring import Scoring
from engine.state import State

_WORD = re.compile(r"[a-z][a-z0-9_-]*")
_KINDS = ("Setup", "View", "Event", "Action")


def boards(game: Game) -> list[Board]:
    """Each seat count with default options, each option at its extremes, and all together."""
    changes = {option.name: _other_values(option) for option in game.options}
    alone = [{name: value} for name, values in changes.items() for value in values]
    together = {name: values[-1] for name, values in changes.items() if values}
    found = [Board(game, seats) for seats in game.seats]
    found += [Board(game, game.default_seats, options) for options in alone]
    found += [Board(game, seats, together) for seats in game.seats]
    return list(dict.fromkeys(found))


def _other_values(option: Option) -> list[Value]:
    if isinstance(option.default, bool):
        return [not option.default]
    allowed = option.allowed
    values = [allowed[0], allowed[-1]] if isinstance(allowed, range) and allowed else allowed
    return [value for value in values if value != option.default]


def _check_types(game: Game) -> None:
    def field(name: str, holds: bool, wanted: str) -> None:
        require(holds, Rule.FACTS, f"Game.{name} must be {wanted}, not {getattr(game, name)!r}.")

    for name in ("id", "title", "summary"):
        field(name, isinstance(getattr(game, name), str), "a string")
    for name in ("rules_version", "default_seats"):
        field(name, isinstance(getattr(game, name), int), "a whole number")
    field("seats", isinstance(game.seats, range), "a range, such as range(2, 3) for two seats")
    for name, kind in (("roles", str), ("sides", str), ("options", Option)):
        field(name, _holds_only(getattr(game, name), kind), f"a tuple of {kind.__name__}")
    field("state", _extends(game.state, State), "a subclass of engine.State")
    field("types", _extends(game.types, Message), "the class of a protobuf message")
    field("narrator", isinstance(game.narrator, Narrator), "an instance of engine.Narrator")
    scoring = game.scoring is None or isinstance(game.scoring, Scoring) or callable(game.scoring)
    field("scoring", scoring, "an engine.Scoring, or a function from a Board to one")
    encoding = game.encoding is None or _extends(game.encoding, Encoding)
    field("encoding", encoding, "a subclass of engine.Encoding")
    field("picture", game.picture is None or hasattr(game.picture, "is_file"), "a Path")
    missing = ", ".join(f"{name}()" for name in sorted(game.state.__abstractmethods__))
    require(not missing, Rule.FACTS, f"{game.state.__name__} must define {missing}.")


def _holds_only(values: object, kind: type) -> bool:
    return isinstance(values, tuple | list) and all(isinstance(value, kind) for value in values)


def _extends(value: object, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def check_facts(game: Game) -> None:
    _check_types(game)

    def fact(holds: object, detail: str) -> None:
        require(holds, Rule.FACTS, detail)

    name = game.id.removeprefix(openspiel.PREFIX)
    fact(_WORD.fullmatch(name), f'The id "{game.id}" must match {_WORD.pattern}.')
    fact(game.title and game.summary, "A game needs a title and a summary.")
    fact(game.rules_version >= 1, "rules_version starts at 1.")
    fact(game.default_seats in game.seats, "default_seats is not among the seat counts.")
    fact(game.picture is None or game.picture.is_file(), f"{game.picture} is not a file.")
    names = ["seats", *(option.name for option in game.options)]
    fact(len(set(names)) == len(names), 'Options need distinct names, other than "seats".')
    for option in game.options:
        fact(
            _WORD.fullmatch(option.name.lower()),
            f'The option "{option.name}" must be a plain word.',
        )
        fact(
            not option.allowed or option.default in option.allowed,
            f'The default of the option "{option.name}" is not among its allowed values.',
        )
    for seats in game.seats:
        with blame(Rule.FACTS, f"slots({seats})"):
            slots = [list(slot) for slot in game.slots(seats)]
        fact(
            all(slots) and sorted(seat for slot in slots for seat in slot) == list(range(seats)),
            f"The slots {slots} must hold each of the {seats} seats once.",
        )
        fact(len(slots) >= 2, f"With {seats} seats there is one slot, so no bot has an opponent.")
    for kind in _KINDS:
        require(
            kind in game.types.DESCRIPTOR.nested_types_by_name,
            Rule.MESSAGES,
            f"The message {game.types.DESCRIPTOR.name} has no nested message {kind}.",
        )

"""The facts of a game, as data, and a board: one game with its seat count and options."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from typing import Any

from google.protobuf.message import Message

from engine.state import State

Value = bool | int | str


@dataclass(frozen=True)
class Option:
    """A setting of a game. Its type is that of its default."""

    name: str
    default: Value
    help: str
    allowed: range | tuple[str, ...] = ()
    """The values of a number or of a word."""
    house: bool = False
    """Whether it is no part of the printed game."""


class Narrator:
    """Puts a game's messages into words. As it stands, it prints their fields."""

    def event(self, setup: Any, event: Any) -> str:
        """One sentence on what happened."""
        return " ".join(_fields(event))

    def action(self, setup: Any, action: Any) -> str:
        """A few words for an option, as in a menu."""
        return " ".join(_fields(action)) or "the default"

    def view(self, setup: Any, view: Any) -> str:
        """The position as a text board."""
        return "\n".join(_fields(view))


def _fields(message: Message) -> list[str]:
    """Those that are 0 too, which protobuf's text format leaves out."""
    from google.protobuf.json_format import MessageToDict

    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    order = [field.name for field in message.DESCRIPTOR.fields]
    return [f"{name}: {fields[name]}" for name in order if name in fields]


def _each_for_itself(seats: int) -> Sequence[Sequence[int]]:
    return [[seat] for seat in range(seats)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """All that the arena knows of a game."""

    id: str
    title: str
    summary: str
    rules_version: int
    """Raise it with any change that makes a stored replay play out otherwise."""
    seats: range
    default_seats: int
    roles: tuple[str, ...]
    sides: tuple[str, ...]
    """Every name that a side can have in an Outcome."""
    state: type[State[Any]]
    types: type[Message]
    """The message that holds the game's Setup, View, Event and Action as nested types."""
    options: tuple[Option, ...] = ()
    slots: Callable[[int], Sequence[Sequence[int]]] = _each_for_itself
    """For a seat count, the sets of seats that copies of one bot fill: the fixed sides."""
    narrator: Narrator = field(default_factory=Narrator)
    picture: Traversable | None = None
    """A script that draws a View in the replay viewer. Without one, the narrator's text shows."""
    showcase: Mapping[str, int] = field(default_factory=dict)
    """The boards that a plain `arena run` plays, with how many matches each."""

    def decode(self, kind: str, data: bytes) -> Any:
        """The game's "Setup", "View", "Event" or "Action" that `data` holds."""
        return getattr(self.types, kind).FromString(data)


class Board:
    """One game with its seat count and options. Each board has its own leaderboard."""

    def __init__(self, game: Game, seats: int, options: Mapping[str, Value] | None = None) -> None:
        defaults = {option.name: option.default for option in game.options}
        self.game = game
        self.seats = seats
        self.options: Mapping[str, Any] = {**defaults, **(options or {})}
        """The value of every option of the game."""
        self.slots = tuple(tuple(slot) for slot in game.slots(seats))
        """The sets of seats that copies of one bot fill."""
        settings = [f"seats={seats}"] * (seats != game.default_seats) + [
            f"{name}={format_option(value)}"
            for name, value in sorted(self.options.items())
            if value != defaults[name]
        ]
        self.name = ":".join([game.id, ",".join(settings)]) if settings else game.id
        """The one way to write this board: defaults are left out, and options are in order."""

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Board {self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)


def format_option(value: Value) -> str:
    """An option's value as a board's name has it."""
    return str(value).lower() if isinstance(value, bool) else str(value)

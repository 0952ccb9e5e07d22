"""Describes a game as data, and defines a board: one game with its seat count and options."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from typing import Any

from google.protobuf.message import Message

from engine.encoding import Encoding
from engine.scoring import Measure, Scoring
from engine.start import USUAL_START, Start
from engine.state import State

Value = bool | int | float | str
Defaults = Mapping[str, Mapping[str, Value]]
"""The default options and seats that a results folder keeps for each of its games, by game id.

A board's name leaves out default values. So a folder reads its names with the defaults that each
game had when it was first played there, and a new default changes no stored board.
"""

SEATS_SYNONYMS = ("players", "num_players", "numPlayers")
"""Other names that a user may write for `seats`. OpenSpiel's games use these."""


@dataclass(frozen=True)
class Option:
    """A setting of a game. It has the same type as its default value."""

    name: str
    default: Value
    help: str
    allowed: range | tuple[str, ...] = ()
    """The values that a whole number or a word may have. Empty allows any value of its type."""
    house: bool = False
    """Whether it is a house rule, which the printed game does not have."""
    former: Value | None = None
    """How the game was played in folders that don't record this option, if not by `default`."""


class Narrator:
    """Puts a game's messages into words. By default, it prints their fields."""

    _unseen_label = "[seen by no one] "
    """What a replay writes before an event that is told to no seat."""

    def event(self, setup: Any, event: Any) -> str:
        """One sentence that says what happened."""
        return " ".join(_fields(event))

    def action(self, setup: Any, action: Any) -> str:
        """A few words for an option, as in a menu."""
        return " ".join(_fields(action)) or "the default"

    def view(self, setup: Any, view: Any) -> str:
        """The position, drawn as text."""
        return "\n".join(_fields(view))

    def ending(self, setup: Any, view: Any) -> str:
        """Why the match ended, given its last View. Leave it empty if the last event says so."""
        return ""

    def side_name(self, side: str) -> str:
        """What the web pages call one of the game's `sides`."""
        return side


def _fields(message: Message) -> list[str]:
    """A line for each field. Fields that are 0 are included, unlike in protobuf's text format."""
    from google.protobuf.json_format import MessageToDict

    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    order = [field.name for field in message.DESCRIPTOR.fields]
    return [f"{name}: {fields[name]}" for name in order if name in fields]


def _one_slot_per_seat(seats: int) -> Sequence[Sequence[int]]:
    return [[seat] for seat in range(seats)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """Everything that the arena knows about a game."""

    id: str
    title: str
    summary: str
    rules_version: int
    """Increase it with any change that makes a stored replay play differently."""
    seats: range
    default_seats: int
    roles: tuple[str, ...]
    sides: tuple[str, ...]
    """Every name that a side can have in an Outcome."""
    state: type[State[Any]]
    types: type[Message]
    """The message that holds the game's Setup, View, Event and Action as nested types."""
    options: tuple[Option, ...] = ()
    slots: Callable[[int], Sequence[Sequence[int]]] = _one_slot_per_seat
    """Given a seat count, returns the fixed sides. Copies of one bot fill the seats of a side."""
    scoring: Scoring | Callable[[Board], Scoring] | None = None
    """Says that bots are ranked by their scores. Use a function if that depends on the board."""
    narrator: Narrator = field(default_factory=Narrator)
    picture: Traversable | None = None
    """A script that draws a View in the replay viewer. The default is the narrator's text."""
    encoding: type[Encoding] | None = None
    """Its action ids and observation arrays. `bots.learn` needs them, and nothing else does."""
    showcase: Mapping[str, int] = field(default_factory=dict)
    """The boards that a plain `arena run` plays, each with its number of matches."""
    takes_maps: bool = False
    """Whether the rules read `board.map`. To refuse a map, they raise ValueError as they deal."""
    has_secrets: bool = False
    """Set it for a game that hides something from a seat, but defines no `State.disguise`."""
    flaw: str = ""
    """Why no new match may be played on this board. Its stored matches still open."""
    is_versioned_by_release: bool = False
    """Whether `rules_version` changes with each release of a library, even if the rules don't."""

    @property
    def hides_something(self) -> bool:
        return self.has_secrets or self.state.disguise is not State.disguise

    def decode(self, kind: str, data: bytes) -> Any:
        """Decodes `data` as the game's "Setup", "View", "Event" or "Action"."""
        return getattr(self.types, kind).FromString(data)

    def defaults(self, kept: Mapping[str, Value] | None = None) -> dict[str, Value]:
        """The default of `seats` and of each option: today's, or else a folder's."""
        today = {"seats": self.default_seats} | {one.name: one.default for one in self.options}
        if kept is None:
            return today
        if kept.get("seats") not in self.seats:  # The game's rules have changed, then.
            kept = {**kept, "seats": self.default_seats}
        former = {one.name: one.former for one in self.options if one.former is not None}
        return {name: kept.get(name, former.get(name, value)) for name, value in today.items()}

    def _can_stop(self) -> bool:
        """Whether its seats take turns, and its rules define `State._stopped`."""
        return False

    def _for_board(self, seats: int, options: Mapping[str, Value]) -> Game:
        """The facts that hold on one board, if its seats or options change them."""
        return self

    def _max_live_matches(self) -> float:
        """How many matches may be in progress at once, if each of them is costly."""
        return math.inf


class Board:
    """One game with its seat count and options. Each board has its own leaderboard."""

    def __init__(
        self,
        game: Game,
        seats: int,
        options: Mapping[str, Value] | None = None,
        kept: Mapping[str, Value] | None = None,
    ) -> None:
        """`kept` holds the defaults that the board's folder keeps for the game, if any."""
        today = game.defaults()
        self.defaults = game.defaults(kept)
        """The values that `name` leaves out."""
        older = {name: value for name, value in self.defaults.items() if value != today[name]}
        given = {name: older[name] for name in older.keys() - {"seats"}} | dict(options or {})
        self.game = game._for_board(seats, given)
        self.seats = seats
        self.options: Mapping[str, Any] = {one.name: one.default for one in game.options} | given
        """The value of every option of the game."""
        self.slots = tuple(tuple(slot) for slot in self.game.slots(seats))
        """The sets of seats that copies of one bot fill."""
        self.name = format_board(game, seats, self.options, kept)
        """The canonical name in its folder, which leaves out defaults and sorts the options."""
        self.spec = format_board(game, seats, self.options)
        """The name that has these rules outside the folder. It differs if a default has changed."""
        scoring = self.game.scoring
        self.scoring = scoring(self) if callable(scoring) else scoring
        """What the game declares about the scores on this board, if anything."""
        self.measure = self.scoring.measure if self.scoring else Measure.WINS
        """What the board's leaderboard is ordered by."""
        self.start = USUAL_START

    @property
    def map(self) -> bytes | None:
        """The contents of this match's map file, or None if the run has no maps."""
        return self.start.map

    @property
    def can_stop(self) -> bool:
        """Whether a match may end before its rules end it, once the winner is known."""
        return self.seats == 2 and self.measure is Measure.WINS and self.game._can_stop()

    def starting(self, start: Start) -> Board:
        """The same board, for matches that begin with this start."""
        board = copy.copy(self)
        board.start = start
        return board

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Board {self.name}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return False
        return (self.name, self.spec, self.start) == (other.name, other.spec, other.start)

    def __hash__(self) -> int:
        return hash(self.name)


def format_board(
    game: Game, seats: int, options: Mapping[str, Value], kept: Mapping[str, Value] | None = None
) -> str:
    """The canonical name of a board, such as `higgins:seats=4`."""
    defaults = game.defaults(kept)
    settings = [
        f"{name}={format_option(value)}"
        for name, value in [("seats", seats), *sorted(options.items())]
        if value != defaults[name]
    ]
    return f"{game.id}:{','.join(settings)}" if settings else game.id


def format_option(value: Value) -> str:
    """An option's value, as it is written in a board's name."""
    return str(value).lower() if isinstance(value, bool) else str(value)

"""What a bot is given: its seat, each turn, and the result. Messages are decoded on demand."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, ClassVar

from google.protobuf.message import Message

from bots.sdk import schema
from bots.sdk.reads import EVERYTHING, PartialMessage, PartialOption, Reads
from copsarena.v1.referee_pb2 import Answer, Decision, Evaluation, MatchEnd, MatchStart

MAX_NOTE_CHARS = 200
_MAX_SCORE = (1 << 31) - 1
_MAX_SENT_COUNTERS, _MAX_SENT_NAME = 20, 40
"""These keep a message small. They are above the referee's limits, so it reports the excess."""


def _short(text: object) -> str:
    return str(text)[:MAX_NOTE_CHARS].encode(errors="replace").decode()


class Seat:
    """A bot's seat in one match."""

    __slots__ = ("_history", "_reads", "_setup", "_start")

    def __init__(self, start: MatchStart, reads: Reads = EVERYTHING) -> None:
        self._start = start
        self._reads = reads
        self._setup: Any = None
        self._history: list[bytes] = []
        if start.schema:
            schema.remember(start.types, start.schema)

    @property
    def game(self) -> str:
        """The game's id."""
        return self._start.game

    @property
    def board(self) -> str:
        """The game with its seat count and options."""
        return self._start.board

    @property
    def board_today(self) -> str:
        """The board to simulate. It is `board`, except in a folder that keeps older defaults."""
        return self._start.board_today or self._start.board

    @property
    def number(self) -> int:
        """Which seat this is, from 0."""
        return self._start.seat

    @property
    def seats(self) -> int:
        """How many seats the match has."""
        return self._start.seats

    @property
    def role(self) -> str:
        """The role that this seat was dealt."""
        return self._start.role

    @property
    def setup(self) -> Any:
        """The game's Setup: the facts that do not change during the match."""
        if self._setup is None:
            (self._setup,) = self._decode("Setup", [self._start.setup])
        return self._setup

    def rules(self) -> str:
        """The game's rules in Markdown, with this board's options. The game must be installed."""
        from bots.text import describe_rules  # It imports the engine, which most bots never need.

        return describe_rules(self)

    def _decode(self, kind: str, messages: Iterable[bytes]) -> list[Any]:
        return list(map(schema.message_class(self._start.types, kind).FromString, messages))


class Turn:
    """One decision to make."""

    __slots__ = ("_decision", "_extras", "_known", "_options", "_random", "_view", "seat")

    _any_extras: ClassVar[bool] = False
    """Whether this process has added anything to an answer. Until it has, none is checked."""

    def __init__(self, seat: Seat, decision: Decision) -> None:
        self.seat = seat
        self._decision = decision
        self._view: Any = None
        self._options: list[Any] | None = None
        self._random: Random | None = None
        seat._history += decision.events[:]
        self._known = len(seat._history)

    @property
    def view(self) -> Any:
        """The game's View: enough to play well with no memory."""
        if self._view is None:
            (view,), reads = self.seat._decode("View", [self._decision.view]), self.seat._reads
            self._view = view if "view" in reads.parts else PartialMessage(view, "view", reads)
        return self._view

    @property
    def events(self) -> list[Any]:
        """The game's Events that this seat saw since its last turn."""
        self.seat._reads.require("events")
        return self.seat._decode("Event", self._decision.events)

    @property
    def history(self) -> list[Any]:
        """The game's Events that this seat saw since the match began."""
        return self.seat._decode("Event", self._history())

    @property
    def options(self) -> list[Any]:
        """The game's Actions. All are legal. In an open turn, others may be legal too."""
        if self._options is None:
            self._options = self._options_at(range(len(self._decision.options)))
        return self._options

    @property
    def open(self) -> bool:
        """Whether the answer may be any `Action(...)`, which the rules then accept or refuse."""
        return self._decision.open

    @property
    def Action(self) -> Any:  # noqa: N802
        """The game's Action class, to build the answer to an open turn."""
        return schema.message_class(self.seat._start.types, "Action")

    @property
    def picks(self) -> int:
        """How many options to choose: 1, except in a plan."""
        return self._decision.picks

    @property
    def limits(self) -> list[int]:
        """How often each option may be chosen."""
        return list(self._decision.limits) or [1] * len(self._decision.options)

    @property
    def time_limit(self) -> float:
        """Seconds for this turn and those sent with it. Infinite if there is no clock."""
        return self._decision.time_limit_ms / 1000 or float("inf")

    @property
    def time_bank(self) -> float:
        """Seconds left in the match's time bank, which a turn uses when it runs over its limit."""
        return self._decision.time_bank_ms / 1000

    @property
    def clocks(self) -> list[float]:
        """Under a clock such as 10+0.1, the seconds that each seat has left. Otherwise empty."""
        return [milliseconds / 1000 for milliseconds in self._decision.clocks_ms]

    @property
    def increment(self) -> float:
        """The seconds that such a clock adds after each turn."""
        return self._decision.increment_ms / 1000

    @property
    def seed(self) -> int:
        """64 bits for the bot's own randomness."""
        return self._decision.seed

    @property
    def random(self) -> Random:
        """A generator started from `seed`. A bot that uses only this one is reproducible."""
        if self._random is None:
            self._random = Random(self._decision.seed)
        return self._random

    def random_answer(self) -> Any:
        """A uniformly random option, or in a plan a list of `picks` of them."""
        chosen = self._options_at(self._choices(self._random_indexes()))
        return chosen[0] if len(chosen) == 1 else chosen

    def text(self, events: int | None = None) -> str:
        """The recent events, the position and the options in words. The game must be installed.

        The events are those since the last turn, or the last `events` of the match. Each option
        has its index as its number.
        """
        from bots.text import describe_turn  # It imports the engine, which most bots never need.

        return describe_turn(self, events)

    def note(self, text: object) -> None:
        """Attaches a remark to this turn's answer, such as an evaluation, for you to read later.

        Its first 200 characters are kept. A second call replaces the first.
        """
        self._extra().note = _short(text)

    def count(self, name: str, amount: float = 1) -> None:
        """Adds to one of this match's counters, such as the tokens or the nodes that you used.

        A bot may have 16 counters, with names of up to 32 characters.
        """
        counters = self._extra().counters
        name = name[:_MAX_SENT_NAME].encode(errors="replace").decode()
        if name in counters or len(counters) < _MAX_SENT_COUNTERS:
            counters[name] += float(amount)

    def evaluate(self, score: float = 0, *, mate: int = 0, depth: int = 0) -> None:
        """Says how good your position is, in hundredths of a pawn, a point or the like.

        `mate` is the number of your moves until a forced win, or minus that for a loss. The
        evaluation is stored with the match, and a run may adjudicate by it.
        """
        score = round(max(-_MAX_SCORE, min(score, _MAX_SCORE)))
        self._extra().evaluation.CopyFrom(Evaluation(score=score, mate=mate, depth=depth))

    def resign(self) -> Any:
        """Gives up the match, which is no fault. Use it as `return turn.resign()`."""
        self._extra().resign = True
        return self._random_indexes()  # A simulation knows no resigning, so it plays this.

    def unavailable(self, reason: object) -> Any:
        """Says that a service which you need has failed. Use it as `return turn.unavailable(why)`.

        A tournament or a duel does not rate the deal, and plays it when it is resumed. In a
        competition this is a fault.
        """
        self._extra().unavailable = _short(reason) or "it gave no reason"
        return self._random_indexes()  # A simulation plays this.

    def _extra(self) -> Answer:
        """The fields that are sent with the choices."""
        if not hasattr(self, "_extras"):
            self._extras, Turn._any_extras = Answer(), True
        return self._extras

    def _options_at(self, indexes: Sequence[int]) -> list[Any]:
        reads = self.seat._reads
        options = self.seat._decode("Action", map(self._decision.options.__getitem__, indexes))
        if "options" in reads.parts:
            return options
        return [PartialOption(*pair, reads) for pair in zip(options, indexes, strict=True)]

    def _encoded_view(self) -> bytes:
        self.seat._reads.require("view")
        return self._decision.view

    def _encoded_options(self) -> list[bytes]:
        self.seat._reads.require("options")
        return self._decision.options[:]

    def _history(self) -> list[bytes]:
        self.seat._reads.require("events")
        return self.seat._history[: self._known]

    def _random_indexes(self) -> int | list[int]:
        decision = self._decision
        if decision.picks == 1:
            return decision.seed % len(decision.options)
        pool = [index for index, limit in enumerate(self.limits) for _ in range(limit)]
        return Random(decision.seed).sample(pool, decision.picks)

    def _encode(self, answer: object) -> list[int] | bytes:
        """An answer as indexes, or as a serialised Action. The referee checks that it is legal."""
        if type(answer) is int:
            return [answer]
        extras = getattr(self, "_extras", None) if answer is None else None
        if extras is not None and (extras.resign or extras.unavailable):
            answer = self._random_indexes()
        if self._decision.open:
            action = answer[0] if isinstance(answer, list | tuple) and len(answer) == 1 else answer
            if isinstance(action, Message):
                return self._encode_action(action)
        return self._choices(answer)

    def _encode_action(self, action: Message) -> list[int] | bytes:
        if action.DESCRIPTOR.full_name != f"{self.seat._start.types}.Action":
            raise TypeError(f"Answer with a turn.Action, not a {action.DESCRIPTOR.full_name}")
        data = action.SerializeToString()
        options = self._encoded_options() if "options" in self.seat._reads.parts else []
        return [options.index(data)] if data in options else data

    def _choices(self, answer: object) -> list[int]:
        if type(answer) is int:
            return [answer]
        if isinstance(answer, list | tuple):
            return [pick if type(pick) is int else self._index(pick) for pick in answer]
        return [self._index(answer)]

    def _index(self, option: object) -> int:
        if isinstance(option, Message):
            try:
                return self._encoded_options().index(option.SerializeToString())
            except ValueError:
                problem = f"{{{' '.join(str(option).split())}}} is not one of this turn's options"
                raise ValueError(problem) from None
        if hasattr(option, "__index__"):  # An int, numpy's, or a PartialOption.
            return int(option.__index__())
        raise TypeError(
            f"An answer is one of turn.options, its index, or a list of those, not {option!r}"
            + ". This turn is open, so it also takes one turn.Action(...)" * self.open
        )


class Result:
    """How a match ended for one seat."""

    __slots__ = ("_end", "seat")

    def __init__(self, seat: Seat, end: MatchEnd) -> None:
        self.seat = seat
        self._end = end

    @property
    def rank(self) -> int:
        """1 is best. In a draw every side ranks 1."""
        return self._end.rank

    @property
    def ranks(self) -> Sequence[int]:
        """The rank of each seat."""
        return list(self._end.ranks)

    @property
    def score(self) -> float | None:
        """This seat's score, or None if the game keeps no score. More is better."""
        return self._end.scores[self.seat.number] if self._end.scores else None

    @property
    def scores(self) -> Sequence[float]:
        """The score of each seat. It is empty if the game keeps no score."""
        return list(self._end.scores)

    @property
    def side(self) -> str:
        """The side that this seat ended on."""
        return self._end.side

    @property
    def fault(self) -> str:
        """Why this seat forfeited, or the empty string."""
        return self._end.fault

    @property
    def events(self) -> list[Any]:
        """The game's Events that this seat saw since its last turn."""
        self.seat._reads.require("events")
        return self.seat._decode("Event", self._end.events)

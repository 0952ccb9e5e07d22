"""The class that a Python bot extends."""

import os
from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

from bots.sdk.turn import Result, Seat, Turn

T = TypeVar("T", bool, int, float, str)


class Bot:
    """Plays one seat of one match. A process makes an instance, with no arguments, for each."""

    reads: ClassVar[Sequence[str] | None] = None
    """The parts of a turn that it reads, such as `["view.observation", "options.id", "events"]`.

    The referee then need not build the others, and reading one is an error. None is everything.
    """
    seat: Seat
    """Set after `__init__` and before `start`."""

    @classmethod
    def load(cls) -> None:
        """Runs once in each process, before any move is timed. Load a model here."""

    def start(self) -> None:
        """Runs before the match's first turn."""

    def decide(self, turn: Turn) -> Any:
        """Returns one of `turn.options` or its index, or in a plan a list of `turn.picks`.

        If `turn.open` is true, it may also return any `turn.Action(...)`.
        It may be `async def`. The turns of one message then run at the same time.
        """
        raise NotImplementedError(f"{type(self).__name__} must define decide(self, turn)")

    @classmethod
    def decide_many(cls, turns: Sequence[tuple[Self, Turn]]) -> Sequence[Any]:
        """Answers turns of many matches, in order. Override it to run a model once for all."""
        return [bot.decide(turn) for bot, turn in turns]

    def end(self, result: Result) -> None:
        """Runs when the match is over."""

    @classmethod
    def run(cls) -> None:
        """Plays for the referee that started this process, until it has no more matches."""
        from bots.sdk.client import serve  # gRPC is slow to import, and only this needs it.

        cls.load()
        serve(lambda seat: cls(), cls.decide_many, cls.reads)


def param(key: str, default: T) -> T:
    """The value given as `--param NAME.KEY=VALUE`, of the type of `default`."""
    text = os.environ.get(f"ARENA_PARAM_{key.upper()}")
    if text is None:
        return default
    try:
        if isinstance(default, bool):
            return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
        return type(default)(text)
    except (KeyError, ValueError):
        kind = type(default).__name__
        raise ValueError(f'The parameter {key} must be of type {kind}, not "{text}"') from None

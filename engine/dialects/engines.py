"""What the dialects of chess and Go engines share: their parameters, and OpenSpiel's messages."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, ClassVar

from copsarena.v1.openspiel_pb2 import OpenSpiel
from copsarena.v1.referee_pb2 import Decision, Hello, Reads
from engine.dialects.dialect import BadParameter, Dialect
from engine.errors import BadInput, unknown_name_error

OPTION = "option."
"""A parameter that begins with this is one of the engine's own options."""
_MAX_LISTED_CHARS = 3000


class EngineDialect(Dialect):
    limits: ClassVar[tuple[str, ...]]
    """The parameters that limit a search. Each is a whole number."""

    @classmethod
    def check_params(cls, params: Mapping[str, str]) -> None:
        for key, value in params.items():
            if key.startswith(OPTION):
                if not (key + value).isprintable():
                    raise BadInput(f"The parameter {key!r} and its value must fit on one line.")
            elif key not in cls.limits:
                known = [*cls.limits, f"{OPTION}NAME"]
                raise unknown_name_error("parameter of an engine called", key, known)
            elif not re.fullmatch("[0-9]{1,15}", value):
                raise BadInput(f'The {key} of an engine is a whole number, not "{value[:80]}".')

    def given_options(self, known: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each option in the parameters, under the engine's own name for it, with its value."""
        names = {_folded(name): name for name in known if name.isprintable()}
        for key, value in self.params.items():
            if key.startswith(OPTION):
                wanted = key.removeprefix(OPTION)
                if (name := names.get(_folded(wanted))) is None:
                    close = get_close_matches(_folded(wanted), names, n=1)
                    guess = f'Did you mean "{names[close[0]]}"? ' if close else ""
                    listed = ", ".join(names.values())[:_MAX_LISTED_CHARS] or "none"
                    raise BadParameter(f'has no option "{wanted}". {guess}It has: {listed}')
                yield name, value


def _folded(name: str) -> str:
    return name.lower().replace("_", " ")


def moves_only() -> Hello:
    """An engine keeps its own board, so it needs no view, and no names for the options."""
    return Hello(reads=Reads(parts=["events", "options.id"]))


def new_moves(decision: Decision) -> Iterator[OpenSpiel.Move]:
    for event in decision.events:
        yield from OpenSpiel.Event.FromString(event).moves


def option_ids(decision: Decision) -> Iterator[int]:
    return (OpenSpiel.Action.FromString(option).id for option in decision.options)


@cache
def load_game(game_string: str) -> Any:
    import pyspiel

    return pyspiel.load_game(game_string)

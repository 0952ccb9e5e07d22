"""What a bot says that it reads of its decisions. The referee need not build the rest."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from engine.game import Game

Fields = frozenset[str] | None
"""Some of the fields of a message, or None for the whole message."""


@dataclass(frozen=True, slots=True)
class Reads:
    view: Fields = None
    options: Fields = None
    events: bool = True

    @classmethod
    def parse(cls, parts: Iterable[str]) -> Reads:
        """Takes parts such as "events" and "view.observation". Others raise ValueError."""
        parts = set(parts)
        for part in sorted(parts):
            if part != "events" and part.partition(".")[0] not in ("view", "options"):
                raise ValueError(
                    f"reads {part[:40]!r}, but the parts are view, view.FIELD, options, "
                    "options.FIELD and events"
                )
        return cls(_fields("view", parts), _fields("options", parts), "events" in parts)

    def in_game(self, game: Game) -> Reads:
        return self.in_types(game.types)

    def in_types(self, types: Any) -> Reads:
        """A message that lacks one of the fields is sent whole, since that may be a misspelling."""

        def known(fields: Fields, kind: str) -> Fields:
            if not fields:
                return fields
            names = types.DESCRIPTOR.nested_types_by_name[kind].fields_by_name
            return fields if all(name in names for name in fields) else None

        return Reads(known(self.view, "View"), known(self.options, "Action"), self.events)


EVERYTHING = Reads()


def _fields(whole: str, parts: set[str]) -> Fields:
    if whole in parts:
        return None
    return frozenset(part.partition(".")[2] for part in parts if part.startswith(f"{whole}."))

"""Keeps a bot to what it says that it reads, because the rest may be missing from its messages."""

from collections.abc import Iterable
from typing import Any


class NotInReads(Exception):
    """It is no AttributeError, which `getattr` with a default and `hasattr` would hide."""

    def __init__(self, part: str) -> None:
        super().__init__(
            f'This needs "{part}", which is not in the bot\'s `reads`. '
            "Add it there, or remove `reads` to get everything."
        )


class Reads:
    """The value of `Bot.reads`, once it has been checked."""

    def __init__(self, parts: Iterable[str] | None) -> None:
        if isinstance(parts, str):
            raise TypeError(f'A bot\'s `reads` is a list. Write: reads = ["{parts}"]')
        self.parts = frozenset(("view", "options", "events") if parts is None else parts)
        for part in self.parts:
            if part != "events" and part.partition(".")[0] not in ("view", "options"):
                raise ValueError(
                    f'The bot\'s `reads` has "{part}", but the parts are view, view.FIELD, '
                    "options, options.FIELD and events."
                )

    def require(self, part: str) -> None:
        if part not in self.parts:
            raise NotInReads(part)


EVERYTHING = Reads(None)


class PartialMessage:
    """Stands in for a View or an Action of which the bot reads only some fields, or none."""

    __slots__ = ("_message", "_name", "_reads")

    def __init__(self, message: Any, name: str, reads: Reads) -> None:
        self._message, self._name, self._reads = message, name, reads

    def __getattr__(self, field: str) -> Any:
        if field.startswith("_"):
            raise AttributeError(field)
        value = getattr(self._message, field)
        # A method, such as WhichOneof, may look at any field.
        self._reads.require(self._name if callable(value) else f"{self._name}.{field}")
        return value

    def HasField(self, field: str) -> bool:  # noqa: N802
        self._reads.require(f"{self._name}.{field}")
        return bool(self._message.HasField(field))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PartialMessage):
            raise NotInReads(self._name)
        return self is other

    def __repr__(self) -> str:
        names = self._message.DESCRIPTOR.fields_by_name
        read = [name for name in names if f"{self._name}.{name}" in self._reads.parts]
        fields = "".join(f" {name}={getattr(self._message, name)!r}" for name in read)
        return f"<part of {self._message.DESCRIPTOR.name}{fields}>"


class PartialOption(PartialMessage):
    """It is answered by its index, since two options may differ only in fields that are missing."""

    __slots__ = ("_index",)

    def __init__(self, message: Any, index: int, reads: Reads) -> None:
        super().__init__(message, "options", reads)
        self._index = index

    def __index__(self) -> int:
        return self._index

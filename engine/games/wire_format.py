"""Builds a game's messages from encoded fields, which is much faster than setting each field.

A protobuf message is the bytes of its fields, one after another. Join the fields in the order of
their numbers, and the result is exactly what protobuf itself would have written.
"""

from collections.abc import Collection, Iterable
from typing import TypeAlias, TypeVar

from google.protobuf.message import Message

T = TypeVar("T")

LogEntry: TypeAlias = tuple[bytes, Collection[int] | None]
"""An entry of `State.log`: an encoded Event, and the seats that see it or None for all."""

_LENGTH_DELIMITED = 2
"""The wire type of a nested message or a packed list."""


def encode(kind: type[Message], **fields: object) -> bytes:
    return kind(**fields).SerializeToString()


def encode_values(kind: type[Message], name: str, values: Iterable[T]) -> dict[T, bytes]:
    """The bytes of one field, for each value that it can have."""
    return {value: encode(kind, **{name: value}) for value in values}


def headers(kind: type[Message], name: str) -> list[bytes]:
    """What comes before the bytes of a nested message or a packed list, by their length.

    The length must be under 128. A length of 0 leaves the field out.
    """
    tag = kind.DESCRIPTOR.fields_by_name[name].number << 3 | _LENGTH_DELIMITED
    return [b"", *(bytes([tag, length]) for length in range(1, 128))]

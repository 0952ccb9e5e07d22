"""Builds a game's messages from encoded fields, which is much faster than setting each field.

A protobuf message is the bytes of its fields, one after another. Join the fields in the order of
their numbers, and the result is exactly what protobuf itself would have written.
"""

from collections.abc import Hashable

from google.protobuf.message import Message

_LENGTH_DELIMITED = 2
"""The wire type of a nested message or a packed list."""


def encode(kind: type[Message], **fields: object) -> bytes:
    return kind(**fields).SerializeToString()


class EncodedField(dict[Hashable, bytes]):
    """The bytes of one field for each value. Use it only for a field that has few values."""

    def __init__(self, kind: type[Message], name: str) -> None:
        self._kind = kind
        self._name = name

    def __missing__(self, value: Hashable) -> bytes:
        data = self[value] = encode(self._kind, **{self._name: value})
        return data


def headers(kind: type[Message], name: str) -> list[bytes]:
    """What comes before the bytes of a nested message or a packed list, by their length.

    The length must be under 128. A length of 0 leaves the field out.
    """
    tag = kind.DESCRIPTOR.fields_by_name[name].number << 3 | _LENGTH_DELIMITED
    return [b"", *(bytes([tag, length]) for length in range(1, 128))]

"""Tells the kinds of protobuf field apart, on every version of protobuf that we support."""

from typing import Any


def is_repeated(field: Any) -> bool:
    # Old versions have no `field.is_repeated`, and new ones have no `field.label`.
    return isinstance(field.default_value, list)


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)

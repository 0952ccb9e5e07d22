"""Turns a game's message into JSON's types, in the shape that a replay gives to a picture."""

import math
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from engine.fields import is_map, is_repeated


def plain(message: Message) -> dict[str, object]:
    return {field.name: _field(message, field) for field in message.DESCRIPTOR.fields}


def _field(message: Message, field: Any) -> object:
    value = getattr(message, field.name)
    if is_map(field):
        kind = field.message_type.fields_by_name["value"]
        return [{"key": key, "value": _value(kind, each)} for key, each in value.items()]
    if is_repeated(field):
        return [_value(field, each) for each in value]
    return None if field.has_presence and not message.HasField(field.name) else _value(field, value)


def _value(field: FieldDescriptor, value: Any) -> object:
    if field.message_type:
        return plain(value)
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no such numbers.
    return list(value) if isinstance(value, bytes) else value

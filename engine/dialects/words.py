"""Writes any protobuf message as words that `scanf` or `split` can read, and reads them back.

A field is its name and then its value. A list is its length and then its items. A message inside
another is its fields between `{` and `}`. docs/lines.md gives the format to users.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import attrgetter
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from google.protobuf.descriptor import FieldDescriptor as Field

from engine.fields import is_map, is_repeated

ABSENT = "none"
_EMPTY = '""'
_PLAIN = punctuation.replace("%", "").replace('"', "")
_MAX_DEPTH = 50

Write = Callable[[Any], str]


def word(text: str | bytes) -> str:
    """The text as one word. Spaces and unusual characters are escaped as they are in a URL."""
    escaped = quote(text, safe=_PLAIN) or _EMPTY
    return "%6Eone" if escaped == ABSENT else escaped


def write_fields(message: Any, only: frozenset[str] | None = None) -> list[str]:
    """`NAME VALUE` for each field, in order. Of a oneof, only the member that is set is there."""
    return [text for write in _writers(message.DESCRIPTOR, only) if (text := write(message))]


@cache
def _writers(descriptor: Any, only: frozenset[str] | None) -> list[Write]:
    return [_field_writer(f) for f in descriptor.fields if only is None or f.name in only]


def _field_writer(field: Any) -> Write:
    name, get, write = field.name, attrgetter(field.name), _value_writer(field)
    if is_map(field):
        entries = field.message_type.fields
        key, value = map(_value_writer, entries)

        def write_map(message: Any) -> str:
            items = get(message)
            pairs = (f"{key(each)} {value(items[each])}" for each in sorted(items))
            return " ".join([name, str(len(items)), *pairs])

        return write_map
    if is_repeated(field):

        def write_list(message: Any) -> str:
            items = get(message)[:]  # A copy is made much faster than the field is iterated.
            return " ".join([f"{name} {len(items)}", *map(write, items)])

        return write_list
    if field.has_presence:
        is_alternative = field.containing_oneof and len(field.containing_oneof.fields) > 1
        unset = "" if is_alternative else f"{name} {ABSENT}"
        return lambda message: f"{name} {write(get(message))}" if message.HasField(name) else unset
    return lambda message: f"{name} {write(get(message))}"


def _value_writer(field: Any) -> Write:
    match field.cpp_type:
        case Field.CPPTYPE_MESSAGE:
            return lambda message: " ".join(["{", *write_fields(message), "}"])
        case Field.CPPTYPE_ENUM:
            names = {value.number: value.name for value in field.enum_type.values}
            return lambda number: names.get(number) or str(number)
        case Field.CPPTYPE_STRING:
            return word
        case Field.CPPTYPE_BOOL:
            return "{:d}".format
        case Field.CPPTYPE_FLOAT:
            return "{:.9g}".format
    return str


def read_fields(message: Any, words: Iterable[str]) -> str:
    """Fills the message from the words. If a "#" follows its fields, returns the text after that.

    Fields may come in any order, or be left out. Raises ValueError with the reason.
    """
    left = iter(words)
    for name in left:
        if name.startswith("#"):
            return " ".join([name[1:], *left]).strip()
        _read_field(message, name, left, 0)
    return ""


def _read_field(message: Any, name: str, words: Iterator[str], depth: int) -> None:
    fields = message.DESCRIPTOR.fields_by_name
    if not name.isidentifier() or name not in fields:
        known = ", ".join(field.name for field in message.DESCRIPTOR.fields) or "none"
        raise ValueError(f"one word is no field of {message.DESCRIPTOR.name} (it has: {known})")
    field, first = fields[name], _next(words, f"a value for {name}")
    if is_map(field):
        key_field, value_field = field.message_type.fields
        for _ in range(_count(name, first)):
            key = _scalar(key_field, _next(words, f"a key of {name}"))
            first = _next(words, f"a value of {name}")
            if value_field.message_type:
                _read_message(getattr(message, name)[key], first, words, depth)
            else:
                getattr(message, name)[key] = _scalar(value_field, first)
    elif is_repeated(field):
        for _ in range(_count(name, first)):
            first = _next(words, f"an item of {name}")
            if field.message_type:
                _read_message(getattr(message, name).add(), first, words, depth)
            else:
                getattr(message, name).append(_scalar(field, first))
    elif first == ABSENT:
        message.ClearField(name)
    elif field.message_type:
        _read_message(getattr(message, name), first, words, depth)
    else:
        setattr(message, name, _scalar(field, first))


def _read_message(message: Any, first: str, words: Iterator[str], depth: int) -> None:
    if first != "{":
        raise ValueError(f'each {message.DESCRIPTOR.name} must begin with "{{" and a space')
    if depth > _MAX_DEPTH:
        raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")
    message.SetInParent()
    while (name := _next(words, 'a "}"')) != "}":
        _read_field(message, name, words, depth + 1)


def _scalar(field: Any, text: str) -> Any:
    try:
        match field.cpp_type:
            case Field.CPPTYPE_STRING:
                data = b"" if text == _EMPTY else unquote_to_bytes(text)
                return data if field.type == Field.TYPE_BYTES else data.decode()
            case Field.CPPTYPE_ENUM if text.isidentifier():
                return field.enum_type.values_by_name[text].number
            case Field.CPPTYPE_BOOL:
                return {"0": False, "1": True}[text]
            case Field.CPPTYPE_FLOAT | Field.CPPTYPE_DOUBLE:
                return float(text)
        return int(text)
    except (KeyError, ValueError):
        raise ValueError(f"the value of {field.name} is not valid for its type") from None


def _count(name: str, text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{name} is a list, so its length comes first")
    return int(text)


def _next(words: Iterator[str], what: str) -> str:
    if (found := next(words, None)) is None:
        raise ValueError(f"{what} is missing at its end")
    return found
